"""The talk's spin-glass figure: the perturb-max entropy bound beside the independence bound."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import perturbmax as pm
from perturbmax._core import Integers
from perturbmax.experiments._rows import Row, estimate_row, mean_row, row
from perturbmax.experiments._tasks import SIGNS, Seeds, Task, grid, setting
from perturbmax.perturb import entropy_bound, independence_bound


@dataclass
class Config:
    """The keys of conf/experiment/entropy_bounds.yaml."""

    side: int = setting(least=1, most=7)  # the plug-in entropy packs a labelling into 64 bits
    signs: list[str] = setting(choices=SIGNS)
    couplings: list[float] = setting(least=0)
    instances: int = setting(least=1)
    samples: int = setting(least=2)
    plug_in_side: int = setting(least=1, most=7)
    plug_in_coupling: float = setting(least=0)
    plug_in_instances: int = setting(least=1)
    plug_in_samples: list[int] = setting(least=2)


def tasks(config: Config) -> Iterator[Task]:
    """The spin glasses, grids small enough to count, and the two extreme distributions."""
    yield from grid(bounds, sign=config.signs, coupling=config.couplings, instance=range(config.instances))
    couplings = (0.0, config.plug_in_coupling) if config.plug_in_coupling else (0.0,)
    yield from grid(plug_in, coupling=couplings, instance=range(config.plug_in_instances))
    yield from grid(extremes, model=("point_mass", "uniform"))


def bounds(config: Config, seeds: Seeds, sign: str, coupling: float, instance: int) -> Iterator[Row]:
    """Both bounds on one spin glass, beside the plug-in entropy and the Gibbs distribution's."""
    model = seeds.spin_glass(config.side, sign, coupling, instance)
    sampler = pm.PerturbMax(model)
    labels = {"side": config.side, "samples": config.samples}
    yield from _both_bounds(sampler, config.samples, seeds, **labels)
    yield _plug_in_entropy(sampler.sample(config.samples, rng=seeds.rng), **labels)
    yield estimate_row("gibbs_entropy", pm.entropy(model, "exact"), **labels)


def plug_in(config: Config, seeds: Seeds, coupling: float, instance: int) -> Iterator[Row]:
    """A grid small enough to count. Without couplings the bound is the true entropy, so the gap must close."""
    side = config.plug_in_side
    most = max(config.plug_in_samples)
    sampler = pm.PerturbMax(seeds.spin_glass(side, "attractive", coupling, instance))
    yield from _both_bounds(sampler, most, seeds, side=side, samples=most)
    for samples in config.plug_in_samples:
        yield _plug_in_entropy(sampler.sample(samples, rng=seeds.rng), side=side, samples=samples)


def extremes(config: Config, seeds: Seeds, model: str) -> Iterator[Row]:
    """By the talk's plain average: the centred estimator is zero for a point mass by construction."""
    unary = np.zeros((config.side, config.side, 2))
    if model == "point_mass":
        unary[..., 1] = -np.inf
        entropy = 0.0
    else:
        entropy = config.side**2 * math.log(2)
    batches = pm.PerturbMax(pm.grid_model(unary, 0.0, 0.0)).batches(config.samples, rng=seeds.rng)
    labels = {"side": config.side, "samples": config.samples}
    chosen = np.concatenate([batch.chosen_noise() for batch in batches])
    yield mean_row("perturb_max_bound", chosen, "upper_bound", **labels)
    yield row("gibbs_entropy", "exact", entropy, **labels)


def _both_bounds(sampler: pm.PerturbMax, size: int, seeds: Seeds, **labels: int) -> Iterator[Row]:
    yield estimate_row("perturb_max_bound", entropy_bound(sampler, samples=size, rng=seeds.rng), **labels)
    yield estimate_row("independence_bound", independence_bound(sampler, samples=size, rng=seeds.rng), **labels)


def _plug_in_entropy(labellings: Integers, **labels: int) -> Row:
    """The entropy of the samples' own frequencies. It is biased low, so in expectation a lower bound."""
    bits = labellings.reshape(len(labellings), -1)
    packed = bits @ (1 << np.arange(bits.shape[1]))
    _, counts = np.unique(packed, return_counts=True)
    surprise = np.repeat(-np.log(counts / len(bits)), counts)
    return mean_row("plug_in_entropy_biased_low", surprise, "lower_bound", **labels)
