"""Import a copy of a plugin in the place of the last, and take it away again."""

from __future__ import annotations

import sys
from _frozen_importlib import module_from_spec
from _thread import allocate_lock, get_ident

from jaigent._host import finder, streams
from jaigent._host.source import PLUGINS, Source, alive, known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

#: The functions and classes that a plugin can put in the place of Python's.
_HOOKS = {
    "sys": ("excepthook", "unraisablehook", "displayhook", "breakpointhook"),
    "builtins": ("__import__", "print", "input", "open"),
    "threading": ("excepthook",),
    "warnings": ("showwarning", "formatwarning"),
    "logging": ("_logRecordFactory", "_loggerClass"),
}
#: names.py is loaded for the first plugin that is a folder, has helpers or has one of these in its text.
_PATH_WORDS = (b"sys.path", b"addsitedir", b"from sys import")
#: Held while one copy of a plugin takes the place of another.
_replacing = allocate_lock()


def create(source: Source) -> ModuleType:
    """Make a plugin's module, ready to be executed, and put it in sys.modules. Its own thread calls this."""
    with _replacing:
        if (last := known.get(source.owner)) and not last.stopped:
            from jaigent._host import leftovers

            leftovers.withdraw(last)
        known[source.owner] = alive[get_ident()] = source
    finder.install()
    spec = finder.Finder.find_spec(PLUGINS + source.owner)
    assert spec is not None  # for the type checker
    module = sys.modules[spec.name] = module_from_spec(spec)
    return module


def execute(module: ModuleType) -> None:
    loader = module.__loader__
    assert isinstance(loader, finder.Loader)  # for the type checker
    source, text = loader.jaigent_source, loader.get_data(loader.path)
    has_modules = source.package or source.helpers or source.roots
    if has_modules or finder.after_module or any(word in text for word in _PATH_WORDS):
        from jaigent._host import names

        names.prepare_for(source)
    if source.roots:
        from jaigent._host import paths

        paths.add(source)
    _note_hooks(source)
    before = streams.current()
    try:
        loader.run(module, loader.code_of(text))
    finally:
        streams.settle(source, before)


def _note_hooks(source: Source) -> None:
    for name, attributes in _HOOKS.items():
        if module := sys.modules.get(name):
            for attribute in attributes:
                source.hooks_before[name, attribute] = getattr(module, attribute, None)


def remove(owner: str) -> dict[str, ModuleType]:
    """Take a plugin's modules out of sys.modules, and return them."""
    if owner not in known:
        return {}
    if finder.after_module:  # names.py is in use
        from jaigent._host import names

        names.update_own_modules(known[owner])
    return {name: module for name in list(finder.modules.get(owner, ())) if (module := sys.modules.pop(name, None))}


def retire(source: Source, *, exiting: bool) -> None:
    """Take away what a copy that has stopped has set up. Its own thread calls this."""
    try:
        while source.at_stop:
            source.at_stop.pop()(source)
    finally:
        with _replacing:
            alive.pop(get_ident(), None)
            source.stopped = True
            if known.get(source.owner) is source and not exiting:
                _fall_back(source)
            source.put_back.clear()
            source.hooks_before.clear()


def _fall_back(source: Source) -> None:
    """Remove the latest copy of a plugin. If its load has failed, the one before is still serving."""
    from jaigent._host import leftovers

    leftovers.withdraw(source)
    if earlier := [copy for copy in list(alive.values()) if copy.owner == source.owner]:
        known[source.owner] = earlier[-1]
        leftovers.put_back(earlier[-1])


def prepare_reload() -> None:
    """Let imports see the files that have appeared since a folder was last listed."""
    for path, path_finder in list(sys.path_importer_cache.items()):
        if path_finder is None:
            sys.path_importer_cache.pop(path, None)
        elif hasattr(path_finder, "invalidate_caches"):
            path_finder.invalidate_caches()
