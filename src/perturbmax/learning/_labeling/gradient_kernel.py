"""The two halves of a stochastic gradient step, for tied weights."""

from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers
from perturbmax._core.compiled import kernel, pointer
from perturbmax.learning._labeling.batch import Rows
from perturbmax.learning._labeling.lanes_kernel import row_of

_NORMAL = 1e-100  # keeps the means of an unused feature from fading into denormal numbers, which are slow


class Step(NamedTuple):
    """Adam's settings at one step."""

    rate: float
    penalty: float
    momentum: float  # how much of the mean gradient is kept
    memory: float  # the same for the mean square


@kernel
def add_differences(rows: Rows, shares: Floats, rivals: Integers, truths: Integers, gradient: Floats) -> None:
    """Add each row, times its share, to its rival's column of the gradient, and take it from its true one's."""
    entries = pointer(gradient)
    stride = gradient.shape[1]
    for row in range(len(shares)):
        if rivals[row] != truths[row]:
            values, columns, count = row_of(rows, row)
            for place in range(count):
                amount = shares[row] * values[place]
                entries[columns[place] * stride + rivals[row]] += amount
                entries[columns[place] * stride + truths[row]] -= amount


@kernel
def descend(step: Step, weights: Floats, gradient: Floats, mean: Floats, mean_square: Floats) -> None:
    """Adam's update, with the penalty applied exactly. All four arrays are flat. The gradient is set to zero."""
    for place in range(len(weights)):
        slope = gradient[place] + _NORMAL
        gradient[place] = 0.0
        mean[place] = step.momentum * mean[place] + (1 - step.momentum) * slope
        mean_square[place] = step.memory * mean_square[place] + (1 - step.memory) * slope * slope
        stiffness = np.sqrt(mean_square[place]) / step.rate
        weights[place] = (stiffness * weights[place] - mean[place]) / (stiffness + step.penalty)
