"""The grid cut's arrays. Pixels lie in a frame with a margin, so that no loop tests for a border.

Pixel (r, c) has the index first + r * pitch + c. Each direction has a plane of the frame's size, which holds
an edge at its upper pixel or, if it is horizontal, at its right one. Arcs 2d and 2d + 1 of a pixel run along
and against direction d.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perturbmax._core import Bytes, Floats, Integers, Limits, Singles, aligned_zeros, sparse_zeros
from perturbmax.model import Lattice
from perturbmax.solvers.cuts._trees import BYTES_PER_NODE, Trees, new_trees

HALF = 8  # the lanes of one parity
TILE_COLUMNS, TILE_ROWS = 2 * HALF, 8
LOADING, SWEEPING, SEARCHING = range(3)  # the stages of a sample
SAMPLE, STAGE, ROUND, FRONT, BANDS, HURRY = range(6)  # the entries of `Work.progress`

_MARGIN_ROWS = 2
_ROWS_IN_A_VECTOR = 4
_ALIASING_COLUMNS = 512  # rows of a multiple of this length would compete for the same cache sets
_ROUGH_RANGE = (1e-30, 1e30)  # keeps single precision clear of denormals and of overflow
_ROUNDS_FOR_ANY_SIZE = 12
_PIXELS_PER_FURTHER_ROUND = 3  # of the longer side: a wave that has crossed it ten times will do no more


class Frame(NamedTuple):
    directions: int
    swept_rows: int
    pitch: int
    first: int
    pixels: int  # in one plane, margins included

    @classmethod
    def around(cls, lattice: Lattice) -> "Frame":
        rows, columns = lattice.shape
        swept_rows = (rows // _ROWS_IN_A_VECTOR + 1) * _ROWS_IN_A_VECTOR
        pitch = (columns // TILE_COLUMNS + 1) * TILE_COLUMNS
        if pitch % _ALIASING_COLUMNS == 0:
            pitch += TILE_COLUMNS
        return cls(
            len(lattice.offsets), swept_rows, pitch, _MARGIN_ROWS * pitch, (swept_rows + 2 * _MARGIN_ROWS) * pitch
        )

    @property
    def grid_bytes(self) -> int:
        return self.pixels * self.directions * 8

    @property
    def work_bytes(self) -> int:
        """At the most: a search that stays local touches less than half."""
        return self.pixels * (BYTES_PER_NODE + 4 + 12 * self.directions)


class Schedule(NamedTuple):
    """One entry for each round of sweeps."""

    sweeps: Integers
    rates: Singles
    reaches: Integers  # in pixels: how far around a conflict the next round works

    @classmethod
    def of(cls, rounds: Sequence[tuple[int, float, int]], lattice: Lattice) -> "Schedule":
        useful = _ROUNDS_FOR_ANY_SIZE + max(lattice.shape) // _PIXELS_PER_FURTHER_ROUND
        sweeps, rates, reaches = zip(*rounds[:useful], strict=True)
        return cls(np.array(sweeps), np.array(rates, np.float32), np.array(reaches))


class Grid(NamedTuple):
    """What all samples and threads share."""

    frame: Frame
    schedule: Schedule
    unary: Floats
    weights: Floats  # the model's own array: the exact capacities are read in place, and never copied
    rough_capacities: Singles  # rounded up, and split by column parity; 0 only where there is no edge or weight
    base_flows: Singles
    # For each arc of pixel (r, c), whose index is p:
    steps: Integers  # it leads to p + step
    slots: Integers  # its edge is at p + slot, in the planes
    origins: Integers  # and its weight at origin + r * width + c
    widths: Integers


class Work(NamedTuple):
    """One thread's arrays."""

    trees: Trees
    rough_excess: Singles
    flows: Singles
    pushed: Floats
    marks: Bytes  # one for each tile
    corners: Integers  # of the tiles to sweep, row by row
    band_starts: Integers  # in `corners`; a band is a few whole rows of tiles
    progress: Integers


def new_grid(lattice: Lattice, schedule: Schedule, limits: Limits) -> Grid:
    frame = Frame.around(lattice)
    rough = aligned_zeros(frame.directions * frame.pixels, np.float32)
    by_parity = rough.reshape(2, frame.directions, -1, frame.pitch // 2)[:, :, _MARGIN_ROWS:]
    arcs, origin = [], 0
    for direction, ((down, across), weights) in enumerate(
        zip(lattice.offsets, lattice.weights_by_offset(), strict=True)
    ):
        first_column = 1 if down == 0 or across < 0 else 0  # of the edges in their plane
        _write_rough(weights, by_parity[:, direction], first_column, limits)
        step, width = down * frame.pitch + across, weights.shape[1]
        slot = direction * frame.pixels + (1 if down == 0 else 0)
        own = origin + min(across, 0)
        arcs.append((step, slot, own, width))
        arcs.append((-step, slot - step, own - down * width - across, width))
        origin += weights.size
    steps, slots, origins, widths = np.array(arcs).T.copy()
    base_flows = aligned_zeros(len(rough), np.float32)
    return Grid(frame, schedule, lattice.unary, lattice.edge_weights, rough, base_flows, steps, slots, origins, widths)


def _write_rough(weights: Floats, by_parity: Singles, first_column: int, limits: Limits) -> None:
    for rows in limits.pieces(len(weights), 128 * weights.shape[1], "preparing the grid cut"):
        exact = weights[rows]
        # Never below the true capacity, so an edge that the sweeps fill is truly full.
        above = np.where(exact > 0, np.clip(exact * (1 + 2.0**-23), *_ROUGH_RANGE), 0.0)
        for start in (0, 1):
            half, parity = divmod(first_column + start, 2)
            values = above[:, start::2]
            by_parity[parity, rows, half : half + values.shape[1]] = values


def new_work(grid: Grid) -> Work:
    pixels, edges = grid.frame.pixels, len(grid.rough_capacities)
    tile_rows, tile_columns = grid.unary.shape[0] // TILE_ROWS + 1, grid.unary.shape[1] // TILE_COLUMNS + 1
    return Work(
        trees=new_trees(pixels, np.int8),
        rough_excess=aligned_zeros(pixels, np.float32),
        flows=aligned_zeros(edges, np.float32),
        pushed=sparse_zeros(edges, np.float64),
        marks=aligned_zeros(tile_rows * tile_columns, np.uint8).reshape(tile_rows, tile_columns),
        corners=aligned_zeros(tile_rows * tile_columns + 1, np.int32),
        band_starts=aligned_zeros(tile_rows + 1, np.int64),
        progress=aligned_zeros(HURRY + 1, np.int64),
    )
