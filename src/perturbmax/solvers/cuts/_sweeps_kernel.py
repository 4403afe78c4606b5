"""Vectorised sweeps that spread each pixel's excess to its neighbours, as far as the edges allow.

This is over-relaxed coordinate descent on the sum of squared excesses, the dual of total-variation
denoising, whose minimiser's signs are a minimum cut. It does nearly all of a cut's work with no branches.
It only proposes a flow, in single precision: the search finishes exactly from whatever it is given.

Even and odd columns are stored apart, so every neighbour is a plain vector load. A tile's edges are those
of its 2x2 blocks, and of the blocks one pixel further up and to the left; and the longer ones that start in it.
"""

from typing import NamedTuple

import numpy as np

from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    bits,
    clamp,
    count_bits,
    inline,
    load_two,
    multiply_add,
    phase,
    prefetch,
    store_two,
)
from perturbmax.solvers.cuts._grid_layout import HALF, TILE_COLUMNS, TILE_ROWS

_LAG_TILES = 6
_PREFETCH_TILES = 2
_LEVELLING_RATE = np.float32(0.5)
VERTICAL, DIAGONAL, ANTIDIAGONAL = 1, 2, 3  # planes of edges, after the horizontal one


class Planes(NamedTuple):
    """The single-precision arrays, split by column parity."""

    excess: Pointer
    flows: Pointer
    capacities: Pointer
    odd_pixels: int  # where the odd columns start
    odd_edges: int
    pitch: int
    pixels: int  # in one direction's plane, margins included
    end: int  # past the last pixel of a tile
    directions: int
    block_directions: int
    steps: Pointer


@inline
def split(index: int, odd_start: int) -> int:
    """Where a pixel or an edge is stored: even columns first, and odd ones from `odd_start`."""
    return (index >> 1) + (index & 1) * odd_start


@inline
def _load(planes: Planes, values: Pointer, index: int) -> Lanes:
    """One corner of each block in two rows of blocks."""
    return load_two(values, index, planes.pitch, HALF)


@inline
def _corners(planes: Planes, half_corner: int, odd: int) -> tuple[int, int, int, int]:
    """The blocks' left and right columns: among the pixels, then among the edges."""
    if odd:
        return half_corner - 1 + planes.odd_pixels, half_corner, half_corner - 1 + planes.odd_edges, half_corner
    return half_corner, half_corner + planes.odd_pixels, half_corner, half_corner + planes.odd_edges


@inline
def _relax(planes: Planes, edge: int, first: Lanes, second: Lanes, rate: np.float32) -> tuple[Lanes, Lanes]:
    """Move flow along some edges, and return the new excess at their two ends."""
    before = _load(planes, planes.flows, edge)
    after = clamp(multiply_add(first - second, rate, before), _load(planes, planes.capacities, edge))
    store_two(planes.flows, edge, planes.pitch, after)
    moved = after - before
    return first - moved, second + moved


@inline
def _relax_blocks(planes: Planes, half_corner: int, odd: int, sides: bool, diagonals: bool, rate: np.float32) -> None:
    left, right, left_edge, right_edge = _corners(planes, half_corner, odd)
    excess = planes.excess
    down, plane = planes.pitch >> 1, planes.pixels >> 1  # the steps to the next row and direction, within a parity
    top_left, top_right = _load(planes, excess, left), _load(planes, excess, right)
    bottom_left, bottom_right = _load(planes, excess, left + down), _load(planes, excess, right + down)
    if sides:
        top_left, top_right = _relax(planes, right_edge, top_left, top_right, rate)
        bottom_left, bottom_right = _relax(planes, right_edge + down, bottom_left, bottom_right, rate)
        top_left, bottom_left = _relax(planes, left_edge + VERTICAL * plane, top_left, bottom_left, rate)
        top_right, bottom_right = _relax(planes, right_edge + VERTICAL * plane, top_right, bottom_right, rate)
    if diagonals:
        top_left, bottom_right = _relax(planes, left_edge + DIAGONAL * plane, top_left, bottom_right, rate)
        top_right, bottom_left = _relax(planes, right_edge + ANTIDIAGONAL * plane, top_right, bottom_left, rate)
    store_two(excess, left, planes.pitch, top_left)
    store_two(excess, right, planes.pitch, top_right)
    store_two(excess, left + down, planes.pitch, bottom_left)
    store_two(excess, right + down, planes.pitch, bottom_right)


@inline
def _block_rows(planes: Planes, corner: int) -> range:
    """Half the index of the first pixel of every second row of blocks."""
    return range(corner >> 1, min(corner + TILE_ROWS * planes.pitch, planes.end) >> 1, 2 * planes.pitch)


@inline
def _relax_tile(planes: Planes, corner: int, up: int, odd: int, diagonals: bool, rate: np.float32) -> None:
    """`up` and `odd` shift the blocks by a row and by a column. Their sides count only if both shifts agree."""
    for half_corner in _block_rows(planes, corner):
        _relax_blocks(planes, half_corner - up * (planes.pitch >> 1), odd, up == odd, diagonals, rate)


@inline
def _tile_rows(planes: Planes, corner: int) -> range:
    """Half the index of the first pixel of each row."""
    return range(corner >> 1, min(corner + TILE_ROWS * planes.pitch, planes.end) >> 1, planes.pitch >> 1)


@inline
def _far_ends(planes: Planes, direction: int) -> tuple[int, int]:
    """Where the even pixels' neighbours are stored, counted from those pixels; and the odd ones', from there."""
    step = planes.steps[2 * direction]
    of_even = split(step, planes.odd_pixels)
    return of_even, split(step + 1, planes.odd_pixels) - of_even


@inline
def _relax_long_edges(planes: Planes, corner: int, rate: np.float32) -> None:
    """Those that no block holds, a row of the tile at a time."""
    excess = planes.excess
    for direction in range(planes.block_directions, planes.directions):
        shift, gap = _far_ends(planes, direction)
        # Edges that share a pixel move at once here, and would overshoot at a higher rate.
        own_rate = rate if planes.steps[2 * direction] >= TILE_COLUMNS else min(rate, _LEVELLING_RATE)
        for start in _tile_rows(planes, corner):
            edge = start + direction * (planes.pixels >> 1)
            own = load_two(excess, start, planes.odd_pixels, HALF)
            before = load_two(planes.flows, edge, planes.odd_edges, HALF)
            wanted = multiply_add(own - load_two(excess, start + shift, gap, HALF), own_rate, before)
            after = clamp(wanted, load_two(planes.capacities, edge, planes.odd_edges, HALF))
            store_two(planes.flows, edge, planes.odd_edges, after)
            moved = after - before
            store_two(excess, start, planes.odd_pixels, own - moved)
            store_two(excess, start + shift, gap, load_two(excess, start + shift, gap, HALF) + moved)


@inline
def _prefetch_tile(planes: Planes, corner: int) -> None:
    """A tile is eighty short runs of memory, which is more than a processor predicts by itself."""
    for row in range(TILE_ROWS):
        start = (corner + row * planes.pitch) >> 1
        prefetch(planes.excess, start)
        prefetch(planes.excess, start + planes.odd_pixels)
        for direction in range(planes.directions):
            edge = start + direction * (planes.pixels >> 1)
            prefetch(planes.flows, edge)
            prefetch(planes.flows, edge + planes.odd_edges)
            prefetch(planes.capacities, edge)
            prefetch(planes.capacities, edge + planes.odd_edges)


@inline
def _relax_tiles(planes: Planes, corners: Pointer, count: int, diagonals: bool, rate: np.float32, cold: bool) -> None:
    """The shifted blocks trail by a few tiles: a load that straddles two fresh stores would stall."""
    lag = min(count, _LAG_TILES)
    for tile in range(count + lag):
        if cold and tile + _PREFETCH_TILES < count:
            _prefetch_tile(planes, corners[tile + _PREFETCH_TILES])
        if tile < count:
            _relax_tile(planes, corners[tile], 0, 0, diagonals, rate)
            _relax_long_edges(planes, corners[tile], rate)
        if tile >= lag:
            _relax_tile(planes, corners[tile - lag], 1, 1, diagonals, rate)
            if diagonals:
                _relax_tile(planes, corners[tile - lag], 0, 1, True, rate)
                _relax_tile(planes, corners[tile - lag], 1, 0, True, rate)


@phase
def sweep(planes: Planes, corners: Pointer, count: int, rate: np.float32, cold: bool) -> None:
    """Relax every edge of some tiles once. A rate of 1/2 levels an edge's ends, and 1 would swap them."""
    if planes.block_directions == 2:
        _relax_tiles(planes, corners, count, False, rate, cold)
    else:
        _relax_tiles(planes, corners, count, True, rate, cold)


@inline
def conflicts(first_leads: Lanes, second_leads: Lanes, flows: Lanes, capacities: Lanes) -> Lanes:
    """The edges with room from a pixel that leads for label 1 to one that does not."""
    has_room = (first_leads & (flows < capacities)) | (second_leads & (flows > capacities * -1.0))
    return (first_leads ^ second_leads) & has_room


@inline
def _edge_conflicts(planes: Planes, edge: int, first: Lanes, second: Lanes) -> Lanes:
    return conflicts(first, second, _load(planes, planes.flows, edge), _load(planes, planes.capacities, edge))


@inline
def _block_conflicts(planes: Planes, half_corner: int, odd: int) -> int:
    """Diagonals are left out: the search will see to the rare conflict that only they have."""
    left, right, left_edge, right_edge = _corners(planes, half_corner, odd)
    excess = planes.excess
    down, plane = planes.pitch >> 1, planes.pixels >> 1
    top_left, top_right = _load(planes, excess, left) > 0, _load(planes, excess, right) > 0
    bottom_left, bottom_right = _load(planes, excess, left + down) > 0, _load(planes, excess, right + down) > 0
    if not bits((top_left ^ top_right) | (top_left ^ bottom_left) | (top_left ^ bottom_right)):
        return 0
    return bits(
        _edge_conflicts(planes, right_edge, top_left, top_right)
        | _edge_conflicts(planes, right_edge + down, bottom_left, bottom_right)
        | _edge_conflicts(planes, left_edge + plane, top_left, bottom_left)
        | _edge_conflicts(planes, right_edge + plane, top_right, bottom_right)
    )


@inline
def has_conflict(planes: Planes, corner: int) -> bool:
    """Whether any edge of a tile, other than a block's diagonal, is in conflict."""
    for half_corner in _block_rows(planes, corner):
        if _block_conflicts(planes, half_corner, 0) | _block_conflicts(planes, half_corner - (planes.pitch >> 1), 1):
            return True
    for direction in range(planes.block_directions, planes.directions):
        shift, gap = _far_ends(planes, direction)
        for start in _tile_rows(planes, corner):
            own = load_two(planes.excess, start, planes.odd_pixels, HALF) > 0
            other = load_two(planes.excess, start + shift, gap, HALF) > 0
            edge = start + direction * (planes.pixels >> 1)
            flows = load_two(planes.flows, edge, planes.odd_edges, HALF)
            if bits(conflicts(own, other, flows, load_two(planes.capacities, edge, planes.odd_edges, HALF))):
                return True
    return False


@inline
def count_crumbs(planes: Planes, corner: int, size: float) -> int:
    """How many pixels of a tile have some excess of either sign, but less than this."""
    count = 0
    for start in _tile_rows(planes, corner):
        excess = load_two(planes.excess, start, planes.odd_pixels, HALF)
        count += count_bits(bits((excess > 0) & (excess < size) | (excess < 0) & (excess > -size)))
    return count
