"""The loops behind `_core._counts`."""

from perturbmax._core._arrays import Floats, Integers
from perturbmax._core.compiled._jit import kernel


@kernel
def count_labels(labels: Integers, counts: Floats) -> None:
    for sample in range(labels.shape[0]):
        for variable in range(labels.shape[1]):
            counts[variable, labels[sample, variable]] += 1


@kernel
def count_pairs(labels: Integers, pairs: Integers, counts: Floats) -> None:
    for sample in range(labels.shape[0]):
        for pair in range(len(pairs)):
            first = labels[sample, pairs[pair, 0]]
            second = labels[sample, pairs[pair, 1]]
            counts[pair, first, second] += 1
