"""Exact MAP of binary, attractive grids by the compiled cut of `_kernels.grid_cut`."""

import queue
import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from perturbmax._core import (
    Floats,
    InfeasibleError,
    Integers,
    NotSubmodularError,
    TooLargeError,
    checkpoint,
    first_index,
)
from perturbmax.model._grid import EDGE_ENDS, FRAME_TOP, GridModel
from perturbmax.model._model import Model
from perturbmax.solvers._graph_cut import repulsive_edge_error
from perturbmax.solvers._protocol import Solutions

if TYPE_CHECKING:
    from perturbmax._kernels.grid_cut import Grid, Work

_MOST_PIXELS = 2**29  # pixel numbers and clocks are 32-bit
_SECONDS_PER_SOLVE = 0.2e-6
_SECONDS_PER_PIXEL = 15e-9
_ROUGH_RANGE = (1e-30, 1e30)  # keeps single precision clear of denormals and of overflow
_ROWS_AT_ONCE = 64
_NO_OFFSETS = np.zeros((0, 0, 2))

# (sweeps, rate, reach in pixels) for each round. The conflicts that last are those of wide regions, where
# excess has far to travel. A rate near 1 carries it like a wave, where a rate near 1/2 only diffuses it.
_ROUNDS = [(2, 0.6, 0), (2, 0.7, 8), (4, 0.78, 8), (8, 0.85, 8), (8, 0.9, 8), (12, 0.92, 8)]
_ROUNDS += [(16, 0.95, 8)] * 6 + [(32, 0.96, 16)] * 4 + [(32, 0.97, 32)] * 6 + [(32, 0.98, 48)] * 64
_BASE_ROUNDS = [(32, 0.85, 8), *_ROUNDS]
_ROUNDS_FOR_ANY_SIZE = 12
_PIXELS_PER_FURTHER_ROUND = 3  # of the longer side: a wave that has crossed it ten times will do no more


class GridCutSolver:
    name = "grid-cut"
    thread_safe = draws_noise = True

    def __init__(self, model: Model, *, solves: int = 1) -> None:
        self._model = _checked(model)
        self._reused = solves > 1
        self.seconds_per_solve = _SECONDS_PER_SOLVE + _swept_pixels(self._model) * _SECONDS_PER_PIXEL
        self._grid: Grid | None = None
        self._idle: queue.SimpleQueue[Work] = queue.SimpleQueue()
        self._lock = threading.Lock()

    def solve(self, offsets: Floats) -> Solutions:
        labels = np.empty(offsets.shape[:2], np.int8)
        self._run(np.require(offsets, requirements=["C", "W"]), 0, 0, labels)
        return Solutions(labels, optimal=True)

    def _sample(self, key: int, start: int, out: Integers) -> None:
        self._run(_NO_OFFSETS, key, start, out)

    def _run(self, offsets: Floats, key: int, start: int, out: Integers) -> None:
        if not len(out):
            return
        grid = self._prepared()
        try:
            work = self._idle.get_nowait()
        except queue.Empty:
            work = _new_work(grid)
        _finish(grid, work, offsets, key, start, out)
        self._idle.put(work)  # not after an interruption, which leaves it mid-search

    def _prepared(self) -> "Grid":
        """On first use, so that "auto" can weigh this solver without loading Numba."""
        with self._lock:
            if self._grid is None:
                grid = _new_grid(self._model)
                if self._reused:
                    work = _new_work(grid)
                    unperturbed = np.zeros((1, self._model.num_variables, 2))
                    nothing = np.zeros((0, 0), np.int8)
                    _finish(grid._replace(**_schedule(_BASE_ROUNDS, self._model)), work, unperturbed, 0, 0, nothing)
                    grid.base_flows[:] = work.flows
                    self._idle.put(work)
                self._grid = grid
            return self._grid


def _swept_pixels(model: GridModel) -> int:
    directions, rows, pitch = model._frame.shape
    return directions // 2 * (rows - 2 * FRAME_TOP) * pitch


def _checked(model: Model) -> GridModel:
    if not isinstance(model, GridModel) or model.max_cardinality != 2:
        raise NotSubmodularError('the grid cut needs a grid_model with two labels; use the solver "auto"')
    if model._frame[0].size > _MOST_PIXELS:
        raise TooLargeError(f"the grid cut takes at most {_MOST_PIXELS} pixels, margins included")
    if model._frame.min() < 0:
        for direction, weights in model.weights.items():
            if (weights < 0).any():
                row, column = first_index(weights < 0)
                ends = (
                    (row + (down.start or 0), column + (across.start or 0)) for down, across in EDGE_ENDS[direction]
                )
                raise repulsive_edge_error(*ends)
    if model.unary.min() == -np.inf and ((model.unary[..., 0] == -np.inf) & (model.unary[..., 1] == -np.inf)).any():
        raise InfeasibleError
    return model


def _finish(grid: "Grid", work: "Work", offsets: Floats, key: int, start: int, out: Integers) -> None:
    from perturbmax._kernels.grid_cut import advance_samples

    work.progress[:] = 0
    while not advance_samples(grid, work, offsets, np.uint64(key), start, out):
        checkpoint()


def _schedule(rounds: list[tuple[int, float, int]], model: Model) -> dict[str, Any]:
    useful = _ROUNDS_FOR_ANY_SIZE + max(model.shape) // _PIXELS_PER_FURTHER_ROUND
    sweeps, rates, reaches = zip(*rounds[:useful], strict=True)
    return {"sweeps": np.array(sweeps), "rates": np.array(rates, np.float32), "reaches": np.array(reaches)}


def _new_grid(model: GridModel) -> "Grid":
    from perturbmax._core import aligned_zeros
    from perturbmax._kernels.grid_cut import Grid

    directions, rows, pitch = model._frame.shape
    capacities = model._frame.reshape(-1, pitch)
    rough = aligned_zeros(capacities.size, np.float32)
    for top in range(0, len(capacities), _ROWS_AT_ONCE):
        exact = capacities[top : top + _ROWS_AT_ONCE]
        # Never below the true capacity, so an edge that the sweeps fill is truly full.
        above = np.where(exact > 0, np.clip(exact * (1 + 2.0**-23), *_ROUGH_RANGE), 0.0)
        rough.reshape(2, -1, pitch // 2)[:, top : top + _ROWS_AT_ONCE] = above[:, 0::2], above[:, 1::2]
    forward = np.array([1, pitch, pitch + 1, pitch - 1][:directions])
    planes = np.arange(directions) * rows * pitch + (np.arange(directions) == 0)
    return Grid(
        unary=model.unary,
        capacities=model._frame,
        rough_capacities=rough,
        base_flows=aligned_zeros(capacities.size, np.float32),
        steps=np.stack([forward, -forward], axis=1).ravel(),
        slots=np.stack([planes, planes - forward], axis=1).ravel(),
        first=FRAME_TOP * pitch,
        **_schedule(_ROUNDS, model),
    )


def _new_work(grid: "Grid") -> "Work":
    from perturbmax._core import aligned_zeros, sparse_zeros
    from perturbmax._kernels.grid_cut import Work
    from perturbmax._kernels.grid_sweeps import TILE_COLUMNS, TILE_ROWS
    from perturbmax._kernels.grid_trees import ROOT

    pixels, edges = grid.capacities[0].size, grid.capacities.size
    tiles = (grid.unary.shape[0] // TILE_ROWS + 1, grid.unary.shape[1] // TILE_COLUMNS + 1)
    ring = 1 << pixels.bit_length()
    return Work(
        excess=aligned_zeros(pixels, np.float64),
        rough_excess=aligned_zeros(pixels, np.float32),
        flows=aligned_zeros(edges, np.float32),
        pushed=sparse_zeros(edges, np.float64),
        marks=aligned_zeros(tiles[0] * tiles[1], np.uint8).reshape(tiles),
        corners=aligned_zeros(tiles[0] * tiles[1] + 1, np.int32),
        band_starts=aligned_zeros(tiles[0] + 1, np.int64),
        side=aligned_zeros(pixels, np.uint8),
        parent=np.full(pixels, ROOT, np.uint8),
        is_active=sparse_zeros(pixels, np.uint8),
        checked_at=sparse_zeros(pixels, np.int32),
        depth=sparse_zeros(pixels, np.int32),
        active=sparse_zeros(ring, np.int32),
        orphans=sparse_zeros(ring, np.int32),
        cursors=aligned_zeros(5, np.int64),
        progress=aligned_zeros(4, np.int64),
    )
