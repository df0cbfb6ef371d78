"""Say which call a thread works for.

A thread started during a call belongs to that call until the call ends, and so
does a job submitted to a thread pool. Python records neither, so the functions
that start them are wrapped once their modules are imported.
"""

from __future__ import annotations

import sys
from _thread import get_ident

from jaigent._host.call import Call, current

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

#: Seconds for which a thread's call waits to learn whether its owner is waiting for it.
_MAX_WAIT = 5


def owner() -> Call | None:
    """Return the call that the running code belongs to, unless that has ended."""
    call = current.get()
    if call is None and (threading := sys.modules.get("threading")):
        call = getattr(threading.current_thread(), "_jaigent_owner", None)
    return None if call is None or call.ended else call


def blocks_on_this_thread(call: Call) -> bool:
    """Wait until it is clear whether call keeps the plugin's thread until this thread is done.

    If it does, this thread must run the plugin's tools itself. If the call ends
    instead, or is only awaiting, they can take their turn on the plugin's thread.
    """
    import time

    loop_is_free: list[bool] = []
    if task := call.task:
        task.get_loop().call_soon_threadsafe(loop_is_free.append, True)
    deadline = time.monotonic() + _MAX_WAIT
    while not (call.waiting or call.ended or loop_is_free):
        if time.monotonic() > deadline:  # it may be polling
            call.waiting += 1
        time.sleep(0.0005)
    return not (call.ended or loop_is_free)


def _owner_of_new_work() -> Call | None:
    call = owner()
    events = sys.modules.get("asyncio.events")
    if call and call.holds_thread and call.thread == get_ident() and events and events._get_running_loop():
        call.waiting += 1  # it awaits the work in a loop of its own, as with asyncio.run
    return call


def _wraps(original: Callable[..., Any], wrapper: Callable[..., Any]) -> Callable[..., Any]:
    for name in ("__name__", "__qualname__", "__doc__"):
        setattr(wrapper, name, getattr(original, name))
    vars(wrapper)["__wrapped__"] = original
    return wrapper


def _marking_waits(original: Callable[..., Any]) -> Callable[..., Any]:
    def wait(*args: Any, **kwargs: Any) -> Any:
        call = current.get()
        if call is None or call.thread != get_ident():
            return original(*args, **kwargs)
        call.waiting += 1
        try:
            return original(*args, **kwargs)
        finally:
            call.waiting -= 1

    return _wraps(original, wait)


class _Job:
    """A function for a thread pool, which runs on behalf of the call that submitted it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.call = _owner_of_new_work()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        thread = sys.modules["threading"].current_thread()
        thread._jaigent_owner = self.call
        try:
            return self.function(*args, **kwargs)
        finally:
            thread._jaigent_owner = None


def patch_threading(threading: ModuleType) -> None:
    original = threading.Thread.start

    def start(thread: Any) -> Any:
        thread._jaigent_owner = _owner_of_new_work()
        token = current.set(None)  # waiting for a thread to start is not waiting for its work
        try:
            return original(thread)
        finally:
            current.reset(token)

    threading.Thread.start = _wraps(original, start)
    threading.Thread.join = _marking_waits(threading.Thread.join)
    # Futures, events, queues and semaphores all wait here.
    threading.Condition.wait = _marking_waits(threading.Condition.wait)


def patch_executor(module: ModuleType) -> None:
    original = module.ThreadPoolExecutor.submit

    def submit(pool: object, func: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        # This subclass pickles its jobs for other interpreters.
        elsewhere = any(kind.__name__ == "InterpreterPoolExecutor" for kind in type(pool).__mro__)
        return original(pool, func if elsewhere else _Job(func), *args, **kwargs)

    module.ThreadPoolExecutor.submit = _wraps(original, submit)


def patch_thread_pool(module: ModuleType) -> None:
    def marking_jobs(method: Callable[..., Any]) -> Callable[..., Any]:
        return _wraps(method, lambda pool, func, *args, **kwargs: method(pool, _Job(func), *args, **kwargs))

    for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
        setattr(module.ThreadPool, name, marking_jobs(getattr(module.ThreadPool, name)))
