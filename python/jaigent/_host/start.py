"""Make the embedded package importable, and serve. build.py adds the call to start."""

from __future__ import annotations

import gc
import marshal
import sys
from _frozen_importlib import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType


class Embedded:
    """Imports jaigent from memory, ahead of any copy that is installed."""

    def __init__(self, code: bytes, places: dict[str, tuple[bool, int]]) -> None:
        self.code = code
        #: Whether each module is a package, and where in code its own begins.
        self.places = places

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name not in self.places:
            return None
        return ModuleSpec(name, self, is_package=self.places[name][0])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(marshal.loads(memoryview(self.code)[self.places[module.__name__][1] :]), module.__dict__)


def start(code: bytes, places: dict[str, tuple[bool, int]]) -> None:
    sys.meta_path.insert(0, Embedded(code, places))
    if __name__ == "__main__":  # and not a worker of multiprocessing
        gc.disable()  # nothing is garbage yet
        from jaigent._host import control

        gc.freeze()  # collections and the search for open files at exit skip what is loaded so far
        gc.enable()
        control.serve()
