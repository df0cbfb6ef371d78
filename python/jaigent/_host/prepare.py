"""Adapt Python to running inside jaigent, before any plugin does."""

from __future__ import annotations

import _imp
import _signal  # type: ignore[import-not-found]
import os
import sys

from jaigent._host import finder, link, ownership, shutdown, streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


def prepare_process() -> None:
    sys.argv[:] = ["jaigent"]
    streams.install()
    _put_virtualenv_on_path()
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    if link.embedded:
        vars(os)["system"] = _system
        _find_libraries_as_python_does()
    else:
        import faulthandler

        faulthandler.enable(all_threads=False)
        for name in ("SIGINT", "SIGALRM", "SIGVTALRM", "SIGPROF", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGIO"):
            _signal.signal(getattr(_signal, name), lambda *_: None)  # in-process they do not reach Python either
    _keep_signals()
    shutdown.patch_atexit()
    finder.after_import("threading", ownership.patch_threading)
    finder.after_import("concurrent.futures.thread", ownership.patch_executor)
    finder.after_import("multiprocessing.pool", ownership.patch_thread_pool)
    finder.after_import("multiprocessing.process", _patch_multiprocessing)
    finder.after_import("contextlib", streams.patch_contextlib)
    finder.after_import("logging", _patch_logging)
    finder.after_import("pdb", _patch_pdb)


def _put_virtualenv_on_path() -> None:
    """Let plugins run its programs by name. Go has its own copy of the environment."""
    if sys.prefix != sys.base_prefix:
        programs, path = sys.prefix + "/bin", os.environ.get("PATH", os.defpath)
        if programs not in path.split(":"):
            os.environ["PATH"] = f"{programs}:{path}" if path else programs


def _patch_pdb(pdb: ModuleType) -> None:
    from jaigent._host import debugger

    debugger.patch(pdb)


def _patch_logging(logging: ModuleType) -> None:
    from jaigent._host import loggers

    loggers.patch(logging)


def _patch_multiprocessing(process: ModuleType) -> None:
    from jaigent._host import processes

    processes.patch(process)


def _system(command: str) -> int:
    """Stand in for os.system, which would have the whole process ignore Ctrl-C."""
    return os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", command], os.environ), 0)[1]


def _find_libraries_as_python_does() -> None:
    """Tell pybridge of each shared library before it is opened; its libraryPath says why."""
    prepare_library, create_dynamic = sys.modules["__main__"].bridge_prepare_library, _imp.create_dynamic

    def prepare(name: Any) -> None:
        if name and not link.forked:
            prepare_library(os.fsencode(name))

    def create(spec: Any, /, *file: Any) -> ModuleType:
        prepare(spec.origin)
        return create_dynamic(spec, *file)

    def patch_ctypes(ctypes: ModuleType) -> None:
        dlopen = ctypes._dlopen

        def open_library(name: Any, /, *mode: int) -> Any:
            prepare(name)
            return dlopen(name, *mode)

        vars(ctypes)["_dlopen"] = open_library

    vars(_imp)["create_dynamic"] = create
    finder.after_import("ctypes", patch_ctypes)


def _keep_signals() -> None:
    """Make signal.signal and set_wakeup_fd harmless no-ops. Off the main thread they would raise."""
    real = {"signal": _signal.signal, "set_wakeup_fd": _signal.set_wakeup_fd}

    def signal(number: int, handler: object, /) -> object:
        if callable(handler) and number != _signal.SIGWINCH:
            notice = f"a plugin's handler for signal {number} is ignored; signals belong to jaigent"
            print(f"jaigent: {notice}", file=sys.stderr)
        return _signal.SIG_DFL

    vars(_signal).update(signal=signal, set_wakeup_fd=lambda *_, **__: -1)
    os.register_at_fork(after_in_child=lambda: vars(_signal).update(real))
