"""The @lifespan decorator."""

from __future__ import annotations

import sys
from _thread import get_ident

from jaigent._tool import marked_while_loading
from jaigent.errors import ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "__jaigent_lifespan__"
_GENERATOR_FLAGS = 0x20 | 0x200  # of the code of a generator and of an async one


def lifespan(function: Function, /) -> Function:
    """Mark the generator that opens and closes what the plugin's tools share.

    It may be async, takes nothing or the settings, and yields once. The part
    before the yield runs before the plugin's first call, what it yields is
    `ctx.state`, and the rest runs at reload and exit. The function itself is
    returned, unchanged.
    """
    inner: Any = function
    while hasattr(inner, "__wrapped__"):  # as under asynccontextmanager
        inner = inner.__wrapped__
    code = getattr(inner, "__code__", None)
    if code is None or not code.co_flags & _GENERATOR_FLAGS:
        raise ToolError("@lifespan goes on a function with one yield: open before it, and close after it")
    if code.co_argcount - len(inner.__defaults__ or ()) > 1:
        raise ToolError(f"the lifespan {code.co_name}() takes too many parameters; want none, or the settings")
    setattr(function, _MARK, True)
    if str(sys._getframe(1).f_globals.get("__name__")).startswith(("jaigent_plugin_", "jaigent_helpers_")):
        marked_while_loading.get(get_ident(), []).append(function)
    return function


def collect(values: Iterable[Any]) -> list[Callable[..., Any]]:
    """Return the lifespans among values. Of one that has been wrapped, the last form counts."""
    found = {}
    for value in values:
        if type(value).__name__ == "function" and getattr(value, _MARK, False):
            inner = value
            while hasattr(inner, "__wrapped__"):
                inner = inner.__wrapped__
            found[inner] = value
    return list(found.values())
