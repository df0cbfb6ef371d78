"""Calls tools through the package that openapi-python-client made of /v1/openapi.json."""

import sys

from generated import AuthenticatedClient, models
from generated.api.default import count_leaves, middle, read_file, word_count

url, key = sys.argv[1:]
client = AuthenticatedClient(base_url=url, token=key)

notes = models.WordCountArguments(path="notes.txt")
print("words:", word_count.sync(client=client, body=notes).result)

points = models.MiddleArguments.from_dict({"points": [{"x": 1, "y": 2}, {"x": 3, "y": 4}]})
point = middle.sync(client=client, body=points).structured
print("middle:", point.x, point.y)

node = models.CountLeavesArgumentsNode
tree = models.CountLeavesArguments(tree=node(children=[node(), node(children=[node()])]))
print("leaves:", count_leaves.sync(client=client, body=tree).result)

print("failed:", read_file.sync(client=client, body=models.ReadFileArguments(path="missing.txt")).is_error)

stranger = AuthenticatedClient(base_url=url, token="jgt-wrong")
print("locked:", word_count.sync(client=stranger, body=notes).error.code)
