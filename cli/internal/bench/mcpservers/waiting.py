"""Tools that wait: a jaigent plugin, or a server on the framework that the argument names."""

import asyncio
import sys
import time
from collections.abc import Callable
from typing import Any

server: Any = None
tool: Callable[[Callable[..., Any]], object]
options: dict[str, Any] = {}
if __name__ != "__main__":
    import jaigent

    tool = jaigent.tool(read_only=True, concurrent=True)
elif sys.argv[1] == "fastmcp":
    from fastmcp import FastMCP

    server = FastMCP("bench")
    tool = server.tool(output_schema=None)
    options = {"show_banner": False, "log_level": "WARNING"}
else:
    from mcp.server import fastmcp

    server = fastmcp.FastMCP("bench", log_level="WARNING")
    tool = server.tool(structured_output=False)


@tool
async def awaits(seconds: float) -> str:
    """Wait without blocking."""
    await asyncio.sleep(seconds)
    return "done"


@tool
def sleeps(seconds: float) -> str:
    """Block."""
    time.sleep(seconds)
    return "done"


@tool
async def word_count() -> str:
    """Answer at once."""
    return "0 words"


if server:
    server.run(**options)
