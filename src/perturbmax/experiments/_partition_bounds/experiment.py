"""Exact ln Z and the perturb-max bound's gap, beside the values that Balog et al. published."""

from collections.abc import Iterator
from dataclasses import dataclass

import perturbmax as pm
from perturbmax.experiments import UNKNOWN, Row, Seeds, Task, estimate_row, grid, row, setting
from perturbmax.experiments._balog import PUBLISHED, read_instance


@dataclass
class Config:
    """The keys of conf/experiment/partition_bounds.yaml."""

    instances: list[str] = setting(choices=tuple(PUBLISHED))
    samples: int = setting(least=2)


def tasks(config: Config) -> Iterator[Task]:
    """One for each instance."""
    return grid(published, instance=config.instances)


def published(config: Config, seeds: Seeds, instance: str) -> Iterator[Row]:
    """Our two numbers for an instance, and theirs."""
    model, labels = read_instance(instance)
    exact = pm.log_partition(model, "exact")
    bound = pm.log_partition(model, "perturb-max", samples=config.samples, rng=seeds.rng)
    yield estimate_row("log_z", exact, **labels)
    yield row("published_log_z", "exact", float(PUBLISHED[instance]["log_z"]), **labels)
    yield estimate_row("perturb_max_bound", bound, samples=config.samples, **labels)
    yield row("gap", "estimate", bound.value - exact.value, bound.stderr, samples=config.samples, **labels)
    yield row("published_gap", "estimate", float(PUBLISHED[instance]["upper_bound_gap"]), UNKNOWN, **labels)
