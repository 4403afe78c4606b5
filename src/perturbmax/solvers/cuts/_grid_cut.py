"""Exact MAP of binary, attractive grids: vectorised sweeps propose a flow, and a search finishes it."""

import queue
import threading
from collections.abc import Callable

import numpy as np

from perturbmax._core import (
    Cost,
    Floats,
    InfeasibleError,
    Integers,
    LazyModule,
    Limits,
    NotSubmodularError,
    Price,
    Rank,
    TimeLimitError,
    TooLargeError,
    first_index,
)
from perturbmax.model import Lattice, Model, potts_plane
from perturbmax.solvers.cuts._grid_layout import HURRY, SAMPLE, Frame, Grid, Schedule, Work, new_grid, new_work
from perturbmax.solvers.cuts._network import repulsive_edge_error
from perturbmax.solvers.engine import Engine, Job, Solutions

_kernel = LazyModule("._grid_kernel", __package__)

_MOST_PIXELS = 2**29  # pixel numbers and clocks are 32-bit
_NO_OFFSETS = np.zeros((0, 0, 2))
_NO_LABELS = np.zeros((0, 0), np.int8)
_BASE_FLOW_SHARE = 0.3  # of a time limit

# (sweeps, rate, reach in pixels) for each round. The conflicts that last are those of wide regions, where
# excess has far to travel. A rate near 1 carries it like a wave, where a rate near 1/2 only diffuses it.
_ROUNDS = [(2, 0.6, 0), (2, 0.7, 8), (4, 0.78, 8), (8, 0.85, 8), (8, 0.9, 8), (12, 0.92, 8)]
_ROUNDS += [(16, 0.95, 8)] * 6 + [(32, 0.96, 16)] * 4 + [(32, 0.97, 32)] * 6 + [(32, 0.98, 48)] * 64
_BASE_ROUNDS = [(32, 0.85, 8), *_ROUNDS]


class GridCut(Engine):
    """For more than one solve, it first finds the unperturbed model's flow, and starts each from that."""

    name = "grid-cut"
    rank = Rank.EXACT
    thread_safe = True
    draws_noise = True
    takes_huge_offsets = True

    @classmethod
    def floor(cls, model: Model, job: Job) -> Cost:
        return Cost(cls.rank, Price.GRID_CUT_START)

    def __init__(self, model: Model, job: Job) -> None:
        self._lattice = _checked(model)
        self._job = job
        self._frame = frame = Frame.around(self._lattice)
        if frame.pixels > _MOST_PIXELS:
            raise TooLargeError(f"the grid cut takes at most {_MOST_PIXELS} pixels, margins included")
        swept = frame.directions // 2 * frame.swept_rows * frame.pitch
        self.seconds_per_solve = Price.GRID_CUT + swept * Price.GRID_CUT_PIXEL
        self.scratch_bytes = frame.work_bytes
        self._grid: Grid | None = None
        self._idle: queue.SimpleQueue[Work] = queue.SimpleQueue()
        self._lock = threading.Lock()

    def cost(self) -> Cost:
        seconds = Price.GRID_CUT_START + self._job.solves * self.seconds_per_solve
        zero_offsets = self._lattice.unary.nbytes if self._job.solves > 1 else 0
        memory = self._frame.grid_bytes + self._frame.work_bytes + zero_offsets
        return Cost(self.rank, seconds, memory, least_seconds=2 * self.seconds_per_solve)

    def solve(self, offsets: Floats, limits: Limits) -> Solutions:
        labels = np.empty(offsets.shape[:2], np.int8)
        offsets = np.require(offsets, requirements=["C", "W"])
        grid, work = self._take_work(limits)
        if _advance(grid, work, offsets, 0, 0, labels, limits.is_overdue):
            self._idle.put(work)
            return Solutions(labels, optimal=True)
        optimal = np.arange(len(offsets)) < work.progress[SAMPLE]
        work.progress[HURRY] = True  # which leaves it mid-search, so it is not used again
        while not _kernel.advance_samples(grid, work, offsets, np.uint64(0), 0, labels):
            pass
        return Solutions(labels, optimal, np.array([_sum_of_maxima(self._lattice, own) for own in offsets]))

    def draw(self, key: int, start: int, out: Integers, limits: Limits) -> None:
        grid, work = self._take_work(limits)
        if not _advance(grid, work, _NO_OFFSETS, key, start, out, limits.is_overdue):
            raise TimeLimitError("the grid cut did not finish a sample within the time limit")
        self._idle.put(work)

    def _take_work(self, limits: Limits) -> tuple[Grid, Work]:
        with self._lock:
            if self._grid is None:
                self._grid = self._prepare(self._job.limits.with_time_of(limits))
        try:
            return self._grid, self._idle.get_nowait()
        except queue.Empty:
            return self._grid, new_work(self._grid)

    def _prepare(self, limits: Limits) -> Grid:
        grid = new_grid(self._lattice, Schedule.of(_ROUNDS, self._lattice), limits)
        if self._job.solves > 1:
            work = new_work(grid)
            unperturbed = np.zeros((1, grid.unary[..., 0].size, 2))
            thorough = grid._replace(schedule=Schedule.of(_BASE_ROUNDS, self._lattice))
            # Any flow will do as a start, so an unfinished one does too.
            _advance(thorough, work, unperturbed, 0, 0, _NO_LABELS, limits.share(_BASE_FLOW_SHARE).is_expired)
            grid.base_flows[:] = work.flows
            self._idle.put(work)
        return grid


def _advance(
    grid: Grid, work: Work, offsets: Floats, key: int, start: int, out: Integers, stop: Callable[[], bool]
) -> bool:
    """Returns whether it wrote all of `out` before `stop` said so."""
    work.progress[:] = 0
    while not _kernel.advance_samples(grid, work, offsets, np.uint64(key), start, out):
        if stop():
            return False
    return True


def _checked(model: Model) -> Lattice:
    lattice = potts_plane(model)
    if lattice is None or model.max_cardinality != 2:
        raise NotSubmodularError("the grid cut needs a grid_model with two labels")
    if lattice.edge_weights.min(initial=0.0) < 0:
        for (down, across), weights in zip(lattice.offsets, lattice.weights_by_offset(), strict=True):
            if (weights < 0).any():
                row, column = first_index(weights < 0)
                column += max(-across, 0)
                raise repulsive_edge_error((row, column), (row + down, column + across))
    unary = lattice.unary
    if unary.min() == -np.inf and ((unary[..., 0] == -np.inf) & (unary[..., 1] == -np.inf)).any():
        raise InfeasibleError
    return lattice


def _sum_of_maxima(lattice: Lattice, offsets: Floats) -> float:
    """An upper bound on the score: every pixel takes its better label, and every edge agrees."""
    total = lattice.constant + lattice.edge_weights.sum()
    for own, added in zip(lattice.unary, offsets.reshape(lattice.unary.shape), strict=True):
        scores = own + added
        total += np.maximum(scores[:, 0], scores[:, 1]).sum()
    return float(total)
