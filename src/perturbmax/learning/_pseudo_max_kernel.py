"""Dual coordinate ascent for pseudo-max. A block is one variable of one example, and its duals sum to 1."""

from typing import Any, NamedTuple

import numpy as np

from perturbmax._core.compiled import Pointer, advance, inline, kernel, pointer
from perturbmax.learning._linear_scores_kernel import Rows, Weights, add_row, prefetch_row, unary_score


class Problem(NamedTuple):
    labels: Any  # (examples, n)
    cardinalities: Any
    first_link: Any  # of each variable
    links: Any  # (neighbour, the table's start, own stride, the neighbour's stride)
    step: float  # 1 / (examples * penalty)
    pair_step: float
    settled_lead: float  # a block whose duals all lie on a label this far ahead sits out until the next full pass


@inline
def _entry(problem: Problem, labels: Pointer, link: int) -> tuple[int, int]:
    """Where a link's table holds label 0 beside the neighbour's true label, and the step to the next label."""
    own = advance(pointer(problem.links), 4 * link)
    return own[1] + labels[own[0]] * own[3], own[2]


@inline
def _write_gains(problem: Problem, rows: Rows, weights: Weights, example: int, variable: int, gains: Pointer) -> None:
    """Each label's local score, less a margin of 1 for the true one."""
    labels, pairs, width = pointer(problem.labels[example]), pointer(weights.pairs), weights.pairs.shape[1]
    links = range(problem.first_link[variable], problem.first_link[variable + 1])
    if problem.cardinalities[variable] == 2:
        # A variable's weights sum to zero over its labels, so two labels need one product.
        first = unary_score(rows, weights, example, variable * width)
        second = -first
        for link in links:
            entry, step = _entry(problem, labels, link)
            first, second = first + pairs[entry], second + pairs[entry + step]
        gains[0], gains[1] = first, second
    else:
        for state in range(problem.cardinalities[variable]):
            total = unary_score(rows, weights, example, variable * width + state)
            for link in links:
                entry, step = _entry(problem, labels, link)
                total += pairs[entry + state * step]
            gains[state] = total
    gains[labels[variable]] -= 1


@inline
def _move(
    problem: Problem, rows: Rows, weights: Weights, example: int, variable: int, state: int, amount: float
) -> None:
    if state == 0 or problem.cardinalities[variable] > 2:
        add_row(rows, weights, example, variable * weights.pairs.shape[1] + state, amount * problem.step)
    labels, pairs = pointer(problem.labels[example]), pointer(weights.pairs)
    for link in range(problem.first_link[variable], problem.first_link[variable + 1]):
        entry, step = _entry(problem, labels, link)
        pairs[entry + state * step] += amount * problem.pair_step


@inline
def _simplex_threshold(values: Any, count: int) -> float:
    """The t for which max(values - t, 0) sums to 1 (Michelot 1986)."""
    if count == 2:
        return max((values[0] + values[1] - 1) / 2, max(values[0], values[1]) - 1)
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
    problem: Problem, rows: Rows, weights: Weights, duals: Any, blocks: Any, scratch: Any, update: bool
) -> tuple[int, float, float]:
    """Visit some blocks, and move those that may still change to the front.

    Returns their count, the summed hinge loss and the summed duality gap, each taken before a block's update.
    """
    unsettled, loss, gap, gains = 0, 0.0, 0.0, pointer(scratch)
    for place in range(len(blocks)):
        block = blocks[place]
        prefetch_row(rows, np.uint32(blocks[min(place + 1, len(blocks) - 1)]) // np.uint32(problem.labels.shape[1]))
        example, variable = divmod(np.uint32(block), np.uint32(problem.labels.shape[1]))
        count, own = problem.cardinalities[variable], advance(pointer(duals), block * duals.shape[1])
        _write_gains(problem, rows, weights, example, variable, gains)
        best, second, expected = -np.inf, -np.inf, 0.0
        for state in range(count):
            best, second = max(best, gains[state]), max(second, min(best, gains[state]))
            expected += own[state] * gains[state]
        loss, gap = loss + best - gains[problem.labels[example, variable]], gap + best - expected
        if best > expected or best - second < problem.settled_lead:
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
