"""The client that the conformance suite runs: jaigent, calling each tool of the server at the given URL."""

import json
import os
import subprocess
import sys
import tempfile

SAMPLES = {"number": 2, "integer": 2, "string": "text", "boolean": True, "object": {}, "array": []}


def jaigent(*args: str) -> str:
    done = subprocess.run(["jaigent", "-w", workspace, *args], stdout=subprocess.PIPE, text=True, check=False)
    return done.stdout


with tempfile.TemporaryDirectory() as workspace:
    jaigent("servers", "add", "suite", "--url", sys.argv[-1].replace("localhost", "127.0.0.1"))
    calls = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")).get("toolCalls", [])
    listed = json.loads(jaigent("tools", "--json", "--tools", "mcp:suite"))["tools"]
    for call in calls:
        print(jaigent("tools", "call", "suite__" + call["name"], "--args", json.dumps(call["arguments"])))
    for tool in [] if calls else listed:
        properties = tool["parameters"].get("properties", {})
        arguments = {key: SAMPLES.get(properties[key].get("type")) for key in tool["parameters"].get("required", [])}
        if tool["name"] == "suite__json_schema_echo":  # it wants the other tool's schema, as the client kept it
            arguments["schema"] = next(other["parameters"] for other in listed if other is not tool)
        print(jaigent("tools", "call", tool["name"], "--args", json.dumps(arguments)))
