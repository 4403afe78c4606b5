"""The cost of a sample against the size of the grid, ours beside PyMaxflow's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import perturbmax as pm
from perturbmax.experiments import Row, Seeds, Task, best_time, grid, row, setting, timed, timing_row
from perturbmax.experiments._scaling.baseline import PyMaxflowBaseline

TIMED = True
_OUR_SAMPLES_FOR_EACH_OF_THEIRS = 5
_SLOW_SECONDS = 2.0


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
    noise[..., 1], drawing = timed(lambda: seeds.rng.logistic(size=model.shape))
    our_labels = sampler.solve(noise)[0]  # this also loads the compiled code
    their_labels, their_cut = timed(lambda: baseline.solve(noise[0, ..., 1]))
    yield row("labels_that_differ_for_the_same_noise", "exact", np.count_nonzero(our_labels != their_labels))

    if their_cut > _SLOW_SECONDS:  # then one sample, under the same noise, has to do
        rounds = 1
        ours = drawing + best_time(lambda: sampler.solve(noise), rounds)
        theirs = drawing + their_cut
    else:
        rounds = config.rounds
        their_samples = math.ceil(config.pixels / side**2)
        our_samples = their_samples * _OUR_SAMPLES_FOR_EACH_OF_THEIRS
        sampler.sample(1, rng=0)
        ours = best_time(lambda: sampler.sample(our_samples, rng=seeds.rng), rounds) / our_samples
        theirs = best_time(lambda: baseline.sample(their_samples, seeds.rng), rounds) / their_samples
    their_map = best_time(lambda: PyMaxflowBaseline(*arrays).maximize_in_place(), rounds)
    yield timing_row("seconds", ours, method="ours")
    yield timing_row("seconds", theirs, method="pymaxflow")
    yield timing_row("seconds", their_map, method="pymaxflow_map")
