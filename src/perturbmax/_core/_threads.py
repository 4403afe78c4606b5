"""Threads that Ctrl-C can stop. Python delivers it only to the main thread, and only between bytecodes."""

import threading
from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeVar

from perturbmax._core._lazy import LazyModule

if TYPE_CHECKING:
    from concurrent.futures import Future

_futures = LazyModule("concurrent.futures")

T = TypeVar("T")
_ASIDE = "perturbmax-aside"  # the name of the threads of `run_aside`
_POLLING_INTERVAL = 0.02


class _AbandonedError(Exception):
    """Ends a worker whose result nobody is waiting for."""


class _Worker(threading.local):
    abandoned: threading.Event | None = None


_worker = _Worker()


def checkpoint() -> None:
    """Call between the pieces of long work. A worker stops here once its pool has been left."""
    if _worker.abandoned is not None and _worker.abandoned.is_set():
        raise _AbandonedError


class Workers:
    """A pool of `count` threads, as a context. On leaving it, each thread stops at its next checkpoint."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._abandoned = threading.Event()
        self._pool = _futures.ThreadPoolExecutor(count, initializer=self._enrol)

    def _enrol(self) -> None:
        _worker.abandoned = self._abandoned

    def submit(self, work: Callable[..., T], *arguments: Any) -> "Future[T]":
        return self._pool.submit(work, *arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._abandoned.set()
        self._pool.shutdown(cancel_futures=True)


def run_aside(call: Callable[[], T], give_up: Callable[[], bool] = lambda: False) -> T | None:
    """Wait for another library's long call, which has no checkpoints, in a way that Ctrl-C can end.

    Args:
        call: runs on a thread of its own, to its end even if the waiting stops. It must release the GIL.
        give_up: polled while waiting.

    Returns:
        What `call` returned, or None if the waiting was given up.
    """
    future: Future[T] = _futures.Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=work, name=_ASIDE)
    thread.start()
    while not _futures.wait([future], _POLLING_INTERVAL).done:
        checkpoint()
        if give_up():
            return None
    thread.join()
    return future.result()


def is_busy_aside() -> bool:
    """Whether a call that `run_aside` left behind is still running. Python would wait for it at exit."""
    return any(thread.name == _ASIDE for thread in threading.enumerate())
