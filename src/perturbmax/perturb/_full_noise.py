"""The Gumbel-max trick itself: one draw for every joint state. Exact, and exponential in the model's size."""

import math
from collections.abc import Iterator

import numpy as np

from perturbmax._core import (
    Floats,
    InfeasibleError,
    Integers,
    Limits,
    TooLargeError,
    draw_noise,
    label_dtype,
    run_batches,
)
from perturbmax.model._model import Model
from perturbmax.model._reduction import reduce_model

MOST_STATES = 2**25
_VALUES_AT_ONCE = 2**18


def full_maxima(model: Model, size: int, key: int, threads: int, limits: Limits) -> Iterator[tuple[Integers, Floats]]:
    """Batches of maximisers, which follow the Gibbs distribution, and of maxima, whose mean is ln Z."""
    reduced = reduce_model(model)
    if np.log2(reduced.cardinalities).sum() > math.log2(MOST_STATES):
        raise TooLargeError(
            'full Gumbel noise takes at most 2^25 joint states; the method "exact" needs only small width'
        )
    strides = np.cumprod([1, *reduced.cardinalities[:0:-1]])[::-1]
    count = int(reduced.cardinalities.prod())
    limits.check_memory(8 * count * (1 + 2 * threads), "full Gumbel noise")

    def states_of(indices: Integers) -> Integers:
        return indices[:, None] // strides % reduced.cardinalities

    step = max(1, _VALUES_AT_ONCE // len(strides))
    scores = np.concatenate(
        [reduced.score(states_of(np.arange(at, min(at + step, count)))) for at in range(0, count, step)]
    )
    if scores.max() == -np.inf:
        raise InfeasibleError

    def work(start: int, stop: int) -> tuple[Integers, Floats]:
        limits.check_time("full Gumbel noise")
        perturbed = draw_noise(key, start, (stop - start, count))
        perturbed += scores
        labels = reduced.to_labels(states_of(perturbed.argmax(axis=1)))
        return labels.astype(label_dtype(model.max_cardinality)), perturbed.max(axis=1)

    return run_batches(work, size, max(1, _VALUES_AT_ONCE // count), threads, "sampling")
