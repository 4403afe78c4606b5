"""The exact grid cut, sample by sample: load, sweep where conflicts remain, settle in double precision, search.

`solvers._grid_cut` allocates the arrays. A call returns when its budget of work is spent and the next
call resumes, which is how Ctrl-C gets through.
"""

from typing import Any, NamedTuple

import numpy as np

from perturbmax._core import LANES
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
    lowest_bit,
    phase,
    pointer,
    splat,
    store,
    write_logistic,
)
from perturbmax._kernels.grid_sweeps import HALF, TILE_COLUMNS, TILE_ROWS, Planes, conflicts, has_conflict, split, sweep
from perturbmax._kernels.grid_trees import ROOT, SOURCE, Forest, activate, search

LOADING, SWEEPING, SEARCHING = range(3)
SAMPLE, STAGE, ROUND, BANDS = range(4)  # the entries of `Work.progress`
LARGEST_EXCESS = 1e30  # stands for infinity in the sweeps
_PIXEL_SWEEPS_PER_CALL = 10**8
_PUSHES_PER_CALL = 10**4
_BAND_TILES = 32
_CACHED_PIXELS = 2**15
_LAST_CLOCK = 2**30


class Grid(NamedTuple):
    """What all samples and threads share. Pixel (r, c) has the index first + r * pitch + c."""

    unary: Any
    capacities: Any
    rough_capacities: Any  # rounded up to single precision, and split by column parity
    base_flows: Any
    steps: Any
    slots: Any
    sweeps: Any  # for each round
    rates: Any
    reaches: Any
    first: int


class Work(NamedTuple):
    excess: Any
    rough_excess: Any
    flows: Any
    pushed: Any
    marks: Any  # one for each tile
    corners: Any  # of the tiles to sweep, row by row
    band_starts: Any  # in `corners`; a band is a few whole rows of tiles
    side: Any
    parent: Any
    is_active: Any
    checked_at: Any
    depth: Any
    active: Any
    orphans: Any
    cursors: Any
    progress: Any


@inline
def _planes(grid: Grid, work: Work) -> Planes:
    directions, rows, pitch = grid.capacities.shape
    end = grid.first + (grid.unary.shape[0] // 4 + 1) * 4 * pitch
    arrays = pointer(work.rough_excess), pointer(work.flows), pointer(grid.rough_capacities)
    return Planes(*arrays, len(work.rough_excess) // 2, len(work.flows) // 2, pitch, rows * pitch, end, directions)


@inline
def _forest(grid: Grid, work: Work) -> Forest:
    return Forest(
        pointer(work.excess),
        pointer(work.flows),
        pointer(work.pushed),
        pointer(grid.capacities),
        pointer(grid.steps),
        pointer(grid.slots),
        pointer(work.side),
        pointer(work.parent),
        pointer(work.is_active),
        pointer(work.checked_at),
        pointer(work.depth),
        pointer(work.active),
        pointer(work.orphans),
        pointer(work.cursors),
        len(work.active) - 1,
        len(work.flows) // 2,
        len(grid.steps),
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
        leads = leads - outflow + load(base, split(pixel + slots[2 * direction + 1], planes.odd_edges), HALF)
    store(planes.excess, split(pixel, planes.odd_pixels), leads)


@phase
def _load(grid: Grid, work: Work, offsets: Any, key: Any, sample: int) -> None:
    """Each pixel's lead, with the given offsets or, if there are none, with the key's noise for this sample."""
    planes = _planes(grid, work)
    rows, columns = grid.unary.shape[:2]
    for row in range(rows):
        start = grid.first + row * planes.pitch
        leads = advance(pointer(work.excess), start)
        if not len(offsets):
            write_logistic(key, (sample * rows + row) * columns, leads, columns)
        for column in range(0 if len(offsets) else columns, planes.pitch):
            leads[column] = 0.0
        if len(offsets):
            _add_leads(leads, advance(pointer(offsets), 2 * (sample * rows + row) * columns), columns)
        _add_leads(leads, advance(pointer(grid.unary), 2 * row * columns), columns)
        for column in range(0, columns, LANES):
            rough = clamp(convert(load(leads, column, LANES), np.float32), LARGEST_EXCESS)
            _load_half(grid, planes, start + column, alternate(rough, 0))
            _load_half(grid, planes, start + column + 1, alternate(rough, 1))


@inline
def _list_marked_tiles(grid: Grid, work: Work) -> None:
    marks, corners, count, bands = work.marks, pointer(work.corners), 0, 0
    for row in range(marks.shape[0]):
        line = advance(pointer(marks), row * marks.shape[1])
        corner = grid.first + row * TILE_ROWS * grid.capacities.shape[2]
        for column in range(marks.shape[1]):
            corners[count] = corner + column * TILE_COLUMNS
            count += line[column]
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
    for line in range(max(row - reach, 0) // TILE_ROWS, min((row + reach - 1) // TILE_ROWS + 2, rows)):
        for tile in range(line * columns + left, line * columns + right):
            pointer(work.marks)[tile] = 1


@inline
def _mark_conflicts(grid: Grid, work: Work, planes: Planes, band: int) -> None:
    corners = pointer(work.corners)
    for tile in range(work.band_starts[band], work.band_starts[band + 1]):
        if has_conflict(planes, corners[tile]):
            row, column = divmod(np.uint32(corners[tile] - grid.first), np.uint32(planes.pitch))
            _mark_around(work, np.int64(row), np.int64(column), grid.reaches[work.progress[ROUND]])


@phase
def _sweep_round(grid: Grid, work: Work) -> int:
    """Sweep the listed tiles, then list those in or near a conflict. Returns the work done.

    Each sweep follows one band of tiles behind the last, so the round reads main memory only once.
    """
    planes, starts, bands = _planes(grid, work), pointer(work.band_starts), work.progress[BANDS]
    sweeps, rate = grid.sweeps[work.progress[ROUND]], grid.rates[work.progress[ROUND]]
    large = planes.pixels > _CACHED_PIXELS
    for front in range(bands + sweeps):
        for band in range(min(front, bands - 1), max(front - sweeps, -1), -1):
            corners = advance(pointer(work.corners), starts[band])
            sweep(planes, corners, starts[band + 1] - starts[band], rate, large and band == front)
        if front >= sweeps:
            _mark_conflicts(grid, work, planes, front - sweeps)
    done = sweeps * starts[bands] * TILE_ROWS * TILE_COLUMNS
    _list_marked_tiles(grid, work)
    work.progress[ROUND] += 1
    return done


@inline
def _exact_flows(forest: Forest, edge: int) -> Lanes:
    even, odd = split(edge, forest.odd_edges), split(edge + 1, forest.odd_edges)
    swept = interleave(load(forest.swept, even, HALF), load(forest.swept, odd, HALF))
    return clamp(convert(swept, np.float64), load(forest.capacities, edge, LANES))


@inline
def _settle_row(forest: Forest, start: int, columns: int) -> None:
    """Recompute the excess from the exact leads, so that no rounding of the sweeps reaches the answer."""
    for pixel in range(start, start + columns, LANES):
        excess = load(forest.excess, pixel, LANES)
        for arc in range(0, forest.arcs, 2):
            inflow, outflow = (
                _exact_flows(forest, pixel + forest.slots[arc + 1]),
                _exact_flows(forest, pixel + forest.slots[arc]),
            )
            excess = excess + (inflow - outflow)
        store(forest.excess, pixel, excess)
        store(forest.side, pixel, convert(excess > 0, np.uint8))
        store(forest.parent, pixel, splat(np.uint8(ROOT), LANES))


@inline
def _activate_conflicts(forest: Forest, start: int, columns: int) -> None:
    for pixel in range(start, start + columns, LANES):
        own = load(forest.side, pixel, LANES) > 0
        for arc in range(0, forest.arcs, 2):
            step, edge = forest.steps[arc], pixel + forest.slots[arc]
            other = load(forest.side, pixel + step, LANES) > 0
            if bits(own ^ other):
                found = bits(conflicts(own, other, _exact_flows(forest, edge), load(forest.capacities, edge, LANES)))
                while found:
                    activate(forest, pixel + lowest_bit(found))
                    activate(forest, pixel + lowest_bit(found) + step)
                    found &= found - 1


@phase
def _settle(grid: Grid, work: Work) -> None:
    forest, pitch = _forest(grid, work), grid.capacities.shape[2]
    rows, columns = grid.unary.shape[:2]
    for cursor in range(len(work.cursors) - 1):
        work.cursors[cursor] = 0
    if work.cursors[-1] > _LAST_CLOCK:
        work.cursors[-1] = 0
        for pixel in range(len(work.checked_at)):
            forest.checked_at[pixel] = 0
    for row in range(rows + 1):
        if row < rows:
            _settle_row(forest, grid.first + row * pitch, columns)
        if row:
            _activate_conflicts(forest, grid.first + (row - 1) * pitch, columns)


@inline
def _write_labels(grid: Grid, work: Work, labels: Pointer) -> None:
    rows, columns = grid.unary.shape[:2]
    for row in range(rows):
        sides = advance(pointer(work.side), grid.first + row * grid.capacities.shape[2])
        line = advance(labels, row * columns)
        for column in range(columns):
            line[column] = sides[column] == SOURCE


@kernel
def advance_samples(grid: Grid, work: Work, offsets: Any, key: Any, start: int, out: Any) -> bool:
    """Work towards the labels of the samples from `start` on. Returns whether all of `out` is written.

    With no rows in `out`, it sweeps the first offsets and stops, which leaves a base flow in `work.flows`.
    """
    progress, budget = work.progress, _PIXEL_SWEEPS_PER_CALL
    while progress[SAMPLE] < max(len(out), 1):
        if progress[STAGE] == LOADING:
            _load(grid, work, offsets, key, start + progress[SAMPLE])
            for tile in range(work.marks.size):
                pointer(work.marks)[tile] = 1
            _list_marked_tiles(grid, work)
            progress[STAGE], progress[ROUND] = SWEEPING, 0
        if progress[STAGE] == SWEEPING:
            while progress[BANDS] and progress[ROUND] < len(grid.sweeps):
                budget -= _sweep_round(grid, work)
                if budget < 0:
                    return False
            if not len(out):
                break
            _settle(grid, work)
            progress[STAGE] = SEARCHING
        if not search(_forest(grid, work), _PUSHES_PER_CALL):
            return False
        _write_labels(grid, work, advance(pointer(out), progress[SAMPLE] * out.shape[1]))
        progress[SAMPLE] += 1
        progress[STAGE] = LOADING
    return True
