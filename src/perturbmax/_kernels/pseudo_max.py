"""Dual coordinate ascent for pseudo-max. A block is one variable of one example, and its duals sum to 1."""

from typing import Any, NamedTuple

import numpy as np

from perturbmax._kernels.jit import inline, kernel
from perturbmax._kernels.linear_scores import Rows, Weights, add_row, unary_score
from perturbmax._kernels.simd import pointer

_SETTLED_LEAD = 0.1  # a block whose duals all lie on a label this far ahead sits out until the next full pass


class Problem(NamedTuple):
    labels: Any  # (examples, n)
    cardinalities: Any
    first_link: Any  # of each variable
    links: Any  # (neighbour, the table's start, own stride, the neighbour's stride)
    step: float  # 1 / (examples * penalty)
    pair_step: float


@inline
def _write_gains(problem: Problem, rows: Rows, weights: Weights, example: int, variable: int, gains: Any) -> None:
    """Each label's local score, plus a margin of 1 for the wrong ones."""
    labels, pairs, width = problem.labels[example], pointer(weights.pairs), len(gains)
    count = problem.cardinalities[variable]
    for state in range(count):
        # A variable's weights sum to zero over its labels, so two labels need one product.
        binary_twin = count == 2 and state == 1
        gains[state] = -gains[0] if binary_twin else unary_score(rows, weights, example, variable * width + state)
    for link in range(problem.first_link[variable], problem.first_link[variable + 1]):
        entry = problem.links[link, 1] + labels[problem.links[link, 0]] * problem.links[link, 3]
        for state in range(count):
            gains[state] += pairs[entry + state * problem.links[link, 2]]
    gains[labels[variable]] -= 1


@inline
def _move(
    problem: Problem, rows: Rows, weights: Weights, example: int, variable: int, state: int, amount: float
) -> None:
    if state == 0 or problem.cardinalities[variable] > 2:
        add_row(rows, weights, example, variable * weights.pairs.shape[1] + state, amount * problem.step)
    labels, pairs = problem.labels[example], pointer(weights.pairs)
    for link in range(problem.first_link[variable], problem.first_link[variable + 1]):
        entry = problem.links[link, 1] + labels[problem.links[link, 0]] * problem.links[link, 3]
        pairs[entry + state * problem.links[link, 2]] += amount * problem.pair_step


@inline
def _simplex_threshold(values: Any, count: int) -> float:
    """The t for which max(values - t, 0) sums to 1 (Michelot 1986)."""
    threshold, kept = -np.inf, count + 1
    while True:
        total, above = 0.0, 0
        for state in range(count):
            if values[state] > threshold:
                total, above = total + values[state], above + 1
        if above >= kept or above == 0:
            return threshold
        threshold, kept = (total - 1) / above, above


@kernel
def ascend(
    problem: Problem, rows: Rows, weights: Weights, duals: Any, blocks: Any, gains: Any, update: bool
) -> tuple[int, float, float]:
    """Visit some blocks, and move those that may still change to the front.

    Returns their count, the summed hinge loss and the summed duality gap, each taken before a block's update.
    """
    unsettled, loss, gap = 0, 0.0, 0.0
    for place in range(len(blocks)):
        block = blocks[place]
        example, variable = divmod(np.uint32(block), np.uint32(problem.labels.shape[1]))
        count, own = problem.cardinalities[variable], duals[block]
        _write_gains(problem, rows, weights, example, variable, gains)
        best, second, expected = -np.inf, -np.inf, 0.0
        for state in range(count):
            best, second = max(best, gains[state]), max(second, min(best, gains[state]))
            expected += own[state] * gains[state]
        loss, gap = loss + best - gains[problem.labels[example, variable]], gap + best - expected
        if best > expected or best - second < _SETTLED_LEAD:
            blocks[place], blocks[unsettled] = blocks[unsettled], block
            unsettled += 1
        if update and best > expected:
            degree = problem.first_link[variable + 1] - problem.first_link[variable]
            curvature = rows.norms[example] * problem.step + degree * problem.pair_step
            for state in range(count):
                gains[state] = own[state] + (gains[state] - best) / curvature
            threshold = _simplex_threshold(gains, count)
            for state in range(count):
                fresh = max(gains[state] - threshold, 0.0)
                if fresh != own[state]:
                    _move(problem, rows, weights, example, variable, state, own[state] - fresh)
                    own[state] = fresh
    return unsettled, loss, gap


@kernel
def rebuild(problem: Problem, rows: Rows, weights: Weights, duals: Any) -> None:
    """Add the weights that some duals stand for."""
    for block in range(len(duals)):
        example, variable = divmod(block, problem.labels.shape[1])
        for state in range(problem.cardinalities[variable]):
            amount = np.float64(state == problem.labels[example, variable]) - duals[block, state]
            if amount != 0:
                _move(problem, rows, weights, example, variable, state, amount)
