"""Standard streams that no plugin can close, or replace for another."""

from __future__ import annotations

import _io
import builtins
import sys
from _io import BufferedReader, BufferedWriter, FileIO, TextIOWrapper

from jaigent._host.source import Source, running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

NAMES = ("stdin", "stdout", "stderr")
#: The streams that jaigent last put in sys. Any other there is a plugin's, until settle routes it.
_settled: list[Any] = []


class _Output(BufferedWriter):
    def write(self, data: Any, /) -> int:
        written = super().write(data)
        self.flush()  # a plugin's own wrapper is never closed, which would flush this
        return written

    def close(self) -> None:
        return None

    def detach(self) -> Any:
        return FileIO(self.fileno(), "w", closefd=False)


class _Input(BufferedReader):
    def close(self) -> None:
        return None


class _Text(TextIOWrapper):
    def close(self) -> None:
        self.flush()

    def detach(self) -> Any:
        return self.buffer

    def reconfigure(self, **options: object) -> None:
        return None


def install() -> None:
    # Descriptor 1 already leads to standard error; one stream for both keeps the lines in order.
    raw_input, raw_output = FileIO(0, closefd=False), FileIO(2, "w", closefd=False)
    raw_input.name, raw_output.name = "<stdin>", "<stderr>"
    output = _Text(_Output(raw_output), "utf-8", "backslashreplace", line_buffering=True)
    _settled[:] = _Text(_Input(raw_input), "utf-8"), output, output
    for name, stream in zip(NAMES, _settled, strict=True):
        vars(stream)["mode"] = "r" if name == "stdin" else "w"
        vars(sys)[name] = vars(sys)[f"__{name}__"] = stream


def guard_descriptors(code: bytes) -> None:
    """If code may open a standard descriptor, see to it that closing that file leaves the descriptor open."""
    if any(word in code for word in (b"fileno(", b"open(0", b"open(1", b"open(2")):
        import io

        for module in (builtins, io):  # os.fdopen calls the second
            if module.open is _io.open:
                vars(module)["open"] = _open


@staticmethod  # type: ignore[misc]  # like the built-in, it does not become a method in a class
def _open(file: Any, *args: Any, **options: Any) -> Any:
    if type(file) is int and file <= 2 and len(args) < 6:  # closefd would be the sixth
        options["closefd"] = False
    return _io.open(file, *args, **options)


def current() -> list[Any]:
    get = vars(sys).get
    return [get("stdin"), get("stdout"), get("stderr")]


def settle(source: Source, before: list[Any] = _settled) -> None:
    """Have the streams that a plugin has put in sys since before serve that plugin alone."""
    now = current()
    if now == before:
        return
    from jaigent._host.router import reroute

    for index, name in enumerate(NAMES):
        if now[index] is not before[index]:
            _settled[index] = reroute(_settled[index], source, now[index])
            setattr(sys, name, _settled[index])
    if _forget not in source.at_stop:
        source.at_stop.append(_forget)


def _forget(source: Source) -> None:
    from jaigent._host.router import without

    for index, name in enumerate(NAMES):
        old = _settled[index]
        _settled[index] = without(old, source)
        if getattr(sys, name, None) is old:
            setattr(sys, name, _settled[index])


def patch_contextlib(contextlib: ModuleType) -> None:
    """Keep redirect_stdout and redirect_stderr from catching what other plugins print meanwhile."""

    def settling(original: Any) -> Any:
        def method(*args: object) -> object:
            before = current()
            result = original(*args)
            if source := running():
                settle(source, before)
            return result

        return method

    redirect = contextlib._RedirectStream
    redirect.__enter__, redirect.__exit__ = settling(redirect.__enter__), settling(redirect.__exit__)
