"""Tools whose schemas are hard to describe: nested, shared, recursive and written by hand."""

from dataclasses import dataclass
from typing import Literal

from jaigent import Settings, Tool, ToolRegistry, tool


@dataclass
class Point:
    x: int
    y: int


@tool(read_only=True)
def middle(points: list[Point], rounding: Literal["up", "down"] = "down", label: str | None = None) -> Point:
    """Find the middle of some points."""
    return Point(sum(p.x for p in points) // len(points), sum(p.y for p in points) // len(points))


def count(tree: dict, note: str | None = None) -> str:
    return str(sum(int(count(child)) for child in tree.get("children", [])) or 1)


def register(registry: ToolRegistry, settings: Settings) -> None:
    node = {
        "type": "object",
        "title": "Node",
        "properties": {"children": {"type": "array", "items": {"$ref": "#/$defs/Node"}}},
    }
    parameters = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {"tree": {"$ref": "#/$defs/Node"}, "note": {"type": "string", "default": None}},
        "required": ["tree"],
        "$defs": {"Node": node},
    }
    for name in ("count-leaves", "count_again"):
        registry.register(Tool(name=name, description="Count leaves.", parameters=parameters, func=count))
