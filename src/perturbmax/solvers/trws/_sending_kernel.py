"""One message across one edge, in either precision. The lanes of a vector are labels."""

from typing import NamedTuple

from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    advance,
    bits,
    inline,
    load,
    lowest_bit,
    max_lanes,
    maximum,
    multiply_add,
    pointer,
    store,
    window,
)
from perturbmax.solvers.trws._tables import FORBIDDEN, WIDTH, Tables


class Edges(NamedTuple):
    """`Tables` as pointers."""

    rows: Pointer
    rivals: Pointer
    diagonals: Pointer
    radius: int
    floor: float
    labels: int
    width: int


@inline
def edges_of(tables: Tables) -> Edges:
    rows, rivals, diagonals = pointer(tables.rows), pointer(tables.rivals), pointer(tables.diagonals)
    width = WIDTH * len(tables.fixed_vectors) or tables.width
    return Edges(rows, rivals, diagonals, tables.radius, tables.floor, tables.labels, width)


@inline
def scratch_row(edges: Edges, scratch: Pointer, number: int) -> Pointer:
    """Room for a score for each label, with -inf on both sides."""
    return advance(scratch, number * (edges.width + 2 * WIDTH) + WIDTH)


@inline
def _row_start(edges: Edges, weight: float, way: int, label: int) -> int:
    return ((2 * (weight < 0) + way) * edges.labels + label) * edges.width


@inline
def edge_scores(edges: Edges, weight: float, way: int, label: int, first: int) -> Lanes:
    """Where the sender has this label, and the receiver each of those from `first` on."""
    return maximum(load(edges.rows, _row_start(edges, weight, way, label) + first, WIDTH) * abs(weight), FORBIDDEN)


@inline
def edge_score(edges: Edges, weight: float, way: int, label: int, other: int) -> float:
    return max(edges.rows[_row_start(edges, weight, way, label) + other] * abs(weight), FORBIDDEN)


@inline
def highest(edges: Edges, scores: Pointer) -> float:
    top = load(scores, 0, WIDTH)
    for first in range(WIDTH, edges.width, WIDTH):
        top = maximum(top, load(scores, first, WIDTH))
    return max_lanes(top)


@inline
def best_label(edges: Edges, scores: Pointer, top: float) -> int:
    """The first that has the highest score, which is `top`."""
    for first in range(0, edges.width, WIDTH):
        found = bits(load(scores, first, WIDTH) < top) ^ (2**WIDTH - 1)
        if found:
            return first + lowest_bit(found)
    return 0


@inline
def _through(diagonals: Pointer, gap: int, weight: float, below: Lanes, above: Lanes) -> Lanes:
    """The better of the sender's two labels at one distance. Their diagonals lie `gap` either side of the middle."""
    from_below = multiply_add(load(diagonals, -gap, WIDTH), weight, below)
    return maximum(from_below, multiply_add(load(diagonals, gap, WIDTH), weight, above))


@inline
def _send_by_band(edges: Edges, scores: Pointer, top: float, weight: float, way: int, message: Pointer) -> None:
    """The scores are shifted in registers, since a load that straddles two fresh stores would stall."""
    radius, width = edges.radius, edges.width
    floor = max(weight * edges.floor, FORBIDDEN)
    lower, own = load(scores, -WIDTH, WIDTH), load(scores, 0, WIDTH)
    for first in range(0, width, WIDTH):
        diagonals = advance(edges.diagonals, (way * (2 * radius + 1) + radius) * width + first)
        upper = load(scores, first + WIDTH, WIDTH)
        best = multiply_add(load(diagonals, 0, WIDTH), weight, own)
        if radius >= 1:
            best = maximum(best, _through(diagonals, width, weight, window(lower, own, -1), window(own, upper, 1)))
        if radius >= 2:
            best = maximum(best, _through(diagonals, 2 * width, weight, window(lower, own, -2), window(own, upper, 2)))
        if radius >= 3:
            best = maximum(best, _through(diagonals, 3 * width, weight, window(lower, own, -3), window(own, upper, 3)))
        if radius >= 4:
            best = maximum(best, _through(diagonals, 4 * width, weight, window(lower, own, -4), window(own, upper, 4)))
        store(message, first, maximum(best - top, floor))
        lower, own = own, upper


@inline
def _send_by_rows(edges: Edges, scores: Pointer, top: float, weight: float, way: int, message: Pointer) -> None:
    """Only the labels that could add something to the best one's row are tried. Those are mostly few."""
    leader = best_label(edges, scores, top)
    for first in range(0, edges.width, WIDTH):
        store(message, first, edge_scores(edges, weight, way, leader, first))
    rivals = advance(edges.rivals, _row_start(edges, weight, way, leader))
    for group in range(0, edges.width, WIDTH):
        needed = maximum(load(rivals, group, WIDTH) * abs(weight), FORBIDDEN)
        found = bits(load(scores, group, WIDTH) - top > needed)
        while found:
            label = group + lowest_bit(found)
            found &= found - 1
            row, behind = advance(edges.rows, _row_start(edges, weight, way, label)), scores[label] - top
            for first in range(0, edges.width, WIDTH):
                through = multiply_add(load(row, first, WIDTH), abs(weight), behind)
                store(message, first, maximum(load(message, first, WIDTH), through))


@inline
def send(edges: Edges, scores: Pointer, top: float, weight: float, way: int, message: Pointer) -> None:
    """For each label of the receiver, write the best of the sender's scores plus the edge's, less `top`.

    `scores` is a `scratch_row`, and `top` is its highest.
    """
    if edges.radius >= 0 and weight > 0:
        _send_by_band(edges, scores, top, weight, way, message)
    else:
        _send_by_rows(edges, scores, top, weight, way, message)
