"""The clock that time limits run on. It stands still while a kernel is being compiled."""

import threading
import time
from types import TracebackType

_read = time.monotonic


class Stopwatch:
    """Adds up the time during which at least one thread is inside it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._total_and_start: tuple[float, float | None] = (0.0, None)  # one value, so readers need no lock

    @property
    def seconds(self) -> float:
        total, start = self._total_and_start
        return total if start is None else total + _read() - start

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            self._total_and_start = (self.seconds, _read())

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._lock:
            self._inside -= 1
            self._total_and_start = (self.seconds, _read() if self._inside else None)


COMPILING = Stopwatch()
LOADING = Stopwatch()  # all waiting for code: importing it, reading it from the cache, and compiling it


def now() -> float:
    """Seconds from an arbitrary start, without those spent on compiling."""
    return _read() - COMPILING.seconds


def working_time() -> float:
    """Like `now`, but also without the seconds spent on loading libraries and cached kernels."""
    return _read() - LOADING.seconds
