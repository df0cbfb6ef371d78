"""What stands in sys for a standard stream once some plugin has replaced it."""

from __future__ import annotations

from jaigent._host.source import Source, running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Router:
    """Acts as the running plugin's own stream, or else as the shared one.

    It never changes. So a plugin that wraps it reaches the stream that it had
    before, and one that saves it and puts it back gets that stream back.
    """

    def __init__(self, shared: Any, own: dict[Source, Any]) -> None:
        # print keeps no reference to sys.stdout before Python 3.13, so the cycle
        # keeps one that is replaced from being freed under another thread.
        vars(self).update(_shared=shared, _own=own, _cycle=self)

    def _stream(self) -> Any:
        return self._own.get(running(), self._shared)

    def write(self, text: Any) -> Any:
        stream = self._stream()
        return len(text) if stream is None else stream.write(text)

    def flush(self) -> None:
        if flush := getattr(self._stream(), "flush", None):
            flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream(), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._stream(), name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._stream())

    def __iter__(self) -> Any:
        return iter(self._stream())

    def __next__(self) -> Any:
        return next(self._stream())

    def __enter__(self) -> Any:
        return self._stream().__enter__()

    def __exit__(self, *error: object) -> Any:
        return self._stream().__exit__(*error)


def reroute(settled: Any, source: Source, stream: Any) -> Any:
    """Return a replacement for settled that routes source to stream, and other plugins as before."""
    shared, own = _parts(settled)
    if type(stream) is Router:
        stream = stream._own.get(source, stream._shared)
    own[source] = stream
    if stream is shared:
        del own[source]
    return Router(shared, own) if own else shared


def without(settled: Any, source: Source) -> Any:
    """Flush source's own stream, and return a replacement for settled that no longer routes to it."""
    shared, own = _parts(settled)
    if source not in own:
        return settled
    try:
        own[source].flush()
    except (AttributeError, OSError, ValueError):
        pass  # it is closed, or no real stream
    return reroute(settled, source, shared)


def _parts(settled: Any) -> tuple[Any, dict[Source, Any]]:
    return (settled._shared, dict(settled._own)) if type(settled) is Router else (settled, {})
