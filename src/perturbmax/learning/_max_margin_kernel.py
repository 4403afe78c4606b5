"""Block-coordinate pairwise Frank-Wolfe over each example's cached planes, for max-margin training.

A plane is a point of the (local) marginal polytope: unary marginals, then pair marginals. Plane 0 is the truth.
"""

from typing import Any

import numpy as np

from perturbmax._core.compiled import convert, inline, kernel, load, multiply_add, pointer, splat, sum_lanes
from perturbmax.learning._linear_scores_kernel import WIDTH, Rows, Weights, add_row, unary_score


@inline
def _value(plane: Any, gains: Any) -> float:
    total = splat(0.0, WIDTH)
    for place in range(0, len(plane), WIDTH):
        total = multiply_add(
            convert(load(pointer(plane), place, WIDTH), np.float64), load(pointer(gains), place, WIDTH), total
        )
    return sum_lanes(total)


@inline
def _shift(
    rows: Rows,
    weights: Weights,
    example: int,
    towards: Any,
    away: Any,
    lead: float,
    most: float,
    steps: Any,
    gains: Any,
) -> float:
    """Move the best amount of dual mass from one plane to another, and return it."""
    units, pairs, curvature = len(weights.totals), pointer(weights.pairs), 0.0
    for place in range(len(towards)):
        change = np.float64(towards[place]) - away[place]
        curvature += change * change * (rows.norms[example] * steps[0] if place < units else steps[1])
    amount = min(most, lead / curvature)
    for unit in range(units):
        if towards[unit] != away[unit]:
            add_row(rows, weights, example, unit, (np.float64(away[unit]) - towards[unit]) * amount * steps[0])
    for entry in range(weights.pairs.size):
        pairs[entry] += (np.float64(away[units + entry]) - towards[units + entry]) * amount * steps[1]
        gains[units + entry] = pairs[entry]
    return amount


@kernel
def ascend(
    rows: Rows, weights: Weights, planes: Any, counts: Any, duals: Any, order: Any, steps: Any, gains: Any
) -> float:
    """One step for each example in `order`. Returns the summed gap within the caches, before each step."""
    units, gap = len(weights.totals), 0.0
    for entry in range(weights.pairs.size):
        gains[units + entry] = pointer(weights.pairs)[entry]
    for example in order:
        if counts[example] == 1:
            continue
        for unit in range(units):
            gains[unit] = unary_score(rows, weights, example, unit) - planes[example, 0, unit]
        best, worst, highest, lowest, expected = 0, 0, -np.inf, np.inf, 0.0
        for plane in range(counts[example]):
            value = _value(planes[example, plane], gains)
            expected += duals[example, plane] * value
            if value > highest:
                best, highest = plane, value
            if value < lowest and duals[example, plane] > 0:
                worst, lowest = plane, value
        gap += highest - expected
        if highest > lowest:
            towards, away = planes[example, best], planes[example, worst]
            amount = _shift(
                rows, weights, example, towards, away, highest - lowest, duals[example, worst], steps, gains
            )
            duals[example, best] += amount
            duals[example, worst] -= amount
    return gap
