"""The exact side of the grid cut: its arcs in double precision, and the search's start from the swept flow."""

from typing import NamedTuple

import numpy as np

from perturbmax._core import LANES
from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    bits,
    clamp,
    convert,
    inline,
    interleave,
    load,
    load_where,
    lowest_bit,
    pointer,
    splat,
    store,
)
from perturbmax.solvers.cuts._grid_layout import HALF, Grid, Work
from perturbmax.solvers.cuts._sweeps_kernel import conflicts, split
from perturbmax.solvers.cuts._trees import CLOCK
from perturbmax.solvers.cuts._trees_kernel import Forest, activate, forest_of

_LAST_CLOCK = 2**30


class GridArcs(NamedTuple):
    """The grid's implicit arcs. Its methods are those that `_trees_kernel` declares.

    An edge's flow is the one that the sweeps left, cut to its true capacity. Its room each way is written out only
    when the search first opens one of its ends, so a search that stays local touches little memory.
    """

    rooms: Pointer
    is_open: Pointer
    steps: Pointer
    arcs: int
    swept: Pointer
    rough_capacities: Pointer
    weights: Pointer
    slots: Pointer
    origins: Pointer
    rows: int
    first: int
    pitch: int
    odd_edges: int  # see `split`
    weight_count: int

    def arcs_of(self, pixel: int) -> range:
        if not self.is_open[pixel]:
            _open(self, pixel)
        return range(self.arcs)

    def far_end(self, pixel: int, arc: int) -> int:
        return pixel + self.steps[arc]

    def reverse(self, arc: int) -> int:
        return arc ^ 1

    def room(self, pixel: int, arc: int, outwards: int) -> float:
        return self.rooms[_place(self, pixel, arc, outwards)]

    def push(self, pixel: int, arc: int, outwards: int, amount: float) -> bool:
        along = _place(self, pixel, arc, outwards)
        self.rooms[along ^ 1] += amount
        self.rooms[along] -= amount
        return self.rooms[along] == 0


@inline
def _place(arcs: GridArcs, pixel: int, arc: int, outwards: int) -> int:
    """In `rooms`. An edge's two ways lie side by side, at its earlier end."""
    earlier = pixel + (arc & 1) * arcs.steps[arc]
    return earlier * arcs.arcs + (arc ^ outwards ^ 1)


@inline
def _open(arcs: GridArcs, pixel: int) -> None:
    row = np.int64(np.uint32(pixel - arcs.first) // np.uint32(arcs.pitch))
    column = pixel - arcs.first - row * arcs.pitch
    for arc in range(arcs.arcs):
        edge = split(pixel + arcs.slots[arc], arcs.odd_edges)
        if not arcs.is_open[pixel + arcs.steps[arc]]:
            exists = arcs.rough_capacities[edge] != 0
            capacity = arcs.weights[arcs.origins[arc * arcs.rows + row] + column] if exists else 0.0
            flow = max(-capacity, min(capacity, np.float64(arcs.swept[edge])))
            forwards = _place(arcs, pixel, arc, 1) & ~1
            arcs.rooms[forwards] = capacity - flow
            arcs.rooms[forwards + 1] = capacity + flow
    arcs.is_open[pixel] = 1


@inline
def grid_forest(grid: Grid, work: Work) -> Forest:
    arcs = GridArcs(
        pointer(work.rooms),
        pointer(work.is_open),
        pointer(grid.steps),
        len(grid.steps),
        pointer(work.flows),
        pointer(grid.rough_capacities),
        pointer(grid.weights),
        pointer(grid.slots),
        pointer(grid.origins),
        grid.frame.rows,
        grid.frame.first,
        grid.frame.pitch,
        len(work.flows) // 2,
        len(grid.weights),
    )
    return forest_of(arcs, work.trees)


@inline
def _by_column(values: Pointer, edge: int, odd_edges: int) -> Lanes:
    """LANES consecutive edges of an array that is split by parity."""
    even, odd = split(edge, odd_edges), split(edge + 1, odd_edges)
    return interleave(load(values, even, HALF), load(values, odd, HALF))


@inline
def _exists(arcs: GridArcs, pixel: int, arc: int) -> Lanes:
    """Which of LANES consecutive pixels have this arc."""
    return _by_column(arcs.rough_capacities, pixel + arcs.slots[arc], arcs.odd_edges) > 0


@inline
def _exact_flows(arcs: GridArcs, row: int, column: int, arc: int) -> tuple[Lanes, Lanes]:
    """The flows and true capacities of one arc of LANES pixels. A missing arc has no flow, and any capacity."""
    pixel = arcs.first + row * arcs.pitch + column
    place = arcs.origins[arc * arcs.rows + row] + column
    if 0 <= place <= arcs.weight_count - LANES:
        capacities = load(arcs.weights, place, LANES)
    else:
        capacities = load_where(arcs.weights, place, _exists(arcs, pixel, arc))
    swept = _by_column(arcs.swept, pixel + arcs.slots[arc], arcs.odd_edges)
    return clamp(convert(swept, np.float64), capacities), capacities


@inline
def _settle_row(forest: Forest, row: int, columns: int) -> None:
    """Recompute the excess from the exact leads, so that no rounding of the sweeps reaches the answer."""
    arcs = forest.layout
    for column in range(0, columns, LANES):
        pixel = arcs.first + row * arcs.pitch + column
        excess = load(forest.excess, pixel, LANES)
        for arc in range(0, arcs.arcs, 2):
            outflow, _ = _exact_flows(arcs, row, column, arc)
            inflow, _ = _exact_flows(arcs, row, column, arc + 1)
            excess = excess + (inflow - outflow)
        store(forest.excess, pixel, excess)
        store(forest.side, pixel, convert(excess > 0, np.uint8))
        store(forest.parent, pixel, splat(forest.parent[0], LANES))  # a margin's pixel is always a root
        store(arcs.is_open, pixel, splat(np.uint8(0), LANES))


@inline
def _activate_conflicts(forest: Forest, row: int, columns: int) -> None:
    arcs = forest.layout
    for column in range(0, columns, LANES):
        pixel = arcs.first + row * arcs.pitch + column
        own = load(forest.side, pixel, LANES) > 0
        for arc in range(0, arcs.arcs, 2):
            step = arcs.steps[arc]
            other = load(forest.side, pixel + step, LANES) > 0
            if bits(own ^ other):
                flows, capacities = _exact_flows(arcs, row, column, arc)
                found = bits(conflicts(own, other, flows, capacities))
                if found:
                    found &= bits(_exists(arcs, pixel, arc))
                while found:
                    activate(forest, pixel + lowest_bit(found))
                    activate(forest, pixel + lowest_bit(found) + step)
                    found &= found - 1


@inline
def settle(grid: Grid, work: Work) -> None:
    """Start the search from the swept flow."""
    forest = grid_forest(grid, work)
    rows, columns = grid.frame.rows, grid.frame.columns
    for cursor in range(CLOCK):
        forest.cursors[cursor] = 0
    if forest.cursors[CLOCK] > _LAST_CLOCK:
        forest.cursors[CLOCK] = 0
        for pixel in range(grid.frame.pixels):
            forest.checked_at[pixel] = 0
    forest.cursors[CLOCK] += 1  # so that no pixel counts as gathered
    for row in range(rows + grid.frame.reach):  # a row's conflicts depend on the rows that its edges lead to
        if row < rows:
            _settle_row(forest, row, columns)
        if row >= grid.frame.reach:
            _activate_conflicts(forest, row - grid.frame.reach, columns)
