"""The exact grid cut, sample by sample: load, sweep where conflicts remain, settle in double precision, search.

A call returns when its budget of work is spent, and the next call resumes. The stages are all inlined: on a small
grid, passing them the arrays would cost a tenth of a sample.
"""

from typing import NamedTuple

import numpy as np

from perturbmax._core import LANES, Floats, Integers
from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    advance,
    alternate,
    bits,
    clamp,
    convert,
    inline,
    interleave,
    kernel,
    load,
    load_where,
    lowest_bit,
    pointer,
    splat,
    store,
    write_logistic,
)
from perturbmax.solvers.cuts._grid_layout import (
    BANDS,
    FRONT,
    HALF,
    HURRY,
    LOADING,
    ROUND,
    SAMPLE,
    SEARCHING,
    STAGE,
    SWEEPING,
    TILE_COLUMNS,
    TILE_ROWS,
    Grid,
    Work,
)
from perturbmax.solvers.cuts._sweeps_kernel import Planes, conflicts, has_conflict, split, sweep
from perturbmax.solvers.cuts._trees import CLOCK, ROOT, SOURCE
from perturbmax.solvers.cuts._trees_kernel import Forest, activate, forest_of, search

_LARGEST_EXCESS = 1e30  # stands for infinity in the sweeps
_PIXEL_SWEEPS_PER_CALL = 4 * 10**7
_BAND_TILES = 32
_CACHED_PIXELS = 2**15
_LAST_CLOCK = 2**30


class GridArcs(NamedTuple):
    """The grid's implicit arcs. Its methods are those that `_trees_kernel` declares.

    An edge's flow is the one that the sweeps left, cut to its true capacity, until the search pushes on it:
    the swept flow then becomes NaN, and `pushed` holds the new one.
    """

    swept: Pointer
    pushed: Pointer
    rough_capacities: Pointer
    weights: Pointer
    steps: Pointer
    slots: Pointer
    origins: Pointer
    widths: Pointer
    first: int
    pitch: int
    odd_edges: int  # see `split`
    arcs: int
    weight_count: int

    def arcs_of(self, pixel: int) -> range:
        return range(self.arcs)

    def far_end(self, pixel: int, arc: int) -> int:
        return pixel + self.steps[arc]

    def reverse(self, arc: int) -> int:
        return arc ^ 1

    def room(self, pixel: int, arc: int, outwards: int) -> float:
        edge = pixel + self.slots[arc]
        if self.rough_capacities[split(edge, self.odd_edges)] == 0:
            return 0.0
        capacity = _capacity(self, pixel, arc)
        return capacity - _sign(arc, outwards) * _flow(self, edge, capacity)

    def push(self, pixel: int, arc: int, outwards: int, amount: float) -> bool:
        edge = pixel + self.slots[arc]
        sign = _sign(arc, outwards)
        capacity = _capacity(self, pixel, arc)
        flow = sign * _flow(self, edge, capacity)
        is_full = amount >= capacity - flow or flow + amount >= capacity
        self.pushed[edge] = sign * (capacity if is_full else flow + amount)
        self.swept[split(edge, self.odd_edges)] = np.nan
        return is_full


@inline
def _sign(arc: int, outwards: int) -> float:
    """+1 if flow that leaves (or, with `outwards` 0, enters) a pixel by this arc runs along the edge."""
    return np.float64(2 * ((arc & 1) ^ outwards) - 1)


@inline
def _capacity(arcs: GridArcs, pixel: int, arc: int) -> float:
    """Of an edge that exists."""
    row = np.int64(np.uint32(pixel - arcs.first) // np.uint32(arcs.pitch))
    column = pixel - arcs.first - row * arcs.pitch
    return arcs.weights[arcs.origins[arc] + row * arcs.widths[arc] + column]


@inline
def _flow(arcs: GridArcs, edge: int, capacity: float) -> float:
    swept = np.float64(arcs.swept[split(edge, arcs.odd_edges)])
    return arcs.pushed[edge] if np.isnan(swept) else max(-capacity, min(capacity, swept))


@inline
def _planes(grid: Grid, work: Work) -> Planes:
    frame = grid.frame
    return Planes(
        pointer(work.rough_excess),
        pointer(work.flows),
        pointer(grid.rough_capacities),
        len(work.rough_excess) // 2,
        len(work.flows) // 2,
        frame.pitch,
        frame.pixels,
        frame.first + frame.swept_rows * frame.pitch,
        frame.directions,
    )


@inline
def _forest(grid: Grid, work: Work) -> Forest:
    arcs = GridArcs(
        pointer(work.flows),
        pointer(work.pushed),
        pointer(grid.rough_capacities),
        pointer(grid.weights),
        pointer(grid.steps),
        pointer(grid.slots),
        pointer(grid.origins),
        pointer(grid.widths),
        grid.frame.first,
        grid.frame.pitch,
        len(work.flows) // 2,
        len(grid.steps),
        len(grid.weights),
    )
    return forest_of(arcs, work.trees)


@inline
def _add_leads(row: Pointer, pairs: Pointer, columns: int) -> None:
    whole = columns - columns % HALF
    for column in range(0, whole, HALF):
        both = load(pairs, 2 * column, LANES)
        store(row, column, load(row, column, HALF) + (alternate(both, 1) - alternate(both, 0)))
    for column in range(whole, columns):
        row[column] += pairs[2 * column + 1] - pairs[2 * column]


@inline
def _load_half(grid: Grid, planes: Planes, pixel: int, leads: Lanes) -> None:
    """Start HALF pixels of one parity from the base flow."""
    base, slots = pointer(grid.base_flows), pointer(grid.slots)
    for direction in range(planes.directions):
        own = split(pixel + slots[2 * direction], planes.odd_edges)
        outflow = load(base, own, HALF)
        store(planes.flows, own, outflow)
        inflow = load(base, split(pixel + slots[2 * direction + 1], planes.odd_edges), HALF)
        leads = leads - outflow + inflow
    store(planes.excess, split(pixel, planes.odd_pixels), leads)


@inline
def _load(grid: Grid, work: Work, offsets: Floats, key: np.uint64, sample: int) -> None:
    """Each pixel's lead, with the given offsets or, if there are none, with the key's noise for this sample."""
    planes = _planes(grid, work)
    rows, columns = grid.unary.shape[:2]
    for row in range(rows):
        start = grid.frame.first + row * planes.pitch
        leads = advance(pointer(work.trees.excess), start)
        first_draw = (sample * rows + row) * columns
        if len(offsets):
            for column in range(planes.pitch):
                leads[column] = 0.0
            _add_leads(leads, advance(pointer(offsets), 2 * first_draw), columns)
        else:
            write_logistic(key, first_draw, leads, columns)
            for column in range(columns, planes.pitch):
                leads[column] = 0.0
        _add_leads(leads, advance(pointer(grid.unary), 2 * row * columns), columns)
        for column in range(0, columns, LANES):
            rough = clamp(convert(load(leads, column, LANES), np.float32), _LARGEST_EXCESS)
            _load_half(grid, planes, start + column, alternate(rough, 0))
            _load_half(grid, planes, start + column + 1, alternate(rough, 1))


@inline
def _list_marked_tiles(grid: Grid, work: Work) -> None:
    """Move the marks into `corners`, cut into bands."""
    marks, corners = work.marks, pointer(work.corners)
    count = bands = 0
    for row in range(marks.shape[0]):
        line = advance(pointer(marks), row * marks.shape[1])
        corner = grid.frame.first + row * TILE_ROWS * grid.frame.pitch
        for column in range(marks.shape[1]):
            corners[count] = corner + column * TILE_COLUMNS
            count += line[column]  # an unmarked tile is overwritten by the next, which spares a branch
            line[column] = 0
        waiting = count - work.band_starts[bands]
        if waiting >= _BAND_TILES or (waiting and row == marks.shape[0] - 1):
            bands += 1
            work.band_starts[bands] = count
    work.progress[BANDS] = bands


@inline
def _mark_around(work: Work, row: int, column: int, reach: int) -> None:
    """Mark the tiles within `reach` pixels of the one whose corner is given."""
    rows, columns = work.marks.shape
    left = max(column - reach, 0) // TILE_COLUMNS
    right = min((column + reach - 1) // TILE_COLUMNS + 2, columns)
    top = max(row - reach, 0) // TILE_ROWS
    bottom = min((row + reach - 1) // TILE_ROWS + 2, rows)
    for line in range(top, bottom):
        for tile in range(line * columns + left, line * columns + right):
            pointer(work.marks)[tile] = 1


@inline
def _mark_conflicts(grid: Grid, work: Work, planes: Planes, band: int) -> None:
    corners = pointer(work.corners)
    for tile in range(work.band_starts[band], work.band_starts[band + 1]):
        if has_conflict(planes, corners[tile]):
            row, column = divmod(np.uint32(corners[tile] - grid.frame.first), np.uint32(planes.pitch))
            _mark_around(work, np.int64(row), np.int64(column), grid.schedule.reaches[work.progress[ROUND]])


@inline
def _sweep_round(grid: Grid, work: Work, budget: int) -> int:
    """Sweep the listed tiles, then list those in or near a conflict. Returns what is left of the budget.

    Each sweep follows one band of tiles behind the last, so the round reads main memory only once.
    """
    planes, starts, progress = _planes(grid, work), pointer(work.band_starts), work.progress
    bands = progress[BANDS]
    sweeps, rate = grid.schedule.sweeps[progress[ROUND]], grid.schedule.rates[progress[ROUND]]
    is_large = planes.pixels > _CACHED_PIXELS
    for front in range(progress[FRONT], bands + sweeps):
        if budget < 0:
            progress[FRONT] = front
            return budget
        for band in range(min(front, bands - 1), max(front - sweeps, -1), -1):
            tiles = starts[band + 1] - starts[band]
            sweep(planes, advance(pointer(work.corners), starts[band]), tiles, rate, is_large and band == front)
            budget -= tiles * TILE_ROWS * TILE_COLUMNS
        if front >= sweeps:
            _mark_conflicts(grid, work, planes, front - sweeps)
    _list_marked_tiles(grid, work)
    progress[ROUND] += 1
    progress[FRONT] = 0
    return budget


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
    place = arcs.origins[arc] + row * arcs.widths[arc] + column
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
        store(forest.parent, pixel, splat(np.int8(ROOT), LANES))


@inline
def _activate_conflicts(forest: Forest, row: int, rows: int, columns: int) -> None:
    arcs = forest.layout
    for column in range(0, columns, LANES):
        pixel = arcs.first + row * arcs.pitch + column
        own = load(forest.side, pixel, LANES) > 0
        is_border = column == 0 or column + LANES >= columns or row == rows - 1
        for arc in range(0, arcs.arcs, 2):
            step = arcs.steps[arc]
            other = load(forest.side, pixel + step, LANES) > 0
            if bits(own ^ other):
                flows, capacities = _exact_flows(arcs, row, column, arc)
                found = bits(conflicts(own, other, flows, capacities))
                if is_border:
                    found &= bits(_exists(arcs, pixel, arc))
                while found:
                    activate(forest, pixel + lowest_bit(found))
                    activate(forest, pixel + lowest_bit(found) + step)
                    found &= found - 1


@inline
def _settle(grid: Grid, work: Work) -> None:
    """Start the search from the swept flow."""
    forest = _forest(grid, work)
    rows, columns = grid.unary.shape[:2]
    for cursor in range(CLOCK):
        forest.cursors[cursor] = 0
    if forest.cursors[CLOCK] > _LAST_CLOCK:
        forest.cursors[CLOCK] = 0
        for pixel in range(grid.frame.pixels):
            forest.checked_at[pixel] = 0
    for row in range(rows + 1):  # a row's conflicts depend on the next row too
        if row < rows:
            _settle_row(forest, row, columns)
        if row:
            _activate_conflicts(forest, row - 1, rows, columns)


@inline
def _write_labels(grid: Grid, work: Work, labels: Pointer) -> None:
    rows, columns = grid.unary.shape[:2]
    for row in range(rows):
        sides = advance(pointer(work.trees.side), grid.frame.first + row * grid.frame.pitch)
        line = advance(labels, row * columns)
        for column in range(columns):
            line[column] = sides[column] == SOURCE


@kernel
def advance_samples(grid: Grid, work: Work, offsets: Floats, key: np.uint64, start: int, out: Integers) -> bool:
    """Work towards the labels of the samples from `start` on. Returns whether all of `out` is written.

    With no rows in `out`, it sweeps the first offsets and stops, which leaves a base flow in `work.flows`.
    In a hurry, it writes the labels as they stand.
    """
    progress = work.progress
    budget = _PIXEL_SWEEPS_PER_CALL
    while progress[SAMPLE] < max(len(out), 1):
        if progress[STAGE] == LOADING:
            _load(grid, work, offsets, key, start + progress[SAMPLE])
            for tile in range(work.marks.size):
                pointer(work.marks)[tile] = 1
            _list_marked_tiles(grid, work)
            progress[STAGE] = SWEEPING
            progress[ROUND] = 0
        if progress[STAGE] == SWEEPING:
            while progress[BANDS] and progress[ROUND] < len(grid.schedule.sweeps) and not progress[HURRY]:
                budget = _sweep_round(grid, work, budget)
                if budget < 0:
                    return False
            if not len(out):
                break
            _settle(grid, work)
            progress[STAGE] = SEARCHING
        if not (progress[HURRY] or search(_forest(grid, work))):
            return False
        _write_labels(grid, work, advance(pointer(out), progress[SAMPLE] * out.shape[1]))
        progress[SAMPLE] += 1
        progress[STAGE] = LOADING
    return True
