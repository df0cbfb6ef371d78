"""The server classes of the three frameworks."""

from __future__ import annotations

import sys

from jaigent._compat import gaps
from jaigent._compat.functions import ToolFunction
from jaigent._compat.records import ERRORS, TYPES, Record
from jaigent._compat.serving import Session
from jaigent._typed.parameters import locals_of, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jaigent._compat.context import Context

#: The options that concern only the framework's own transports and logs, or how a client shows the server.
_SETTINGS = """title description version website_url icons dependencies debug log_level host port mount_path sse_path
message_path streamable_http_path json_response stateless_http transport_security event_store retry_interval
warn_on_duplicate_resources warn_on_duplicate_tools warn_on_duplicate_prompts on_duplicate on_duplicate_tools
on_duplicate_resources on_duplicate_prompts dereference_schemas list_page_size cache_ttl cache_scope cache_hints"""
_SHOWN = "name title description tags meta icons version enabled"
_OPTIONS = {
    "tool": f"{_SHOWN} annotations structured_output output_schema exclude_args timeout run_in_thread",
    "resource": f"{_SHOWN} annotations mime_type",
    "prompt": _SHOWN,
}
#: The starts and ends of the frameworks' attributes that the stand-in lacks. Even hasattr of one is a gap.
_LACKING = ("middleware", "mount", "import_server", "auth", "_app", "_manager", "_mcp_server", "provider", "transform")
_LACKING_VERBS = ("add_", "remove_", "list_", "get_", "call_", "read_", "render_", "enable", "disable", "completion")
#: What a server could replace in order to stand between clients and its functions. The stand-in would not use it.
_INTERCEPTING = {"auth", "middleware", "call_tool", "list_tools", "get_tools", "read_resource", "get_prompt"}
_INTERCEPTING |= {"list_resources", "list_prompts", "_call_tool", "_mcp_call_tool", "_tool_manager", "_token_verifier"}


class _Lacking:
    """A class method that the stand-in lacks."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> None:
        raise gaps.lacking(f"{owner.__name__}.{self._name}")


class Server:
    _dialect = ""
    as_proxy, from_openapi, from_fastapi = _Lacking(), _Lacking(), _Lacking()

    def __init__(self, name: str | None = None, second: str | None = None, **options: Any) -> None:
        options.setdefault("title" if self._dialect == "sdk2" else "instructions", second)
        self.name = name or type(self).__name__
        self.instructions = options.pop("instructions", None)
        self._lifespan = options.pop("lifespan", None)
        self._masks_errors = bool(options.pop("mask_error_details", self._dialect == "sdk2"))
        #: Each function with its options, by its kind and its name or URI.
        self._functions: dict[tuple[str, str], tuple[Callable[..., Any], dict[str, Any]]] = {}
        self._routes: list[str] = []
        tools = options.pop("tools", None) or ()
        gaps.refuse_options(type(self).__name__, options, _SETTINGS.split())
        usual = {"host": "127.0.0.1", "port": 8000, "log_level": "INFO", "streamable_http_path": "/mcp"}
        self.settings = Record(**dict.fromkeys(_SETTINGS.split()) | usual | options)
        self.version = options.get("version")
        Session.active.servers.append(self)
        for function in tools:
            self.add_tool(function)

    def __class_getitem__(cls, _: object) -> type:
        return cls

    def __init_subclass__(cls) -> None:
        own_classes = cls.__mro__[: cls.__mro__.index(Server)]  # with its mixins
        if replaced := _INTERCEPTING.intersection(name for own in own_classes for name in vars(own)):
            raise gaps.lacking(f"its own {own_classes[-1].__name__}.{min(replaced)}")

    def __setattr__(self, name: str, value: object) -> None:
        if value and name in _INTERCEPTING:
            raise gaps.lacking(f"{type(self).__name__}.{name}")
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name.endswith(_LACKING) or name.startswith(_LACKING + _LACKING_VERBS):
            raise gaps.lacking(f"{type(self).__name__}.{name}")
        # It may be an attribute of the author's own, which is not set yet.
        raise AttributeError(f"jaigent's stand-in for {type(self).__name__} lacks {name}; {gaps.remedy()}")

    def _decorate(self, kind: str, first: Any, options: dict[str, Any], uri: str = "") -> Any:
        """Add first if it is the function, and else return the decorator; first is then the name."""
        gaps.refuse_options(kind, options, _OPTIONS[kind].split())
        scope = locals_of(sys._getframe(2))

        def add(function: Any) -> Any:
            name = options.get("name") or (first if isinstance(first, str) else name_of(function))
            added = function, options | {"name": name, "scope": scope}
            key = kind, uri or name
            if options.get("enabled") is False or (key in self._functions and not self._replaces(key, options)):
                return function
            self._functions[key] = added
            if Session.active.server is self:
                Session.active.add(self, *key, *added)
            return function

        return add(first) if callable(first) else add

    def _replaces(self, key: tuple[str, str], options: dict[str, Any]) -> bool:
        """Say whether a second function of a name takes the place of the first."""
        if self._dialect != "fastmcp":
            return False
        kind, name = key
        if options.get("version") != self._functions[key][1].get("version"):
            raise gaps.lacking(f"several versions of {kind} {name!r}")
        choice = self.settings.on_duplicate or getattr(self.settings, f"on_duplicate_{kind}s")
        if choice == "error":
            raise ValueError(f"{kind} {name!r} is added twice, and on_duplicate is 'error'")
        return bool(choice != "ignore")

    def tool(self, name_or_fn: Any = None, *more: Any, **options: Any) -> Any:
        return self._decorate("tool", name_or_fn, _by_name(more) | options)

    def add_tool(self, fn: Any, name: str | None = None, *more: Any, **options: Any) -> Any:
        return self._decorate("tool", fn, _by_name(more) | options | {"name": name})

    def remove_tool(self, name: str) -> None:
        if Session.active.server is self:
            raise gaps.lacking("remove_tool() while it is serving")
        if self._functions.pop(("tool", name), None) is None:
            raise ERRORS["NotFoundError" if self._dialect == "fastmcp" else "ToolError"](f"there is no tool {name!r}")

    async def list_tools(self) -> list[Record]:
        tools = []
        for (kind, name), (function, options) in self._functions.items():
            if kind == "tool":
                typed = ToolFunction(self, name, function, options)
                description = options.get("description") or typed.description
                tools.append(TYPES["Tool"](name=name, description=description, input_schema=typed.parameters))
        return tools

    def resource(self, uri: object, **options: Any) -> Any:
        return self._decorate("resource", None, options, str(uri))

    def prompt(self, name_or_fn: Any = None, *more: Any, **options: Any) -> Any:
        return self._decorate("prompt", name_or_fn, _by_name(more) | options)

    def custom_route(self, path: str, *_: object, **__: object) -> Callable[[object], object]:
        self._routes.append(path)
        return lambda function: function

    def get_context(self) -> Context:
        return Session.active.context()

    def run(self, *_: object, **options: object) -> None:
        """Serve through jaigent, whatever the transport."""
        gaps.refuse_options("run", {"middleware": options.get("middleware")})
        Session.active.serve(self)

    async def run_async(self, *_: object, **options: object) -> None:
        gaps.refuse_options("run_async", {"middleware": options.get("middleware")})
        await Session.active.serve_async(self)

    run_stdio_async = run_sse_async = run_http_async = run_streamable_http_async = run_async


def _by_name(values: tuple[Any, ...]) -> dict[str, Any]:
    """Name the options that the SDK also takes by position, after the name."""
    return dict(zip(("title", "description", "annotations")[: len(values)], values, strict=True))


FastMCP = type("FastMCP", (Server,), {"_dialect": "fastmcp"})
SDK1Server = type("FastMCP", (Server,), {"_dialect": "sdk1"})
SDK2Server = type("MCPServer", (Server,), {"_dialect": "sdk2"})
