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

#: What every start needs, each after those that it imports. Running them
#: directly takes half as long as importing them.
CORE = (
    *(".errors", ".config", "._tool", ".tools.base", ".tools", "", "._json", "._results", "._host", "._host.link"),
    *("._host.source", "._host.streams", "._host.finder", "._host.importer"),
    *("._host.call", "._host.ownership", "._host.executor", "._host.requests", "._host.shutdown"),
    *("._host.proxy", "._host.plugin", "._host.prepare", "._host.control", ".tools.sandbox"),
)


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

    def load_core(self) -> None:
        modules = [type(sys)("jaigent" + suffix) for suffix in CORE]
        for module in modules:
            spec = module.__spec__ = self.find_spec(module.__name__)
            module.__loader__, module.__package__ = self, spec and spec.parent  # type: ignore[assignment]
            if self.places[module.__name__][0]:
                module.__path__ = []
            sys.modules[module.__name__] = module
        for module in modules:
            self.exec_module(module)
            if "." in module.__name__:
                parent, _, name = module.__name__.rpartition(".")
                setattr(sys.modules[parent], name, module)


def start(code: bytes, places: dict[str, tuple[bool, int]]) -> None:
    finder = Embedded(code, places)
    sys.meta_path.insert(0, finder)
    if __name__ == "__main__":  # and not a worker of multiprocessing
        gc.disable()  # nothing is garbage yet
        finder.load_core()
        gc.freeze()  # nor need it ever be searched, for garbage or for files at exit
        gc.enable()
        sys.modules["jaigent._host.control"].serve()
