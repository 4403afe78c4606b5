"""The parts of a two-label grid model of a photograph, and its cuts. Label 1 is the object."""

import math
from typing import TypeAlias

import numpy as np

from perturbmax._core import Bools, Bytes, Singles
from perturbmax.model import EDGE_ENDS, GridModel
from perturbmax.perturb import PerturbMax
from perturbmax.segmentation._images import Reals
from perturbmax.solvers import prepare_solver

ByDirection: TypeAlias = dict[str, Singles]  # a value for each edge, under the names of `grid_model`'s arguments

STRAIGHT = ("horizontal", "vertical")
DIAGONAL = ("diagonal", "antidiagonal")

_NO_MEMORY_LIMIT = math.inf  # photographs have a limit on their pixels instead
_LEAST_WEIGHT = 0.02  # of the smoothness, across the sharpest edge
_DIAGONAL_WEIGHT = 0.7  # about 1 / its length


def squared_steps(features: Bytes | Reals, directions: tuple[str, ...]) -> ByDirection:
    """For each edge, the squared distance between its two pixels' features, which have shape (H, W, channels)."""
    steps = {}
    for direction in directions:
        first, second = (features[end] for end in EDGE_ENDS[direction])
        total = np.zeros(first.shape[:2], np.float32)
        for channel in range(features.shape[2]):  # one at a time, to spare a large photograph's memory
            total += np.square(np.subtract(first[..., channel], second[..., channel], dtype=np.float32))
        steps[direction] = total
    return steps


def contrast_weights(steps: ByDirection, smoothness: float, contrast: float) -> ByDirection:
    """Edge weights of about `smoothness` that fall, at the rate `contrast`, where a step is above the mean."""
    total = sum(float(step.sum()) for step in steps.values())
    count = sum(step.size for step in steps.values())
    mean = total / max(1, count)
    decay = np.float32(-contrast / (2 * mean) if mean else 0)
    weights = {}
    for direction, step in steps.items():
        strength = smoothness * _DIAGONAL_WEIGHT if direction in DIAGONAL else smoothness
        weights[direction] = (_LEAST_WEIGHT + np.exp(step * decay)) * np.float32(strength)
    return weights


def constrained(lead: Reals, foreground: Bools, background: Bools) -> Singles:
    """Unary scores of shape (H, W, 2), in which the object leads by `lead` and each stroke forbids the other label."""
    unary = np.zeros((*lead.shape, 2), np.float32)
    unary[..., 1] = lead
    unary[foreground, 0] = -np.inf
    unary[background, 1] = -np.inf
    return unary


def best_mask(model: GridModel) -> Bools:
    """The MAP labels. `maximize` would also score them, which takes as long as the cut."""
    solver = prepare_solver(model, "grid-cut", solves=1, memory_limit=_NO_MEMORY_LIMIT)
    no_offsets = np.zeros((1, *solver.offsets_shape))
    return solver.solve(no_offsets).labels.reshape(model.shape).astype(bool)


def sampler_for(model: GridModel) -> PerturbMax:
    """Prepared for many cuts."""
    solver = prepare_solver(model, "grid-cut", memory_limit=_NO_MEMORY_LIMIT)
    return PerturbMax(model, solver, memory_limit=_NO_MEMORY_LIMIT)
