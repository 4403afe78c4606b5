"""Pseudo-max's dual ascent among many binary variables with many edges: a block's edges take one vector product."""

from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, Singles
from perturbmax._core.compiled import convert, inline, kernel, load, multiply_add, pointer, splat, store, sum_lanes
from perturbmax.learning._linear_scores import WIDTH, Rows, Weights
from perturbmax.learning._linear_scores_kernel import add_row, unary_score
from perturbmax.learning._pseudo_max_kernel import Problem


class Spins(NamedTuple):
    """Label 0 has the sign +1 and label 1 the sign -1. A row over the variables is padded to whole vectors.

    For signs s and t, the table of an edge (i, j) holds fields[i] s + fields[j] t + couplings[i, j] s t.
    """

    signs: Singles  # (examples, variables): of the true labels
    adjacency: Floats  # (variables, variables): 1 for an edge
    degrees: Floats
    fields: Floats
    couplings: Floats  # (variables, variables), symmetric


@inline
def _pull(spins: Spins, example: int, variable: int) -> float:
    """What the true neighbours add to label 0, and take from label 1."""
    signs = pointer(spins.signs[example])
    couplings = pointer(spins.couplings[variable])
    total = splat(0.0, WIDTH)
    for place in range(0, spins.signs.shape[1], WIDTH):
        total = multiply_add(convert(load(signs, place, WIDTH), np.float64), load(couplings, place, WIDTH), total)
    return sum_lanes(total) + spins.degrees[variable] * spins.fields[variable]


@inline
def _couple(spins: Spins, example: int, variable: int, amount: float) -> None:
    """Only the variable's own row of couplings changes. `_mirror` copies it to its column."""
    signs = pointer(spins.signs[example])
    adjacency = pointer(spins.adjacency[variable])
    couplings = pointer(spins.couplings[variable])
    for place in range(0, spins.signs.shape[1], WIDTH):
        neighbours = convert(load(signs, place, WIDTH), np.float64) * load(adjacency, place, WIDTH)
        store(couplings, place, multiply_add(neighbours, amount, load(couplings, place, WIDTH)))
    spins.fields[variable] += amount


@inline
def _mirror(spins: Spins, variable: int) -> None:
    for other in range(len(spins.fields)):
        spins.couplings[other, variable] = spins.couplings[variable, other]


@kernel
def ascend(
    problem: Problem, spins: Spins, rows: Rows, weights: Weights, duals: Floats, blocks: Integers, update: bool
) -> tuple[int, float]:
    """As in `_pseudo_max_kernel`. It is quick if each variable's blocks come together."""
    steps = problem.steps
    variables = np.uint32(len(spins.fields))
    unsettled = 0
    gap = 0.0
    last_variable = np.uint32(0)
    for place in range(len(blocks)):
        block = blocks[place]
        example, variable = divmod(np.uint32(block), variables)
        if problem.cardinalities[variable] == 1:
            continue
        if update and variable != last_variable:
            _mirror(spins, last_variable)
            last_variable = variable
        score = unary_score(rows, weights, example, 2 * variable) + _pull(spins, example, variable)
        lead = 2 * score - spins.signs[example, variable]  # of label 0, after the true label has lost its margin
        on_first = duals[block, 0]
        shortfall = max(lead, 0.0) - on_first * lead
        share = rows.shares[example]
        gap += share * shortfall

        if shortfall > 0 or abs(lead) < problem.settled_lead:
            blocks[place] = blocks[unsettled]
            blocks[unsettled] = block
            unsettled += 1
        if update and shortfall > 0:
            curvature = share * (rows.norms[example] * steps.unary + spins.degrees[variable] * steps.pair)
            fresh = min(max(on_first + lead / (2 * curvature), 0.0), 1.0)
            amount = share * (on_first - fresh)
            add_row(rows, weights, example, 2 * variable, amount * steps.unary)
            _couple(spins, example, variable, amount * steps.pair / 2)
            duals[block, 0] = fresh
            duals[block, 1] = 1 - fresh
    _mirror(spins, last_variable)
    return unsettled, gap
