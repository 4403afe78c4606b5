"""Perturb-max samples beside the PyMaxflow baseline. Noise is included; compilation and preparation are not."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import perturbmax as pm
from benchmarks import workloads
from benchmarks.timing import Row, best_seconds, duration, speed_row
from perturbmax._core import draw_noise
from perturbmax.experiments._scaling.baseline import PyMaxflowBaseline

COUPLINGS = (0.5, 1, 2, 4)
INSTANCES = 3


def _seconds_a_sample(model: pm.GridModel, ours: int, theirs: int) -> np.ndarray:
    sampler, baseline = pm.PerturbMax(model), PyMaxflowBaseline(model.unary, *model.weights.values())
    seconds = best_seconds(
        lambda: sampler.sample(ours, rng=0), lambda: baseline.sample(theirs, np.random.default_rng(0)), rounds=3
    )
    return np.array(seconds) / (ours, theirs)


def _spin_glasses(side: int, coupling: float, ours: int, theirs: int) -> np.ndarray:
    models = (pm.spin_glass((side, side), coupling=coupling, rng=seed) for seed in range(100, 100 + INSTANCES))
    return np.mean([_seconds_a_sample(model, ours, theirs) for model in models], axis=0)


def _mean_row(work: str, pairs: list[np.ndarray], target: str) -> Row:
    ratios = [peer / ours for ours, peer in pairs]
    return Row(work, "", "", f"{statistics.geometric_mean(ratios):.1f}x (least {min(ratios):.1f}x)", target)


def small() -> Iterator[Row]:
    pairs = [_spin_glasses(5, coupling, 200_000, 5000) for coupling in COUPLINGS]
    yield speed_row("5x5 spin glass, one sample", *np.mean(pairs, axis=0), "20x, aim 50x")


def grids() -> Iterator[Row]:
    pairs = []
    for side, ours, theirs in ((10, 10_000, 2000), (100, 60, 20)):
        for coupling in COUPLINGS:
            pairs.append(_spin_glasses(side, coupling, ours, theirs))
            yield speed_row(f"{side}x{side} at C = {coupling}", *pairs[-1])
    yield _mean_row("**Those eight, geometric mean**", pairs, "2x, aim 5x; none below 1x")


def photographs(data: Path) -> Iterator[Row]:
    pairs = []
    for name, model in workloads.photographs(data / "photos"):
        pairs.append(_seconds_a_sample(model, 20, 3))
        yield speed_row(f"Photograph {name}", *pairs[-1])
    yield _mean_row("**The photographs, geometric mean**", pairs, "5x, aim 20x")


def threads() -> Iterator[Row]:
    sampler = pm.PerturbMax(pm.spin_glass((100, 100), coupling=2.0, rng=100))
    two, one = best_seconds(lambda: sampler.sample(1000, rng=0, threads=2), lambda: sampler.sample(1000, rng=0))
    yield Row(
        "Two threads on 100x100, against one", duration(two), duration(one), f"{one / two:.2f}x", "1.7x, aim 1.9x"
    )


def floor(data: Path) -> Iterator[Row]:
    """The least that any sampler must do: draw the noise, and read the model once."""
    models = {
        "5x5": pm.spin_glass((5, 5), rng=100),
        "100x100 at C = 1": pm.spin_glass((100, 100), rng=100),
        "banana1": dict(workloads.photographs(data / "photos"))["banana1"],
    }
    for name, model in models.items():
        sampler, count = pm.PerturbMax(model), 5_000_000 // model.num_variables
        arrays = np.concatenate([model.unary.ravel(), *(weights.ravel() for weights in model.weights.values())])
        arrays = np.tile(arrays, max(1, 2**14 // len(arrays)))
        reads = count * 4 * model.num_variables // len(arrays)
        ours, noise, reading = best_seconds(
            lambda sampler=sampler, count=count: sampler.sample(count, rng=0),
            lambda: [draw_noise(1, 0, (50_000,), logistic=True).size for _ in range(100)],
            lambda arrays=arrays, reads=reads: [arrays.max() for _ in range(reads)],
        )
        least = noise + reading
        yield Row(
            f"{name}, against the floor", duration(ours / count), duration(least / count), f"{ours / least:.1f} of it"
        )
