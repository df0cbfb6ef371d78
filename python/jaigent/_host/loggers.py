"""Give each copy of a plugin its own logging set-up, on top of what libraries have set up.

Loggers stay shared, but their settings depend on the plugin that is running.
"""

from __future__ import annotations

import sys

from jaigent._host.source import Source, alive, author_of, running, source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, ModuleType
    from typing import Any


class Setting:
    """An attribute of which a plugin sees its own value, if it has set one."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, logger: object, kind: type | None = None) -> Any:
        if logger is None:
            return self
        if self.name not in vars(logger):
            raise AttributeError(self.name)
        shared, source = vars(logger)[self.name], running()
        if source is None:
            return shared
        if type(shared) is list and (logger, self.name) not in source.logging:
            _set(source, logger, self.name, list(shared))  # it may be about to be changed in place
        return source.logging.get((logger, self.name), shared)

    def __set__(self, logger: object, value: object) -> None:
        if self.name in vars(logger) and (source := _configurer(logger)):
            _set(source, logger, self.name, value)
            return
        vars(logger)[self.name] = value
        if source := running():
            source.logging.pop((logger, self.name), None)


def _set(source: Source, logger: object, name: str, value: object) -> None:
    if _close_handlers not in source.at_stop:
        source.at_stop.insert(0, _close_handlers)
    source.logging[logger, name] = value


def _configurer(logger: Any) -> Source | None:
    """Return the plugin that a change to a logger is for, or None if it is for all.

    What a library does as it is imported is for all, since it will not do it again.
    Later it sets up its own loggers for all, and the root for the plugin that called it.
    """
    is_root = getattr(logger, "parent", None) is None
    frame: FrameType | None = sys._getframe(1)
    while frame and not author_of(frame.f_globals):
        is_logging = str(frame.f_globals.get("__name__")).partition(".")[0] in ("logging", "jaigent")
        if frame.f_code.co_name == "<module>" or not (is_logging or is_root or source_of(frame.f_globals)):
            return None
        frame = frame.f_back
    return running()


def _changing_list(original: Callable[[Any, Any], None], name: str, *, adds: bool) -> Callable[[Any, Any], None]:
    def change(logger: Any, item: Any, /) -> None:
        if not _configurer(logger):
            own = [source.logging.get((logger, name)) for source in list(alive.values())]
            for items in [vars(logger)[name], *own]:
                if items is not None and adds and item not in items:
                    items.append(item)
                elif items is not None and not adds and item in items:
                    items.remove(item)
        original(logger, item)

    return lambda logger, *args, **named: change(logger, *args, *named.values())


def _own_handlers(source: Source) -> list[Any]:
    """Return the handlers that only this copy uses."""

    def handlers(copy: Source) -> list[tuple[object, Any]]:
        settings = list(copy.logging.items())
        return [(logger, handler) for (logger, name), value in settings if name == "handlers" for handler in value]

    others = {id(handler) for copy in list(alive.values()) if copy is not source for _, handler in handlers(copy)}
    others |= {id(handler) for logger, _ in handlers(source) for handler in vars(logger)["handlers"]}
    return list({id(handler): handler for _, handler in handlers(source) if id(handler) not in others}.values())


def _close(handlers: list[Any]) -> None:
    for handler in handlers:
        try:
            handler.flush()
            handler.close()
        except (OSError, ValueError):
            continue  # its stream is closed already


def _close_handlers(source: Source) -> None:
    try:
        _close(_own_handlers(source))
    finally:
        source.logging.clear()


def patch(logging: ModuleType) -> None:
    logger, basic_config, shutdown = logging.Logger, logging.basicConfig, logging.shutdown
    for name in ("handlers", "filters", "level", "disabled", "propagate"):
        setattr(logger, name, Setting(name))
    logging.Manager._disable = Setting("_disable")
    for kind, name in (("Handler", "handlers"), ("Filter", "filters")):
        for verb in ("add", "remove"):
            setattr(logger, verb + kind, _changing_list(getattr(logger, verb + kind), name, adds=verb == "add"))

    def is_enabled_for(self: Any, level: int) -> bool:
        """Answer without the cache, which all plugins would share."""
        return bool(level >= self.getEffectiveLevel() and level > self.manager.disable and not self.disabled)

    def configure(**options: Any) -> None:
        root = logging.root
        names_output = options.keys() & {"filename", "handlers", "stream"}
        if names_output and _configurer(root) and root.handlers == vars(root)["handlers"]:
            root.handlers = []  # they are a library's, which another plugin may have imported
        basic_config(**options)

    def shut_down(*args: Any, **options: Any) -> None:
        """Leave other plugins' handlers open. dictConfig and fileConfig call this too."""
        if source := running():
            _close(_own_handlers(source))
        else:
            shutdown(*args, **options)

    logger.isEnabledFor = is_enabled_for
    vars(logging).update(basicConfig=configure, shutdown=shut_down)
