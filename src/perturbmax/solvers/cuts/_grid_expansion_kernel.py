"""One expansion move of a grid, as a binary grid: label 1 switches a pixel to the move's label, and 0 keeps its own."""

from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers
from perturbmax._core.compiled import advance, inline, kernel, pointer
from perturbmax.solvers.cuts._grid_layout import NO_EDGES, Grid

_ROUNDING = 16 * np.finfo(float).eps


class Move(NamedTuple):
    """What the moves of one solve work on."""

    unary: Floats  # (n, k)
    offsets: Floats
    table: Floats
    weights: Floats
    labels: Integers
    held: Floats  # each pixel's score for its present label


@kernel
def write_leads(move: Move, label: int, leads: Floats) -> None:
    """What each pixel's own scores gain by switching."""
    for pixel in range(len(move.labels)):
        pointer(leads)[2 * pixel + 1] = move.unary[pixel, label] + move.offsets[pixel, label] - move.held[pixel]


@inline
def _row_of_edges(grid: Grid, arc: int, row: int) -> tuple[int, int, int, int]:
    """Of those that start in this row: the first one's index and its two ends, and their number."""
    left, columns = grid.spans[arc, 0], grid.frame.columns
    if grid.origins[arc, row] == NO_EDGES:
        return 0, 0, 0, 0
    far_left = grid.spans[arc + 1, 0]
    rows_down = (grid.steps[arc] - (far_left - left)) // grid.frame.pitch
    far_end = (row + rows_down) * columns + far_left
    return grid.origins[arc, row] + left, row * columns + left, far_end, grid.spans[arc, 1] - left


@kernel
def write_edges(
    grid: Grid, move: Move, label: int, leads: Floats, capacities: Floats, first_row: int, last_row: int
) -> None:
    """Write each edge's 2x2 table as a reward for agreeing, and add the rest to its ends' leads."""
    table, labels, count = pointer(move.table), pointer(move.labels), len(move.table)
    lead, both = advance(pointer(leads), 1), table[label * count + label]
    for row in range(first_row, last_row):
        for arc in range(0, len(grid.steps), 2):
            edge, earlier, later, edges = _row_of_edges(grid, arc, row)
            for column in range(edges):
                own, other = labels[earlier + column], labels[later + column]
                neither = table[own * count + other]
                first, second = table[label * count + other], table[own * count + label]
                half = pointer(move.weights)[edge + column] / 2
                pointer(capacities)[edge + column] = max(half * ((neither - second) + (both - first)), 0.0)
                lead[2 * (earlier + column)] += half * ((first - second) + (both - neither))
                lead[2 * (later + column)] += half * ((second - first) + (both - neither))


@kernel
def switch_if_better(grid: Grid, move: Move, label: int, switches: Integers) -> bool:
    """Make the move if it gains more than rounding could, so that ties cannot go round for ever."""
    table, labels, count, is_switched = pointer(move.table), pointer(move.labels), len(move.table), pointer(switches)
    gain = size = 0.0
    changes = 0
    for pixel in range(len(move.labels)):
        if is_switched[pixel] and labels[pixel] != label:
            new = move.unary[pixel, label] + move.offsets[pixel, label]
            gain += new - move.held[pixel]
            size += abs(new) + abs(move.held[pixel])
            changes += 1
    if not changes:
        return False
    for row in range(grid.frame.rows):
        for arc in range(0, len(grid.steps), 2):
            edge, earlier, later, edges = _row_of_edges(grid, arc, row)
            for column in range(edges):
                if is_switched[earlier + column] | is_switched[later + column]:
                    own, other = labels[earlier + column], labels[later + column]
                    new_own = label if is_switched[earlier + column] else own
                    new_other = label if is_switched[later + column] else other
                    step = table[new_own * count + new_other] - table[own * count + other]
                    gain += pointer(move.weights)[edge + column] * step
                    size += abs(pointer(move.weights)[edge + column] * step)
    if not gain > _ROUNDING * size:
        return False
    for pixel in range(len(move.labels)):
        if is_switched[pixel]:
            labels[pixel] = label
            move.held[pixel] = move.unary[pixel, label] + move.offsets[pixel, label]
    return True
