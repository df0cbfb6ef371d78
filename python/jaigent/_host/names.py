"""Give each plugin its own meaning for a top-level module name.

To a plugin, a name is one of its helpers, or what Python would find if the folders
that other plugins have added were not on sys.path, or else the plugin itself.

A module from a plugin's folders keeps its plain name if nothing else has a claim
to that, since pickles, loggers and configuration files refer to it. Otherwise it is
imported under PRIVATE. Either way sys.modules[module.__name__] is that module.
"""

from __future__ import annotations

import builtins
import os
import sys
from _frozen_importlib_external import ExtensionFileLoader, PathFinder

from jaigent._host import finder
from jaigent._host.searchpath import folder_of, note_path, outside_folders, shared_path
from jaigent._host.source import HELPERS, PLUGINS, PRIVATE, Source, known, source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _frozen_importlib import ModuleSpec
    from collections.abc import Mapping, Sequence
    from types import FrameType, ModuleType
    from typing import Any

_import = builtins.__import__
#: The owner that was given each plain name, and the folder in which it found the module.
_holders: dict[str, tuple[str, str]] = {}
#: Each owner and name for which the plugin's own module hides a shared one. A reload keeps that choice.
_shadowed: set[tuple[str, str]] = set()


def prepare_for(source: Source) -> None:
    """Get ready for a plugin that is about to be imported."""
    note_path(None)
    source.found_on_path = outside_folders()
    _install()


def _install() -> None:
    if PlainFinder not in sys.meta_path:
        finder.install()
        sys.meta_path.insert(sys.meta_path.index(finder.Finder) + 1, PlainFinder)
        builtins.__import__ = _import_statement
        finder.after_module.append(note_path)
        finder.after_import("importlib", _patch_importlib)


def _import_statement(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    namespace = globals
    if not isinstance(namespace, dict):  # __import__ was called by hand, or from C
        caller = sys._getframe().f_back
        namespace = caller.f_globals if caller else None
    if not namespace or not (source := source_of(namespace)):
        return _import(name, globals, locals, fromlist, level)
    source = known[source.owner]
    note_path(source)
    try:
        top, dot, rest = name.partition(".")
        meaning = top if level else _meaning(source, top)
        # A plugin that is named after the library that it wraps has no use for importing itself.
        if meaning == top or (meaning == namespace.get("__name__") == PLUGINS + source.owner and not (dot or fromlist)):
            return _import(name, globals, locals, fromlist, level)
        module = _import(meaning + dot + rest, {}, None, fromlist)
        return module if fromlist else sys.modules[meaning]
    finally:
        note_path(None)  # a library's additions outlive the plugin


def _patch_importlib(importlib: ModuleType) -> None:
    original = importlib.import_module

    def import_module(name: str, package: str | None = None) -> Any:
        if source := _importing_plugin(sys._getframe().f_back):
            note_path(source)
            if name.startswith(".") and isinstance(package, str):
                package = _translate(source, package)
            else:
                name = _translate(source, name)
        return original(name, package)

    vars(importlib)["import_module"] = import_module


def _importing_plugin(frame: FrameType | None) -> Source | None:
    """Return the plugin whose code has led to frame, unless that is through a library's import."""
    while frame:
        if source := source_of(frame.f_globals):
            return known[source.owner]
        if frame.f_code.co_name == "<module>":
            break
        frame = frame.f_back
    return None


def _translate(source: Source, name: str) -> str:
    top, dot, rest = name.partition(".")
    return _meaning(source, top) + dot + rest


def _meaning(source: Source, name: str) -> str:
    if name not in source.names:
        source.names[name] = _choose(source, name) if name and not name.startswith("jaigent") else name
    return source.names[name]


def _choose(source: Source, name: str) -> str:
    if name in source.helpers:
        return f"{HELPERS}{source.owner}.{name}"
    folder = _folder_with(name, source.paths)
    if folder is None and (folder := _folder_with(name, source.found_on_path)):
        if _is_shared(name):
            return name
        source.paths.append(folder)
    if folder is None:
        is_itself = name == os.path.basename(source.package) and not _is_shared(name)
        return PLUGINS + source.owner if is_itself else name
    is_shared = _is_shared(name)
    if is_shared and not _comes_first(source, name, folder):
        return name
    if source.package == f"{folder}/{name}":
        return PLUGINS + source.owner
    if is_shared:
        _shadowed.add((source.owner, name))
    elif _take_plain_name(source, name, folder):
        return name
    return f"{PRIVATE}{source.owner}.{name}"


def _folder_with(name: str, folders: list[str]) -> str | None:
    """Return the folder that Python would import a module from."""
    specs = [(folder, spec) for folder in folders if (spec := PathFinder.find_spec(name, [folder]))]
    specs.sort(key=lambda found: found[1].origin is None)  # a namespace package is the last resort
    return specs[0][0] if specs else None


def _shared_spec(name: str) -> ModuleSpec | None:
    """Find a module as if no plugin had added a folder."""
    for other in list(sys.meta_path):
        if other is PlainFinder or not hasattr(other, "find_spec"):
            continue
        if spec := other.find_spec(name, shared_path() if other is PathFinder else None):
            return spec
    return None


def _is_shared(name: str) -> bool:
    return (name in sys.modules and name not in _holders) or _shared_spec(name) is not None


def _comes_first(source: Source, name: str, folder: str) -> bool:
    """Say whether Python would prefer the module in a plugin's folder to the shared one of that name."""
    own, shared = PathFinder.find_spec(name, [folder]), _shared_spec(name)
    if own and shared and folder in source.roots and own.origin == shared.origin:
        return True  # the project is installed as editable, but the plugin's copy must be reloadable
    if not own or own.origin is None or (shared and shared.origin in (own.origin, "built-in", "frozen")):
        return False
    if (source.owner, name) in _shadowed:
        return True
    if name in sys.modules and name in sys.stdlib_module_names:
        return False
    if shared is None:  # someone has put it in sys.modules by hand
        return getattr(sys.modules.get(name), "__file__", None) not in (None, own.origin)
    visible = shared_path() + source.added
    first = PathFinder.find_spec(name, [folder_of.get(entry, entry) for entry in sys.path if entry in visible])
    return first is not None and first.origin == own.origin


def _take_plain_name(source: Source, name: str, folder: str) -> bool:
    owner, held_in = _holders.setdefault(name, (source.owner, folder))
    if name not in sys.modules and (owner == source.owner or known[owner].stopped):
        _holders[name] = source.owner, folder
        return True
    # A module from a header's paths goes when one plugin reloads, so it is not shared.
    return held_in == folder and (owner == source.owner or folder not in source.roots + known[owner].roots)


class PlainFinder:
    """Finds the modules in plugins' folders under their plain names, and keeps them from hiding shared ones."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        top = name.partition(".")[0]
        if path is None and (folder_of or name in _holders):
            spec = _find_top_level(name)
        elif path is not None and top in _holders:
            spec = finder.find_for(known[_holders[top][0]], name, path)
        else:
            return None
        if spec and top in _holders:
            source = known[_holders[top][0]]
            if source.owns(spec.origin or f"{_holders[top][1]}/"):
                finder.modules.setdefault(source.owner, set()).add(name)
        return spec


def _find_top_level(name: str) -> ModuleSpec | None:
    if name in _holders:
        owner, folder = _holders[name]
        if folder in known[owner].paths and (spec := finder.find_for(known[owner], name, known[owner].paths)):
            return spec
        _holders.pop(name, None)
    for source in list(known.values()):
        if not source.stopped and (found_in := _folder_with(name, source.paths)):
            if shared := _shared_spec(name):
                return shared
            _holders[name] = source.owner, found_in
            return finder.find_for(source, name, source.paths)
    return None


def update_own_modules(source: Source) -> None:
    """Correct the list of the modules that go with a plugin."""
    own = finder.modules.setdefault(source.owner, set())
    plain = {name for name in own if not name.startswith("jaigent_")}
    own -= {name for name in plain if _holders.get(name.partition(".")[0], ("",))[0] != source.owner}
    native, libraries = set(), tuple(f"{entry}/" for entry in source.added if entry not in folder_of)
    for name, module in list(sys.modules.items()):
        namespace = object.__getattribute__(module, "__dict__") if isinstance(module, type(sys)) else {}
        if isinstance(namespace.get("__loader__"), ExtensionFileLoader):
            native.add(name.partition(".")[0])
        file = str(namespace.get("__file__"))
        if source.package and file.startswith(source.package + "/") and not file.startswith(libraries):
            own.add(name)  # it may have been loaded from its file by hand
    # Native code cannot be loaded twice, so its package stays whole.
    own -= {name for name in own if not name.startswith("jaigent_") and name.partition(".")[0] in native}


def describe() -> dict[str, Any]:
    """Return what another process needs in order to import the plugins' modules under the same names."""
    copies = [(source.spec, source.added, source.paths, source.names) for source in list(known.values())]
    return {"copies": copies, "path": list(sys.path), "folders": folder_of, "holders": _holders, "shadowed": _shadowed}


def restore(state: dict[str, Any]) -> None:
    """Take over what describe has returned in another process."""
    for spec, added, paths, names in state["copies"]:
        source = known[spec["owner"]] = Source(spec)
        source.added, source.paths, source.names = added, paths, names
    sys.path[:] = state["path"]
    folder_of.update(state["folders"])
    _holders.update(state["holders"])
    _shadowed.update(state["shadowed"])
    note_path(None)
    _install()
