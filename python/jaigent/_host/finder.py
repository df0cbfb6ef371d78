"""Find and load the modules that belong to plugins, and patch standard ones as they are imported."""

from __future__ import annotations

import marshal
import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import PathFinder, SourceFileLoader, spec_from_file_location
from _imp import source_hash

from jaigent._host import streams
from jaigent._host.source import HELPERS, PLUGINS, PREFIXES, Source, known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType, ModuleType

#: The names of the modules that go when an owner is reloaded.
modules: dict[str, set[str]] = {}
#: Each is called when the code of a plugin's module has run.
after_module: list[Callable[[Source], None]] = []
_after_import: dict[str, Callable[[ModuleType], None]] = {}


class Loader(SourceFileLoader):
    """Keeps bytecode in jaigent's cache, next to the very source that it came from.

    Python's own cache trusts a size and a time in whole seconds, which a quick
    second save defeats, and would run whatever a project ships in __pycache__.
    """

    def __init__(self, name: str, path: str, source: Source) -> None:
        super().__init__(name, path)
        self.jaigent_source = source

    def exec_module(self, module: ModuleType) -> None:
        self.run(module, self.get_code(module.__name__))

    def run(self, module: ModuleType, code: CodeType) -> None:
        try:
            exec(code, vars(module))
        finally:
            for callback in after_module:
                callback(self.jaigent_source)

    def get_code(self, fullname: str) -> CodeType:
        if report := known[self.jaigent_source.owner].before_reading:
            report(self.path)
        return self.code_of(self.get_data(self.path))

    def code_of(self, source: bytes) -> CodeType:
        streams.guard_descriptors(source)
        cache_dir = self.jaigent_source.spec["cache"]
        if not cache_dir:  # it is confined
            return self._compile(source)
        key = int.from_bytes(self.path.encode("utf-8", "surrogateescape"), "big") % (2**61 - 31)
        cache = f"{cache_dir}/plugin-{key:x}-{sys.hexversion:x}{sys.abiflags}{sys.flags.optimize}"
        try:
            with open(cache, "rb", 0) as file:
                data = file.read()
            if data[:8] == source_hash(0, data[8:]):  # damaged bytecode would run
                path, compiled_from, cached = marshal.loads(data[8:])
                if path == self.path and compiled_from == source:
                    return cached  # type: ignore[no-any-return]
        except (OSError, EOFError, ValueError, TypeError):
            pass
        code = self._compile(source)
        from jaigent._host.build import save

        data = marshal.dumps((self.path, source, code))
        save(cache, source_hash(0, data) + data)
        return code

    def _compile(self, source: bytes) -> CodeType:
        if source.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise SyntaxError("Python cannot read UTF-16; save the file as UTF-8", (self.path, 1, 1, ""))
        code = compile(source, self.path, "exec", dont_inherit=True)
        # Free-threaded Python stops counting references to constants only if marshal has read them.
        # Otherwise threads that use the same constant gain nothing from a second core.
        return marshal.loads(marshal.dumps(code))  # type: ignore[no-any-return]


class Finder:
    """Finds the modules whose names have one of our prefixes, and runs after_import's functions."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name in _after_import:
            return _patched_spec(name, path)
        if not name.startswith(PREFIXES):
            return None
        source = known.get(name.partition(".")[0].split("_", 2)[2])
        if source is None:
            return None
        modules.setdefault(source.owner, set()).add(name)
        return _root_spec(name, source) if path is None else find_for(source, name, path)


def find_for(source: Source, name: str, path: Sequence[str]) -> ModuleSpec | None:
    """Find a module in some folders, to be loaded as a plugin's."""
    spec = PathFinder.find_spec(name, path)
    if spec and spec.origin and type(spec.loader) is SourceFileLoader:
        spec.loader = Loader(name, spec.origin, source)
    elif spec and spec.origin is None and "." not in name:
        # A namespace package would take in the folders of its name all along sys.path.
        spec.submodule_search_locations = list(spec.submodule_search_locations or ())
    return spec


def _root_spec(name: str, source: Source) -> ModuleSpec | None:
    if name.startswith(PLUGINS):
        loader, package = Loader(name, source.entry, source), [source.package] if source.package else None
        return spec_from_file_location(name, source.entry, loader=loader, submodule_search_locations=package)
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [source.folder] if name.startswith(HELPERS) else source.paths
    return spec


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    """Call patch with a standard module once it is imported, without importing it."""
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        _after_import[name] = patch
        install()


def _patched_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, path)
    if spec and spec.loader:
        execute = spec.loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:  # a zip file's loader serves other modules too
                _after_import[name](module)

        vars(spec.loader)["exec_module"] = exec_module
    return spec


def install() -> None:
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)
