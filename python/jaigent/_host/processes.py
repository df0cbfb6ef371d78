"""Let multiprocessing's workers import a plugin's functions, and end them with jaigent."""

from __future__ import annotations

import os
import sys

from jaigent._host import finder, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

# What a fresh worker runs, given the names that Preparation puts beside it.
_SOURCE = """
import marshal, sys
exec(marshal.loads(code))
vars(sys.modules["__main__"]).setdefault("code", code)
from jaigent._host import finder, names, processes
names.restore(plugins)
finder.after_import("multiprocessing.process", processes.patch)
"""


class Preparation:
    """Unpickling it, which a worker does before anything else, installs our importers."""

    def __reduce__(self) -> tuple[object, ...]:
        return exec, (
            _SOURCE,
            {"__name__": "worker", "code": bytes(sys.modules["__main__"].code), "plugins": names.describe()},
        )


def patch(process: ModuleType) -> None:
    original = process.BaseProcess._bootstrap

    def bootstrap(worker: object, parent_sentinel: int | None = None) -> Any:
        if parent_sentinel is not None and sys.platform == "linux":
            _die_when_closed(parent_sentinel)
        return original(worker, parent_sentinel)

    process.BaseProcess._bootstrap = bootstrap
    finder.after_import("multiprocessing.spawn", _send_preparation)


def _die_when_closed(pipe: int) -> None:
    """Have the kernel kill this worker when its parent's end of the pipe closes.

    A forked worker holds jaigent's sockets, and a busy one would never notice.
    """
    import fcntl

    fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETSIG, 9)
    fcntl.fcntl(pipe, fcntl.F_SETFL, fcntl.fcntl(pipe, fcntl.F_GETFL) | os.O_ASYNC)


def _send_preparation(spawn: ModuleType) -> None:
    original = spawn.get_preparation_data

    def get_preparation_data(name: str) -> Any:
        return original(name) | {"jaigent": Preparation()}

    vars(spawn)["get_preparation_data"] = get_preparation_data
