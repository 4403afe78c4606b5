"""Locks on files, which the system drops when their holder dies, however that happens. Windows has none."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perturbmax._core import InvalidInputError, LazyModule

_fcntl = LazyModule("fcntl")


@contextmanager
def exclusive(path: Path, refusal: str) -> Iterator[None]:
    """Be the only holder of the lock on `path`. If there is another, the error says `refusal`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        if sys.platform != "win32":
            try:
                _fcntl.flock(file, _fcntl.LOCK_EX | _fcntl.LOCK_NB)
            except BlockingIOError:
                raise InvalidInputError(f"{path.parent}: {refusal}") from None
        yield


def hold_shared(path: Path) -> None:
    """Keep `exclusive` from succeeding for as long as this process lives. Others may do the same."""
    if sys.platform != "win32":
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)  # never closed
        _fcntl.flock(descriptor, _fcntl.LOCK_SH)
