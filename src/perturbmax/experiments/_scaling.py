"""The cost of a sample against the size of the grid, ours beside PyMaxflow's."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

import perturbmax as pm
from perturbmax.experiments._pymaxflow_baseline import PyMaxflowBaseline
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, row, setting, timed, timing_row

TIMED = True
_OUR_SAMPLES_FOR_EACH_OF_THEIRS = 5


@dataclass
class Config:
    sides: list[int] = setting(least=2)
    couplings: list[float] = setting(least=0)
    pixels: int = setting(least=1)
    rounds: int = setting(least=1)


def tasks(config: Config) -> Iterator[Task]:
    return grid(cost, coupling=config.couplings, side=config.sides)


def cost(config: Config, seeds: Seeds, coupling: float, side: int) -> Iterator[Row]:
    model = seeds.spin_glass(side, "attractive", coupling)
    arrays = (model.unary, *model.weights.values())
    sampler, baseline = pm.PerturbMax(model), PyMaxflowBaseline(*arrays)

    noise = np.zeros((1, side, side, 2))
    noise[..., 1] = seeds.rng.logistic(size=model.shape)
    differing = np.count_nonzero(sampler.solve(noise)[0] != baseline.solve(noise[0, ..., 1]))
    yield row("labels_that_differ_for_the_same_noise", "exact", differing)
    sampler.sample(1, rng=0)  # loads the compiled code

    theirs = math.ceil(config.pixels / side**2)
    ours = theirs * _OUR_SAMPLES_FOR_EACH_OF_THEIRS
    work: dict[str, tuple[Callable[[], object], int]] = {
        "ours": (lambda: sampler.sample(ours, rng=seeds.rng), ours),
        "pymaxflow": (lambda: baseline.sample(theirs, seeds.rng), theirs),
        "pymaxflow_map": (lambda: PyMaxflowBaseline(*arrays).maximize_in_place(), 1),
    }
    for method, (call, count) in work.items():
        yield timing_row("seconds", min(timed(call)[1] for _ in range(config.rounds)) / count, method=method)
