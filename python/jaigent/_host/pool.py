"""The threads on which a plugin's concurrent sync calls run."""

from __future__ import annotations

from _thread import allocate_lock, start_new_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class _Worker:
    def __init__(self, job: Callable[[], object]) -> None:
        self.job: Callable[[], object] | None = job
        self.woken = allocate_lock()
        self.woken.acquire()


class Pool:
    """Starts each job at once, on an idle thread or a new one. Go limits how many there are."""

    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._idle: list[_Worker] = []
        self._closed = False

    def run(self, job: Callable[[], object]) -> None:
        with self._lock:
            worker = self._idle.pop() if self._idle else None
        if worker:
            worker.job = job
            worker.woken.release()
        else:
            start_new_thread(self._work, (_Worker(job),))

    def close(self) -> None:
        """End the idle threads now, and each busy one when its job returns."""
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().woken.release()

    def _work(self, worker: _Worker) -> None:
        while worker.job:
            worker.job()
            worker.job = None
            with self._lock:
                if self._closed:
                    return
                self._idle.append(worker)
            worker.woken.acquire()
