"""Arrays for kernels to work in."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

LANES = 16  # how many samples, chains or pixels a kernel's vectors hold

_CACHE_LINE = 64
_SMALL_BYTES = 2**20


def aligned_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two, and share none with another thread."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + 3 * _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype)


def sparse_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that cost memory only where they are written. NumPy's come in huge pages, which would defeat that."""
    size = count * np.dtype(dtype).itemsize
    if size < _SMALL_BYTES or not hasattr(mmap, "MADV_NOHUGEPAGE"):
        return np.zeros(count, dtype)
    pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel without huge pages
        pages.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(pages, dtype)
