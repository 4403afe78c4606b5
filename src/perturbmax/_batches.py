"""Work cut into batches, spread over threads, and handed back in order."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

from perturbmax._progress import Progress

T = TypeVar("T")


def run_batches(work: Callable[[int, int], T], total: int, size: int, threads: int, description: str) -> Iterator[T]:
    """Yield work(start, stop) for consecutive ranges. At most `threads` + 1 results exist at once."""
    ranges = ((start, min(start + size, total)) for start in range(0, total, size))
    with Progress(total, description) as progress:
        if threads == 1 or total <= size:
            for start, stop in ranges:
                yield work(start, stop)
                progress.advance(stop - start)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        pool = ThreadPoolExecutor(threads)
        running: deque[tuple[Future[T], int]] = deque()
        try:
            for start, stop in ranges:
                running.append((pool.submit(work, start, stop), stop - start))
                while running and (len(running) > threads or stop == total):
                    future, count = running.popleft()
                    yield future.result()
                    progress.advance(count)
        finally:
            pool.shutdown(cancel_futures=True)
