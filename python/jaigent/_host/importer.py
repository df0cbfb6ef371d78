"""Import a plugin's own files, without touching sys.path or the user's folders."""

from __future__ import annotations

import builtins
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec, module_from_spec
from _frozen_importlib_external import PathFinder, SourceFileLoader, spec_from_file_location
from _imp import source_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from types import CodeType, ModuleType
    from typing import Any

PLUGINS, HELPERS = "jaigent_plugin_", "jaigent_helpers_"


class Source:
    """Where one copy of a plugin comes from, as Go's LoadSpec gives it."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec
        #: Its module's name, after PLUGINS.
        self.owner: str = spec["owner"]
        self.entry: str = spec["entry"]
        self.folder: str = spec["folder"]
        self.helpers: list[str] = spec["helpers"] or []
        self.tracebacks: bool = spec["tracebacks"]
        #: The function that the load is busy with, for errors that have no frame in it.
        self.subject: object = None

    def enter_workspace(self) -> None:
        """Undo any plugin's os.chdir, so that a relative path means the same each time."""
        try:
            os.chdir(self.spec["settings"]["workspace"])
        except OSError:
            return  # it is gone, which the tool will find out


#: The latest copy of each plugin, by owner.
known: dict[str, Source] = {}
#: The names of the modules that each owner has imported.
_modules: dict[str, set[str]] = {}
_after_import: dict[str, Callable[[ModuleType], None]] = {}
cache_dir = ""
_import = builtins.__import__


class Loader(SourceFileLoader):
    """Keeps bytecode in jaigent's cache, next to the very source that it came from.

    Python's own cache trusts a size and a time in whole seconds, which a quick
    second save defeats, and would run whatever a project ships in __pycache__.
    """

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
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
        if source.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise SyntaxError("Python cannot read UTF-16; save the file as UTF-8", (self.path, 1, 1, ""))
        code = compile(source, self.path, "exec", dont_inherit=True)
        from jaigent._host.build import save

        data = marshal.dumps((self.path, source, code))
        save(cache, source_hash(0, data) + data)
        return code


class Finder:
    """Gives the submodules and helpers of plugins the same Loader, and runs after_import's functions."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name in _after_import:
            return _patched_spec(name, path)
        if not name.startswith((PLUGINS, HELPERS)):
            return None
        _modules.setdefault(_owner_of(name), set()).add(name)
        if path is None:
            return _root_spec(name)
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            spec.loader = Loader(name, spec.origin)
        return spec


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    """Call patch with a standard module once it is imported, without importing it."""
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        _after_import[name] = patch
        _install_finder()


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


def _install_finder() -> None:
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)


def _owner_of(module: str) -> str:
    return module.partition(".")[0].removeprefix(PLUGINS).removeprefix(HELPERS)


def _import_with_helpers(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    """Resolve `import _helper` to the importing plugin's own copy."""
    if level == 0 and name[:1] == "_" and globals:
        importer = str(globals.get("__name__")).partition(".")[0]
        owner = importer.removeprefix(PLUGINS).removeprefix(HELPERS)
        if owner != importer and owner in known and name.partition(".")[0] in known[owner].helpers:
            _import(HELPERS + owner)
            return _import(name, {"__package__": HELPERS + owner}, None, fromlist or (), 1)
    return _import(name, globals, locals, fromlist or (), level)


def _root_spec(name: str) -> ModuleSpec | None:
    """Describe a plugin's own module, or the package that holds its helpers."""
    if (owner := name.removeprefix(PLUGINS).removeprefix(HELPERS)) not in known:
        return None
    entry, folder = known[owner].entry, known[owner].folder
    if name.startswith(HELPERS):
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [folder]
        return spec
    package = [entry.rpartition("/")[0]] if entry.endswith("/__init__.py") else None
    return spec_from_file_location(name, entry, loader=Loader(name, entry), submodule_search_locations=package)


def adopt(source: Source) -> None:
    """Make a plugin importable."""
    global cache_dir
    cache_dir = source.spec["cache"]
    known[source.owner] = source
    _install_finder()
    if builtins.__import__ is _import and source.helpers:
        builtins.__import__ = _import_with_helpers


def create(source: Source) -> ModuleType:
    """Make a plugin's module, ready to be executed, and put it in sys.modules."""
    adopt(source)
    spec = Finder.find_spec(PLUGINS + source.owner)
    assert spec is not None  # for the type checker
    module = sys.modules[spec.name] = module_from_spec(spec)
    return module


def execute(module: ModuleType) -> None:
    exec(Loader(module.__name__, str(module.__file__)).get_code(module.__name__), vars(module))


def remove(owner: str) -> dict[str, ModuleType]:
    """Take a plugin's modules out of sys.modules, and return them."""
    names = list(_modules.get(owner, ()))
    return {name: module for name in names if (module := sys.modules.pop(name, None))}


def prepare_reload(owner: str) -> None:
    """Clear what would make a second import of a plugin differ from the first."""
    if logging := sys.modules.get("logging"):
        for name, logger in list(logging.root.manager.loggerDict.items()):
            if name.partition(".")[0] in (PLUGINS + owner, HELPERS + owner):
                getattr(logger, "handlers", []).clear()
    # Files may have appeared since a folder was last listed.
    for path, finder in list(sys.path_importer_cache.items()):
        if finder is None:
            sys.path_importer_cache.pop(path, None)
        elif hasattr(finder, "invalidate_caches"):
            finder.invalidate_caches()
