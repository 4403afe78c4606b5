"""The exact grid cut, sample by sample: load, sweep where conflicts remain, settle in double precision, gather, search.

A call returns when its budget of work is spent, and the next call resumes. The stages are all inlined: on a small
grid, passing them the arrays would cost a tenth of a sample.
"""

import numpy as np

from perturbmax._core import LANES, Floats, Integers
from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    advance,
    alternate,
    clamp,
    convert,
    inline,
    kernel,
    load,
    pointer,
    select,
    store,
    write_logistic,
)
from perturbmax.solvers.cuts._gathering_kernel import gather, is_gathered
from perturbmax.solvers.cuts._grid_arcs_kernel import grid_forest, settle
from perturbmax.solvers.cuts._grid_layout import (
    BANDS,
    FRONT,
    GATHERING,
    HALF,
    HURRY,
    LOADING,
    NO_EDGES,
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
from perturbmax.solvers.cuts._sweeps_kernel import Planes, count_crumbs, has_conflict, split, sweep
from perturbmax.solvers.cuts._trees import CLOCK, SOURCE
from perturbmax.solvers.cuts._trees_kernel import search

_LARGEST_EXCESS = 1e30  # stands for infinity in the sweeps
_PIXEL_SWEEPS_PER_CALL = 4 * 10**7
_BAND_TILES = 32
_CACHED_PIXELS = 2**15
_REACH_OF_A_LAYER = 8
_ROUGH_RANGE = (1e-30, 1e30)  # keeps single precision clear of denormals and of overflow
_CRUMB = 0.025  # of a typical capacity: with less excess than this, the search needs many paths to fill an edge
_GATHERING_WORK = 100  # for one pixel, in sweeps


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
        frame.block_directions,
        pointer(grid.steps),
    )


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
    rows, columns = grid.frame.rows, grid.frame.columns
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
    """Mark the tiles in and near those conflicts of a band that are worth another round."""
    corners, now = pointer(work.corners), work.progress[ROUND]
    reach = grid.schedule.reaches[now]
    least_crumbs = grid.schedule.crumbs[now] * (1 + 2 * len(grid.layers))  # each marked layer adds to a round's cost
    for tile in range(work.band_starts[band], work.band_starts[band + 1]):
        if not has_conflict(planes, corners[tile]):
            continue
        if least_crumbs and count_crumbs(planes, corners[tile], _CRUMB * grid.typical_capacity) < least_crumbs:
            continue
        row = np.int64(np.uint32(corners[tile] - grid.frame.first) // np.uint32(planes.pitch))
        column = corners[tile] - grid.frame.first - row * planes.pitch
        _mark_around(work, row, column, reach)
        for layer in grid.layers:
            for distance in range(1, reach // _REACH_OF_A_LAYER + 1):
                _mark_around(work, row - distance * layer, column, reach)
                _mark_around(work, row + distance * layer, column, reach)


@inline
def sweep_rounds(grid: Grid, work: Work, budget: int) -> int:
    """Sweep the listed tiles, and list those in or near a conflict, round after round. Returns the budget that is left.

    Each sweep follows one band of tiles behind the last, so a round reads main memory only once.
    """
    planes, starts, progress = _planes(grid, work), pointer(work.band_starts), work.progress
    is_large = planes.pixels > _CACHED_PIXELS
    while progress[BANDS] and progress[ROUND] < len(grid.schedule.sweeps) and not progress[HURRY]:
        bands = progress[BANDS]
        sweeps, rate = grid.schedule.sweeps[progress[ROUND]], grid.schedule.rates[progress[ROUND]]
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
def begin_sample(grid: Grid, work: Work, offsets: Floats, key: np.uint64, sample: int) -> None:
    """Load it, and list every tile for the first round."""
    _load(grid, work, offsets, key, sample)
    for tile in range(work.marks.size):
        pointer(work.marks)[tile] = 1
    _list_marked_tiles(grid, work)
    work.progress[ROUND] = 0


@inline
def gather_tiles(grid: Grid, work: Work, budget: int) -> int:
    """Gather the excess around the tiles that are still listed. Returns what is left of the budget."""
    forest, frame, progress = grid_forest(grid, work), grid.frame, work.progress
    for tile in range(progress[FRONT], work.band_starts[progress[BANDS]]):
        if budget < 0:
            progress[FRONT] = tile
            return budget
        corner = int(work.corners[tile])
        row, column = divmod(corner - frame.first, frame.pitch)
        for line in range(min(TILE_ROWS, frame.rows - row)):
            start = corner + line * frame.pitch
            for pixel in range(start, start + min(TILE_COLUMNS, frame.columns - column)):
                if not is_gathered(forest, pixel):
                    budget -= _GATHERING_WORK * gather(forest, pixel, grid.typical_capacity)
    progress[FRONT] = 0
    forest.cursors[CLOCK] += 1  # so that the search takes no gathered pixel's depth for known
    return max(budget, 0)


@inline
def _write_labels(grid: Grid, work: Work, labels: Pointer) -> None:
    rows, columns = grid.frame.rows, grid.frame.columns
    for row in range(rows):
        sides = advance(pointer(work.trees.side), grid.frame.first + row * grid.frame.pitch)
        line = advance(labels, row * columns)
        for column in range(columns):
            line[column] = sides[column] == SOURCE


@kernel
def write_rough_capacities(grid: Grid, first_row: int, last_row: int) -> None:
    """For the edges that start in some rows. None is below its true capacity, so an edge that sweeps fill is full."""
    rough, odd_edges = pointer(grid.rough_capacities), len(grid.rough_capacities) // 2
    for arc in range(0, len(grid.steps), 2):
        left, right = grid.spans[arc, 0], grid.spans[arc, 1]
        for row in range(first_row, last_row):
            if grid.origins[arc, row] == NO_EDGES:
                continue
            weights = advance(pointer(grid.weights), grid.origins[arc, row] + left)
            first = grid.frame.first + row * grid.frame.pitch + grid.slots[arc] + left
            whole = (right - left) // LANES * LANES
            for column in range(0, whole, LANES):
                above = _rounded_up(load(weights, column, LANES))
                store(rough, split(first + column, odd_edges), alternate(above, 0))
                store(rough, split(first + column + 1, odd_edges), alternate(above, 1))
            for column in range(whole, right - left):
                store(rough, split(first + column, odd_edges), _rounded_up(load(weights, column, 1)))


@inline
def _rounded_up(weights: Lanes) -> Lanes:
    above = clamp(weights * (1 + 2.0**-23), _ROUGH_RANGE[1])
    return convert(select(weights > 0, select(above > _ROUGH_RANGE[0], above, _ROUGH_RANGE[0]), 0.0), np.float32)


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
            begin_sample(grid, work, offsets, key, start + progress[SAMPLE])
            progress[STAGE] = SWEEPING
        if progress[STAGE] == SWEEPING:
            budget = sweep_rounds(grid, work, budget)
            if budget < 0:
                return False
            if not len(out):
                break
            settle(grid, work)
            progress[STAGE] = GATHERING
        if progress[STAGE] == GATHERING and not progress[HURRY]:
            budget = gather_tiles(grid, work, budget)
            if budget < 0:
                return False
            progress[STAGE] = SEARCHING
        if not (progress[HURRY] or search(grid_forest(grid, work))):
            return False
        _write_labels(grid, work, advance(pointer(out), progress[SAMPLE] * out.shape[1]))
        progress[SAMPLE] += 1
        progress[STAGE] = LOADING
    return True
