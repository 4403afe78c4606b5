"""Where a sample's time goes. It calls the solvers' private stages one at a time."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numba
import numpy as np

import perturbmax as pm
from benchmarks import workloads
from benchmarks.timing import Row, best_seconds
from perturbmax.solvers.cuts import _grid_kernel as cut
from perturbmax.solvers.cuts._grid_layout import Grid, Work
from perturbmax.solvers.trws._run import Run

_CUT_STAGES = ("noise and loading", "sweeps", "settling", "gathering", "search")
_MESSAGE_STAGES = {
    "load": "loading",
    "start_messages": "coarse levels",
    "iterate": "iterations",
    "tighten_bound": "bound",
    "decode": "decoding",
}
_NO_OFFSETS = np.zeros((0, 0, 2))
_UNLIMITED = 2**60


@numba.njit(error_model="numpy", _nrt=False)
def _cut_stage(grid: Grid, work: Work, offsets: np.ndarray, stage: int, sample: int) -> None:
    if stage == 0:
        cut.begin_sample(grid, work, offsets, np.uint64(0), sample)
    elif stage == 1:
        cut.sweep_rounds(grid, work, _UNLIMITED)
    elif stage == 2:
        cut.settle(grid, work)
    elif stage == 3:
        cut.gather_tiles(grid, work, _UNLIMITED)
    else:
        while not cut.search(cut.grid_forest(grid, work)):
            pass


def _shares_row(name: str, seconds: Counter[str]) -> Row:
    return Row(name, ", ".join(f"{stage} {part / seconds.total():.0%}" for stage, part in seconds.items()))


def _cut_row(name: str, model: pm.GridModel, samples: int) -> Row:
    sampler = pm.PerturbMax(model)
    sampler.sample(1, rng=0)
    grid, work = sampler.solver._engine._take_work(sampler._limits)
    seconds: Counter[str] = Counter()
    for sample in range(-1, samples):  # the first compiles
        for stage, stage_name in enumerate(_CUT_STAGES):
            start = time.perf_counter()
            _cut_stage(grid, work, _NO_OFFSETS, stage, sample + 1)
            seconds[stage_name] += (time.perf_counter() - start) * (sample >= 0)
    return _shares_row(name, seconds)


def _stereo_row(sampler: pm.PerturbMax, noise: np.ndarray) -> Row:
    seconds: Counter[str] = Counter()
    running: list[str] = []

    def timed(stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: object) -> object:
            running.append(stage)
            start = time.perf_counter()
            result = method(*arguments)
            running.pop()
            if not running:  # the coarse levels' iterations are their own
                seconds[stage] += time.perf_counter() - start
            return result

        return call

    with mock.patch.multiple(
        Run, **{name: timed(stage, getattr(Run, name)) for name, stage in _MESSAGE_STAGES.items()}
    ):
        (whole,) = best_seconds(lambda: [sampler.solve(noise) for _ in range(5)], rounds=1, warm_up=False)
    seconds["checks"] = whole - seconds.total()
    return _shares_row("Stereo", seconds)


def profile(data: Path) -> Iterator[Row]:
    yield _cut_row("100x100 at C = 4", pm.spin_glass((100, 100), coupling=4, rng=100), 100)
    yield _cut_row("banana1", dict(workloads.photographs(data / "photos"))["banana1"], 20)
    yield _cut_row("The volume", workloads.volume(), 5)
    unary, table = workloads.stereo_arrays()
    sampler, noise = pm.PerturbMax(pm.grid_model(unary, table=table)), np.random.default_rng(0).gumbel(size=unary.shape)
    with warnings.catch_warnings(action="ignore"):
        sampler.solve(noise[None])
        yield _stereo_row(sampler, noise[None])
