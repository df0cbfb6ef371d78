"""Decide whether a result is text, JSON, several parts or a failure."""

from __future__ import annotations

from jaigent._content import Content, part_of
from jaigent._convert.foreign import as_content, figure_of, is_tool_result
from jaigent._convert.values import Converter
from jaigent._json import dumps, loads, utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


def shape_any(value: Any, *, typed: bool) -> tuple[bytes, str]:
    if isinstance(value, str):
        return b"text", str.__str__(value)
    if is_tool_result(value):
        return _tool_result(value)
    if hasattr(type(value), "__next__") and not hasattr(value, "getvalue"):
        value = list(value)  # run a generator to its end
    if (figure := figure_of(value)) is not None:
        value = figure  # one picture for all of its axes and lines
    items = value if isinstance(value, (list, tuple)) else [value]
    contents = [as_content(item) for item in items]
    if any(content is not None for content in contents):
        return _parts(item if content is None else content for item, content in zip(items, contents, strict=True))
    converted = Converter(typed=typed).convert(value)
    if typed and isinstance(converted, str):  # a Path, a date or the like reads better bare
        return b"text", converted
    return b"json", dumps(converted)


def _parts(items: Iterable[object]) -> tuple[bytes, str]:
    convert = Converter(typed=True).convert
    pieces = [item if isinstance(item, (Content, str)) else dumps(convert(item)) for item in items]
    text = "\n".join(map(str, pieces))
    if all(isinstance(piece, str) for piece in pieces):
        return b"text", text
    return b"parts", dumps(convert({"text": text, "parts": [part_of(piece) for piece in pieces]}))


def _tool_result(result: Any) -> tuple[bytes, str]:
    """Unpack the MCP SDK's CallToolResult, or FastMCP's ToolResult."""
    fields = vars(result)
    pieces: list[object] = [as_content(item) or "" for item in result.content]
    structured = fields.get("structuredContent", fields.get("structured_content"))
    if structured is not None:
        structured = Converter(typed=True).convert(structured)
        pieces = [*(piece for piece in pieces if not _repeats(piece, structured)), structured]
    kind, text = _parts(pieces)
    if fields.get("isError") or fields.get("is_error"):
        text = loads(utf8(text))["text"] if kind == b"parts" else text
        return b"error", text or "the tool reported a failure and gave no reason"
    is_only_data = structured is not None and len(pieces) == 1
    return (b"json" if is_only_data else kind), text


def _repeats(piece: object, structured: object) -> bool:
    import json

    try:
        return isinstance(piece, str) and json.loads(piece) == structured
    except ValueError:
        return False
