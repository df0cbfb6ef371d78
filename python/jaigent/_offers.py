"""The @resource and @prompt decorators: what a plugin offers to MCP clients besides tools."""

from __future__ import annotations

import sys
from _thread import get_ident

from jaigent._content import Content, Resource
from jaigent._json import dumps
from jaigent._results import plain
from jaigent._tool import Tool, markable, marked_while_loading
from jaigent._typed.parameters import locals_of, name_of, receiver_of
from jaigent._typed.whole import WholeSignature
from jaigent.errors import ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar, overload

    from jaigent._typed.whole import Whole

    Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "__jaigent_offers__"


class Offer(WholeSignature):
    """A function that is registered and called as a tool is, and that Go lists apart."""

    kind = ""
    uri = mime_type = ""

    def listed(self, name: str, description: str, taken: Iterable[str], **options: Any) -> Tool:
        """Return it under a key that no tool can have, and that is not among taken."""
        stem = self.kind + "." + "".join(c if c.isalnum() else "_" for c in name)
        count = sum(key.partition("#")[0] == stem for key in taken)
        offer = {"kind": self.kind, "name": name, "uri": self.uri, "mime_type": self.mime_type}
        self.declared = {"whole": True, "offer": offer}
        return self.as_tool(f"{stem}#{count}" if count else stem, description, read_only=True, **options)


class ResourceOffer(Offer):
    kind = "resource"

    def finish(self, value: Any) -> Whole:
        mime_type = self.mime_type
        if isinstance(value, (bytearray, memoryview)):
            value = bytes(value)
        elif isinstance(value, Resource):
            value, mime_type = value.content, value.mime_type
        elif isinstance(value, Content):
            value, mime_type = vars(value)["data"], vars(value)["mime_type"]
        elif not isinstance(value, (str, bytes)):
            value, mime_type = dumps(plain(value)), mime_type or "application/json"
        content = Resource("", value, mime_type)
        return {"text": str(content), "parts": [content.part()]}


class PromptOffer(Offer):
    kind = "prompt"

    def finish(self, value: Any) -> Whole:
        texts, messages = [], []
        for item in value if isinstance(value, (list, tuple)) else [value]:
            role, content = self.message(item)
            if role not in ("user", "assistant") or not isinstance(content, (str, Content)):
                want = 'text, an Image, Audio or Resource, or {"role": "user" or "assistant", "content": one of those}'
                raise ToolError(f"the prompt returned {item!r:.60}; want {want}")
            texts.append(str(content))
            messages.append({"role": role} | part_of(content))
        return {"text": "\n".join(texts), "structured": {"messages": messages}}

    def message(self, item: Any) -> tuple[object, object]:
        """Return the role and the content of one of the things that the function returned."""
        return (item.get("role"), item.get("content")) if isinstance(item, dict) else ("user", item)


def part_of(content: Content | str) -> dict[str, str]:
    return content.part() if isinstance(content, Content) else {"kind": "text", "text": content}


class Mark:
    """What a decorator was told. The hints are read later, when all names exist."""

    def __init__(self, kind: type[Offer], uri: str, mime_type: str | None, **options: Any) -> None:
        caller = sys._getframe(2)
        self._in_plugin = str(caller.f_globals.get("__name__")).startswith(("jaigent_plugin_", "jaigent_helpers_"))
        self._scope = locals_of(caller)
        self._kind, self._uri, self._mime_type, self._options = kind, uri, mime_type, options

    def __call__(self, function: Any) -> Any:
        kind = self._kind.kind
        if not callable(function) or isinstance(function, type):
            raise ToolError(f'@{kind} goes on a function, not on {function!r:.40}; to name one, write name="..."')
        if receiver_of(function):
            raise ToolError(f"@{kind} cannot go on the method {name_of(function)}; apply it to the bound method")
        if hasattr(function, "__self__") or not hasattr(function, "__dict__"):
            function = markable(function)
        own = object.__new__(Mark)  # one decorator may be put on several functions
        vars(own).update(vars(self))
        vars(function)[_MARK] = (*vars(function).get(_MARK, ()), own)
        if self._in_plugin:
            marked_while_loading.get(get_ident(), []).append(function)
        return function

    def build(self, function: Callable[..., Any], taken: Iterable[str]) -> Tool:
        options = dict(self._options)
        name = options.pop("name") or name_of(function)
        offer = self._kind(name, function, self._scope)
        offer.uri, offer.mime_type = self._uri, self._mime_type or ""
        return offer.listed(name, options.pop("description") or offer.description, taken, **options)


def resource(
    uri: str,
    /,
    *,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    mime_type: str | None = None,
    concurrent: bool | int = False,
) -> Callable[[Function], Function]:
    """Make a function an MCP resource, which must change nothing. The function itself is returned.

    Each {name} in the URI fills the parameter of that name. The function
    returns text, bytes, an Image, Audio or Resource, or data to be sent as JSON.
    """
    if not isinstance(uri, str):
        raise ToolError('@resource needs a URI, as in @resource("notes://today")')
    return Mark(ResourceOffer, uri, mime_type, name=name, title=title, description=description, concurrent=concurrent)


if TYPE_CHECKING:

    @overload
    def prompt(function: Function, /) -> Function: ...

    @overload
    def prompt(
        *,
        name: str | None = None,
        title: str | None = None,
        description: str | None = None,
        concurrent: bool | int = False,
    ) -> Callable[[Function], Function]: ...


def prompt(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    title: str | None = None,
    description: str | None = None,
    concurrent: bool | int = False,
) -> Any:
    """Make a function an MCP prompt, which must change nothing. The function itself is returned.

    It returns one message or a list. A message is text, an Image, Audio or
    Resource, or {"role": "assistant", "content": ...} with one of those.
    """
    mark = Mark(PromptOffer, "", None, name=name, title=title, description=description, concurrent=concurrent)
    return mark if function is None else mark(function)


def collect(values: Iterable[Any]) -> dict[Mark, Callable[..., Any]]:
    """Return the marks among values. Of a function that has been wrapped, the last form counts."""
    found = {}
    for value in values:
        try:
            marks = getattr(value, _MARK, ()) if callable(value) else ()
        except Exception:  # a lazy proxy that is not ready
            continue
        if isinstance(marks, tuple):
            found.update(dict.fromkeys(marks, value))
    return found
