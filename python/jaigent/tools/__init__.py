"""Tools, and the registry that holds them."""

from jaigent.tools.base import Tool, ToolFunc, ToolRegistry
from jaigent.tools.sandbox import resolve_in_workspace

__all__ = ["Tool", "ToolFunc", "ToolRegistry", "resolve_in_workspace"]
