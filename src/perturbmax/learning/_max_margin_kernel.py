"""Block-coordinate pairwise Frank-Wolfe over each example's cached planes, for max-margin training.

A plane is a point of the (local) marginal polytope: unary marginals, then pair marginals. Plane 0 is the truth.
"""

from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, Singles
from perturbmax._core.compiled import convert, inline, kernel, load, multiply_add, pointer, splat, sum_lanes
from perturbmax.learning._linear_scores import WIDTH, Rows, Steps, Weights
from perturbmax.learning._linear_scores_kernel import add_row, unary_score


class Cache(NamedTuple):
    """Each example's planes, with their dual weights."""

    planes: Singles  # (examples, room, a plane's size in whole vectors)
    counts: Integers  # (examples,): how much of the room has been used
    duals: Floats  # (examples, room)


@inline
def _value(plane: Singles, gains: Floats) -> float:
    total = splat(0.0, WIDTH)
    for place in range(0, len(plane), WIDTH):
        marginals = convert(load(pointer(plane), place, WIDTH), np.float64)
        total = multiply_add(marginals, load(pointer(gains), place, WIDTH), total)
    return sum_lanes(total)


@inline
def _curvature(towards: Singles, away: Singles, units: int, row_norm: float, steps: Steps) -> float:
    """Of the dual objective, as mass moves between two planes."""
    curvature = 0.0
    for place in range(len(towards)):
        change = np.float64(towards[place]) - away[place]
        weight = row_norm * steps.unary if place < units else steps.pair
        curvature += change * change * weight
    return curvature


@inline
def _shift(
    rows: Rows,
    weights: Weights,
    steps: Steps,
    example: int,
    towards: Singles,
    away: Singles,
    amount: float,
    gains: Floats,
) -> None:
    """Change the weights, and the pairs' gains with them, as `amount` of dual mass moves between two planes."""
    units = len(weights.totals)
    for unit in range(units):
        if towards[unit] != away[unit]:
            change = np.float64(away[unit]) - towards[unit]
            add_row(rows, weights, example, unit, change * amount * steps.unary)
    pairs = pointer(weights.pairs)
    for entry in range(weights.pairs.size):
        change = np.float64(away[units + entry]) - towards[units + entry]
        pairs[entry] += change * amount * steps.pair
        gains[units + entry] = pairs[entry]


@kernel
def ascend(rows: Rows, weights: Weights, cache: Cache, steps: Steps, order: Integers, gains: Floats) -> float:
    """One step for each example in `order`, from its worst plane in use to its best.

    Args:
        gains: room for the loss-augmented score of each entry of a plane, with zeros in the padding.

    Returns:
        The summed gap within the caches, before each step.
    """
    planes, counts, duals = cache
    units = len(weights.totals)
    for entry in range(weights.pairs.size):
        gains[units + entry] = pointer(weights.pairs)[entry]
    gap = 0.0
    for example in order:
        if counts[example] == 1:
            continue
        for unit in range(units):
            gains[unit] = unary_score(rows, weights, example, unit) - planes[example, 0, unit]

        best = 0
        worst = 0
        highest = -np.inf
        lowest = np.inf
        expected = 0.0
        for plane in range(counts[example]):
            value = _value(planes[example, plane], gains)
            expected += duals[example, plane] * value
            if value > highest:
                best = plane
                highest = value
            if value < lowest and duals[example, plane] > 0:
                worst = plane
                lowest = value
        share = rows.shares[example]
        gap += share * (highest - expected)

        if highest > lowest:
            towards = planes[example, best]
            away = planes[example, worst]
            curvature = share * _curvature(towards, away, units, rows.norms[example], steps)
            amount = min(duals[example, worst], (highest - lowest) / curvature)
            _shift(rows, weights, steps, example, towards, away, share * amount, gains)
            duals[example, best] += amount
            duals[example, worst] -= amount
    return gap
