"""Where each copy of a plugin comes from, and which copy the running code works for."""

from __future__ import annotations

import os
import sys
from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from types import FrameType
    from typing import Any

# A plugin's module is named PLUGINS and its owner. The other two name packages: of its
# helpers, and of the modules from its folders on sys.path whose plain names are taken.
PLUGINS, HELPERS, PRIVATE = PREFIXES = "jaigent_plugin_", "jaigent_helpers_", "jaigent_private_"


class Source:
    """One copy of a plugin, as Go's LoadSpec gives it, and what that copy has to itself."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec
        #: Its module's name, after PLUGINS.
        self.owner: str = spec["owner"]
        self.entry: str = spec["entry"]
        self.folder: str = spec["folder"]
        #: The plugin's own folder, or "" if it is one file.
        self.package = self.entry.rpartition("/")[0] if self.entry.endswith("/__init__.py") else ""
        self.helpers: list[str] = spec["helpers"] or []
        #: The workspace folders that its header names under paths.
        self.roots: list[str] = spec.get("paths") or []
        #: Called with the path of each of its modules.
        self.before_reading: Callable[[str], None] | None = None
        self.tracebacks: bool = spec["tracebacks"]
        #: The function that the load is busy with, for errors that have no frame in it.
        self.subject: object = None
        self.stopped = False
        #: The entries that it has added to sys.path.
        self.added: list[str] = []
        #: The folders that it has its own top-level modules in, first choice first.
        self.paths: list[str] = []
        #: The folders that other plugins had put on sys.path before it loaded. It may have skipped adding one.
        self.found_on_path: list[str] = []
        #: The full name of the module that each top-level name means to it.
        self.names: dict[str, str] = {}
        #: Its own value of an attribute, by logger and attribute.
        self.logging: dict[tuple[object, str], Any] = {}
        #: What Python's hooks were before it was loaded, by module and attribute.
        self.hooks_before: dict[tuple[str, str], object] = {}
        #: Puts back what was taken away to make room for a newer copy.
        self.put_back: list[Callable[[], object]] = []
        #: Run once it has stopped, after its exit handlers.
        self.at_stop: list[Callable[[Source], object]] = []

    def owns(self, file: str) -> bool:
        """Say whether the module in a file is imported again when the plugin is reloaded."""
        return file.startswith(self.folder + "/") or self.in_roots(file)

    def in_roots(self, file: str) -> bool:
        """Say whether a file is the project's own code in one of the roots, and not an installed library."""
        return any(file.startswith(root + "/") and "/site-packages/" not in file[len(root) :] for root in self.roots)

    def enter_workspace(self) -> None:
        """Undo any plugin's os.chdir, so that a relative path means the same each time."""
        try:
            os.chdir(self.spec["settings"]["workspace"])
        except OSError:
            return  # it is gone, which the tool will find out


#: The latest copy of each plugin, by owner.
known: dict[str, Source] = {}
#: The copies that have not stopped, oldest first, by their own threads.
alive: dict[int, Source] = {}


def source_of(namespace: Mapping[str, object]) -> Source | None:
    """Return the copy that imported a module from one of its folders, given the module's globals."""
    return getattr(namespace.get("__loader__"), "jaigent_source", None)


def author_of(namespace: Mapping[str, object]) -> Source | None:
    """Like source_of, but only for a module that goes when that copy does."""
    source = source_of(namespace)
    return source if source and source.owns(str(namespace.get("__file__"))) else None


def running() -> Source | None:
    """Return the copy that this thread is working for, if any."""
    if source := alive.get(get_ident()):
        return source
    frame: FrameType | None = sys._getframe(1)
    while frame and not source:
        source, frame = author_of(frame.f_globals), frame.f_back
    if not source and (threading := sys.modules.get("threading")):
        call = getattr(threading._active.get(get_ident()), "_jaigent_owner", None)  # ownership.py sets it
        source = call.source if call else None
    return known[source.owner] if source and source.stopped else source
