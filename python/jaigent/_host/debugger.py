"""Let pdb talk to the user through Go, which has the terminal and the time limits."""

from __future__ import annotations

import sys

from jaigent._host import plugin, requests
from jaigent._host.source import running
from jaigent.errors import ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, ModuleType
    from typing import Any

_told: set[str] = set()


class Terminal:
    """The debugger's input."""

    def readline(self) -> str:
        try:
            return _ask(read=True)
        except ToolError as error:
            print(f"jaigent: {error}", file=sys.__stderr__)
            return ""


def _ask(*, read: bool) -> str:
    source = running()
    for executor in list(plugin.executors.values()):
        if executor.source is source:
            return str(requests.ask(executor, b"debug", read))
    raise ToolError("this thread works for no plugin")


def _can_stop(frame: FrameType) -> bool:
    """Say whether there is a user to stop for. If not, say why, once for each line."""
    try:
        _ask(read=False)
    except ToolError as error:
        place = f"{frame.f_code.co_filename}:{frame.f_lineno}"
        if place not in _told:
            _told.add(place)
            print(f"jaigent: {place}: not stopping at this breakpoint: {error}", file=sys.__stderr__)
        return False
    return True


def patch(pdb: ModuleType) -> None:
    """Adapt pdb.set_trace, which breakpoint calls, and each debugger that is given no streams."""
    initialise = pdb.Pdb.__init__

    def on_terminal(
        self: Any, completekey: str = "tab", stdin: Any = None, stdout: Any = None, *args: Any, **options: Any
    ) -> None:
        if stdin is not None or stdout is not None:
            initialise(self, completekey, stdin, stdout, *args, **options)
            return
        initialise(self, completekey, Terminal(), sys.__stderr__, *args, **options)
        self.nosigint = True  # signals belong to Go
        self.skip = {"jaigent", "jaigent.*", *(self.skip or ())}

    def set_trace(*, header: str | None = None, commands: list[str] | None = None) -> None:
        frame = sys._getframe(1)
        if _can_stop(frame):
            debugger = pdb.Pdb()
            debugger.rcLines += commands or []
            if header is not None:
                debugger.message(header)
            debugger.set_trace(frame)

    pdb.Pdb.__init__ = on_terminal
    vars(pdb)["set_trace"] = set_trace
