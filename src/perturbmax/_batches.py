"""Work cut into batches, spread over threads, and handed back in order."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

from perturbmax._progress import Progress

T = TypeVar("T")
_worker = threading.local()


class _AbandonedError(Exception):
    pass


def checkpoint() -> None:
    """Called between the pieces of a long solve. Ctrl-C reaches only the main thread, so workers stop here."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise _AbandonedError


def run_batches(
    work: Callable[[int, int], T], total: int, size: int, threads: int, description: str, *, ahead: int = 1
) -> Iterator[T]:
    """Yield work(start, stop) for consecutive ranges. Each thread runs at most `ahead` batches ahead."""
    ranges = ((start, min(start + size, total)) for start in range(0, total, size))
    with Progress(total, description) as progress:
        if threads == 1 or total <= size:
            for start, stop in ranges:
                yield work(start, stop)
                progress.advance(stop - start)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        abandoned = threading.Event()
        pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "abandoned", abandoned))
        running: deque[tuple[Future[T], int]] = deque()
        try:
            for start, stop in ranges:
                running.append((pool.submit(work, start, stop), stop - start))
                while running and (len(running) > ahead * threads or stop == total):
                    future, count = running.popleft()
                    yield future.result()
                    progress.advance(count)
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
