"""The noise itself, for experiments of one's own."""

import numpy as np

from perturbmax._core import Floats, RandomSource, as_count, draw_noise, new_key


def gumbel_noise(shape: int | tuple[int, ...], *, rng: RandomSource = None) -> Floats:
    """Independent Gumbel variables with mean zero and variance pi^2 / 6.

    Args:
        shape: of the array.
        rng: a seed or a `numpy.random.Generator`.
    """
    sides = tuple(as_count(side, "each side of shape", least=0) for side in np.atleast_1d(shape).tolist())
    return draw_noise(new_key(rng), 0, sides)
