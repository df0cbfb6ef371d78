"""Say where and why a plugin failed, in terms of its author's files."""

from __future__ import annotations

import sys

from jaigent._json import dumps
from jaigent._results import describe, describe_failure
from jaigent.errors import ToolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from jaigent._host.importer import Source


def failed_call(source: Source, tool: str, error: BaseException) -> str:
    text = describe_failure(tool, error)
    if isinstance(error, ToolError):
        return text
    if source.tracebacks:
        print(_traceback(source, error), file=sys.stderr)
    if place := _raised_at(source, error):
        text += f" ({place[0].removeprefix(source.folder + '/')}:{place[1]})"
    return text + _advice(source, error)


def failed_load(source: Source, error: BaseException) -> str:
    """Return the failure as the JSON that Go expects."""
    place, message = _raised_at(source, error), describe(error)
    code = getattr(_unwrap(source.subject), "__code__", None)
    if isinstance(error, SyntaxError) and _is_own(source, error.filename or ""):
        place, message = (error.filename or "", error.lineno or 1), f"{type(error).__name__}: {error.msg}"
    elif place is None and code and _is_own(source, code.co_filename):
        place = code.co_filename, code.co_firstlineno
        if isinstance(error, TypeError) and code.co_name == "register":
            parameters = ", ".join(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
            message = f"register({parameters}) has the wrong signature; want register(registry, settings)"
    file, line = place or (source.entry, 1)
    traceback = _traceback(source, error) if source.tracebacks else ""
    return dumps({"file": file, "line": line, "message": message + _advice(source, error), "traceback": traceback})


def position(source: Source, frames: list[FrameType]) -> dict[str, object]:
    """Return the first of frames that is in the author's files."""
    for frame in frames:
        if _is_own(source, frame.f_code.co_filename):
            return {"file": frame.f_code.co_filename, "line": frame.f_lineno}
    return {}


def _unwrap(function: Any) -> Any:
    return _unwrap(function.__wrapped__) if hasattr(function, "__wrapped__") else function


def _is_own(source: Source, file: str) -> bool:
    return file.startswith(source.folder + "/")


def _raised_at(source: Source, error: BaseException) -> tuple[str, int] | None:
    place, traceback = None, error.__traceback__
    while traceback:
        if _is_own(source, file := traceback.tb_frame.f_code.co_filename):
            place = file, traceback.tb_lineno
        traceback = traceback.tb_next
    return place


def _advice(source: Source, error: BaseException) -> str:
    if not isinstance(error, ModuleNotFoundError):
        return ""
    from jaigent._host.missing import advice

    place = _raised_at(source, error)
    return advice(error.name or "", [place[0], source.entry] if place else [source.entry], source.folder)


def _traceback(source: Source, error: BaseException) -> str:
    """Format the error with only the author's frames, or return "" if it has none."""
    import linecache
    import traceback

    if _raised_at(source, error) is None and not isinstance(error, SyntaxError):
        return ""
    linecache.checkcache()
    whole = traceback.TracebackException.from_exception(error)
    pending = [whole]
    while pending:
        part = pending.pop()
        part.stack[:] = [frame for frame in part.stack if _is_own(source, frame.filename)]
        pending += filter(None, [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or ())])
    return "".join(whole.format()).rstrip()
