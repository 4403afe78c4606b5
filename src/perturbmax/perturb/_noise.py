"""Noise as arrays. A key names an endless stream, so a sample depends only on the key and its own number."""

import math

import numpy as np

from perturbmax.model._checks import Floats, RandomSource, as_count, new_key


def draw(key: int, start: int, shape: tuple[int, ...], *, logistic: bool = False) -> Floats:
    """Rows `start` onwards of the key's stream, cut into rows of shape `shape[1:]`."""
    from perturbmax._kernels.noise import LANES, fill

    count = math.prod(shape)
    values = np.empty(count + -count % LANES)
    fill(np.uint64(key), start * math.prod(shape[1:]), logistic, values)
    return values[:count].reshape(shape)


def label_noise(key: int, start: int, shape: tuple[int, int, int]) -> Floats:
    """Noise of shape (size, n, k) for callers that need only the maximisers.

    With two labels only the difference of the two Gumbel draws matters, and it is one logistic draw.
    """
    if shape[2] != 2:
        return draw(key, start, shape)
    noise = np.zeros(shape)
    noise[..., 1] = draw(key, start, shape[:2], logistic=True)
    return noise


def gumbel_noise(shape: int | tuple[int, ...], *, rng: RandomSource = None) -> Floats:
    """Independent Gumbel variables with mean zero and variance pi^2 / 6."""
    sides = tuple(as_count(side, "each side of shape", least=0) for side in np.atleast_1d(shape).tolist())
    return draw(new_key(rng), 0, sides)
