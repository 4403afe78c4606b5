"""The cost of a sample against the size of the grid, ours beside PyMaxflow's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import perturbmax as pm
from perturbmax.experiments._pymaxflow_baseline import PyMaxflowBaseline
from perturbmax.experiments._rows import Row, best_time, row, timing_row
from perturbmax.experiments._tasks import Seeds, Task, grid, setting

TIMED = True
_OUR_SAMPLES_FOR_EACH_OF_THEIRS = 5


@dataclass
class Config:
    """The keys of conf/experiment/scaling.yaml."""

    sides: list[int] = setting(least=2)
    couplings: list[float] = setting(least=0)
    pixels: int = setting(least=1)
    rounds: int = setting(least=1)


def tasks(config: Config) -> Iterator[Task]:
    """One for each coupling strength and size."""
    return grid(cost, coupling=config.couplings, side=config.sides)


def cost(config: Config, seeds: Seeds, coupling: float, side: int) -> Iterator[Row]:
    """The seconds for one sample, once both sides have been seen to give the same labels."""
    model = seeds.spin_glass(side, "attractive", coupling)
    arrays = (model.unary, model.weights["horizontal"], model.weights["vertical"])
    sampler = pm.PerturbMax(model)
    baseline = PyMaxflowBaseline(*arrays)

    noise = np.zeros((1, side, side, 2))
    noise[..., 1] = seeds.rng.logistic(size=model.shape)
    differing = np.count_nonzero(sampler.solve(noise)[0] != baseline.solve(noise[0, ..., 1]))
    yield row("labels_that_differ_for_the_same_noise", "exact", differing)
    sampler.sample(1, rng=0)  # loads the compiled code

    their_samples = math.ceil(config.pixels / side**2)
    our_samples = their_samples * _OUR_SAMPLES_FOR_EACH_OF_THEIRS
    ours = best_time(lambda: sampler.sample(our_samples, rng=seeds.rng), config.rounds)
    theirs = best_time(lambda: baseline.sample(their_samples, seeds.rng), config.rounds)
    their_map = best_time(lambda: PyMaxflowBaseline(*arrays).maximize_in_place(), config.rounds)
    yield timing_row("seconds", ours / our_samples, method="ours")
    yield timing_row("seconds", theirs / their_samples, method="pymaxflow")
    yield timing_row("seconds", their_map, method="pymaxflow_map")
