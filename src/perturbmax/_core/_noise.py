"""Noise as arrays. A key names an endless stream, so a sample depends only on the key and its own number."""

import math
from collections.abc import Callable

import numpy as np

from perturbmax._core._arrays import Floats
from perturbmax._core._buffers import LANES
from perturbmax._core._lazy import LazyModule
from perturbmax._core._threads import checkpoint

_kernel = LazyModule(".compiled._noise", __package__)

_DRAWS_AT_ONCE = 2**24


def draw_noise(key: int, start: int, shape: tuple[int, ...], *, logistic: bool = False) -> Floats:
    """Zero-mean Gumbel or logistic noise: rows `start` onwards of the key's stream, cut into rows of `shape[1:]`."""
    return _draws(start, shape, lambda first, out: _kernel.fill(np.uint64(key), first, logistic, out))


def draw_uniform(key: int, start: int, shape: tuple[int, ...]) -> Floats:
    """The uniform variables behind `draw_noise`, which are never 0 or 1."""
    return _draws(start, shape, lambda first, out: _kernel.fill_uniform(np.uint64(key), first, out))


def _draws(start: int, shape: tuple[int, ...], fill: Callable[[int, Floats], None]) -> Floats:
    count = math.prod(shape)
    first = start * math.prod(shape[1:])
    values = np.empty(count + -count % LANES)
    for done in range(0, len(values), _DRAWS_AT_ONCE):
        checkpoint()
        fill(first + done, values[done : done + _DRAWS_AT_ONCE])
    return values[:count].reshape(shape)


def label_noise(key: int, start: int, shape: tuple[int, ...]) -> Floats:
    """Noise of shape (size, n, k) for callers that need only the maximisers.

    With two labels only the difference of the two Gumbel draws matters, and it is one logistic draw.
    """
    if shape[2] != 2:
        return draw_noise(key, start, shape)
    noise = np.zeros(shape)
    noise[..., 1] = draw_noise(key, start, shape[:2], logistic=True)
    return noise
