"""How near perturb-max marginals are to Gibbs marginals, on spin glasses and on models fitted to real data."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

import perturbmax as pm
from perturbmax.experiments import UNKNOWN, Row, Seeds, Task, grid, row, setting
from perturbmax.experiments._fitted_models import FAMILIES
from perturbmax.experiments._models import SIGNS, NoiseSettings

REPLICATES = ("instance",)


@dataclass
class Config(NoiseSettings):
    """The keys of conf/experiment/marginal_accuracy.yaml."""

    side: int = setting(least=2, most=16)
    signs: list[str] = setting(choices=SIGNS)
    couplings: list[float] = setting(least=0)
    families: list[str] = setting(choices=tuple(FAMILIES))
    instances: int = setting(least=2)
    samples: int = setting(least=1)


def tasks(config: Config) -> Iterator[Task]:
    """One for each family of fitted models, and one for each spin glass."""
    yield from grid(fitted, family=config.families)
    yield from grid(spin_glasses, sign=config.signs, coupling=config.couplings, instance=range(config.instances))


def spin_glasses(config: Config, seeds: Seeds, sign: str, coupling: float, instance: int) -> Iterator[Row]:
    """The errors on one grid."""
    return _errors(config, seeds, seeds.spin_glass(config.side, sign, coupling, instance), side=config.side)


def fitted(config: Config, seeds: Seeds, family: str) -> Iterator[Row]:
    """The errors on each model of a family."""
    for instance, model in enumerate(FAMILIES[family](config.instances, seeds.rng)):
        yield from _errors(config, seeds, model, instance=instance)


def _errors(config: Config, seeds: Seeds, model: pm.Model, **labels: object) -> Iterator[Row]:
    """Of perturb-max, and of two answers that need no samples. Variables that the model fixes do not count."""
    truth = pm.marginals(model, "exact").value.reshape(-1, 2)
    fields = np.zeros_like(truth)
    for scope, table in model.factors:
        if len(scope) == 1:
            fields[scope] += table
    is_free = np.isfinite(fields).all(axis=1)
    method = pm.Perturbed(samples=config.samples, noise=config.noise, scale=config.scale)
    labels |= config.departures
    answers = {
        "perturb-max": pm.marginals(model, method, rng=seeds.rng).value,
        "no edges": special.softmax(fields, axis=1),
        "MAP labels": np.eye(2)[pm.maximize(model).labels],
    }
    for name, answer in answers.items():
        error = np.abs(answer.reshape(-1, 2) - truth)[is_free].mean()
        yield row("marginal_error", "estimate", error, UNKNOWN, method=name, samples=config.samples, **labels)
