"""Tools, and the registry that holds them."""

from __future__ import annotations

from jaigent.tools.base import Tool, ToolRegistry
from jaigent.tools.sandbox import resolve_in_workspace

__all__ = ["Tool", "ToolFunc", "ToolRegistry", "resolve_in_workspace"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jaigent.tools.base import ToolFunc
else:

    def __getattr__(name: str) -> object:
        if name != "ToolFunc":
            raise AttributeError(f"module 'jaigent.tools' has no attribute {name!r}")
        from jaigent.tools.base import ToolFunc

        return ToolFunc
