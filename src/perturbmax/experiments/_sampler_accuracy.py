"""Perturb-max, block perturb-max, chains and SMC against exact truth."""

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import perturbmax as pm
from perturbmax._core import Floats, Integers
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, row, setting, timed, timing_row

METHODS = ("perturb-max", "block perturb-max", "gibbs", "metropolis", "swendsen-wang", "smc")
_LEAST_EXPECTED_COUNT = 10
_POLYTOPE_VARIABLES = 4
AMPLIFIES_ROUNDING = True


@dataclass
class Config:
    methods: list[str] = setting(choices=METHODS)
    side: int = setting(least=2, most=16)
    block_side: int = setting(least=1, most=4)
    couplings: list[float] = setting(least=0)
    instances: int = setting(least=2)
    samples: int = setting(least=1)
    particles: int = setting(least=1)
    steps: int = setting(least=1)
    small_side: int = setting(least=2, most=4)
    small_samples: int = setting(least=1000)
    time_coupling: float = setting(least=0)
    time_limits: list[float] = setting(least=0.001)
    data_couplings: list[float] = setting(least=0)
    data_instances: int = setting(least=2)
    polytope_points: int = setting(least=1)
    polytope_steps: int = setting(least=1)


def tasks(config: Config) -> Iterator[Task]:
    instances = range(config.instances)
    yield from grid(by_coupling, coupling=config.couplings, instance=instances)
    yield from grid(total_variation, coupling=config.couplings, instance=instances)
    yield from grid(by_time, instance=range(2))
    yield from grid(
        data_terms, fields=("none", "data"), coupling=config.data_couplings, instance=range(config.data_instances)
    )
    yield from grid(exactness)
    yield from grid(polytope, instance=range(config.polytope_points))


def _ask(verb: Any, config: Config, seeds: Seeds, method: str, *arguments: Any, **options: Any) -> Any:
    if method == "block perturb-max":
        method, options["blocks"] = "perturb-max", (config.block_side, config.block_side)
    if method == "smc" and "time_limit" not in options:
        options["steps"] = config.steps
    with warnings.catch_warnings(action="ignore", category=pm.AccuracyWarning):  # the table records the errors
        return verb(*arguments, method=method, rng=seeds.rng, **options)


def _marginal_errors(config: Config, seeds: Seeds, model: pm.Model) -> Iterator[Row]:
    truth = pm.marginals(model, "exact").value
    for method in config.methods:
        found = _ask(
            pm.marginals, config, seeds, method, model, samples=config.particles if method == "smc" else config.samples
        )
        labels = {"method": method, "side": config.side, "samples": found.samples}
        yield row("marginal_error", "estimate", np.abs(found.value - truth).mean(), np.nan, **labels)
        if isinstance(found, pm.ChainEstimate):
            yield row("r_hat", "estimate", found.r_hat, np.nan, **labels)


def by_coupling(config: Config, seeds: Seeds, coupling: float, instance: int) -> Iterator[Row]:
    return _marginal_errors(config, seeds, seeds.spin_glass(config.side, "attractive", coupling, instance))


def data_terms(config: Config, seeds: Seeds, fields: str, coupling: float, instance: int) -> Iterator[Row]:
    """The same couplings with and without fields. Without, every marginal is 1/2 by symmetry."""
    model = seeds.spin_glass(config.side, "attractive", coupling, instance, field=float(fields == "data"))
    return _marginal_errors(config, seeds, model)


def by_time(config: Config, seeds: Seeds, instance: int) -> Iterator[Row]:
    model = seeds.spin_glass(config.side, "attractive", config.time_coupling, instance)
    truth = pm.marginals(model, "exact").value
    for method in config.methods:
        _ask(pm.marginals, config, seeds, method, model, samples=1, time_limit=0.01)  # loads the compiled code
        for limit in config.time_limits:
            options = {"samples": None if method == "smc" else int(limit * 2e6) + 1, "time_limit": limit}
            found, seconds = timed(partial(_ask, pm.marginals, config, seeds, method, model, **options))
            labels = {"method": method, "side": config.side, "coupling": config.time_coupling, "time_limit": limit}
            yield timing_row("seconds", seconds, **labels)
            yield timing_row("marginal_error", np.abs(found.value - truth).mean(), **labels)


def _histograms(model: pm.Model, labels: Integers) -> tuple[Floats, Floats]:
    """How often each labelling came, and how often it should."""
    every = np.indices(model.cardinalities.tolist()).reshape(model.num_variables, -1).T
    chances = np.exp(model.score(every.reshape(-1, *model.shape)) - pm.log_partition(model, "exact").value)
    seen = np.ravel_multi_index(labels.reshape(len(labels), -1).T, model.cardinalities)
    return np.bincount(seen, minlength=len(every)).astype(float), chances * len(labels)


def total_variation(config: Config, seeds: Seeds, coupling: float, instance: int) -> Iterator[Row]:
    """Exact samples show what the finite sample alone contributes."""
    model = seeds.spin_glass(config.small_side, "attractive", coupling, instance)
    for method in (*config.methods, "exact"):
        counts, expected = _histograms(
            model, _ask(pm.sample, config, seeds, method, model, config.small_samples).labels
        )
        distance = np.abs(counts - expected).sum() / 2 / config.small_samples
        yield row(
            "total_variation",
            "estimate",
            distance,
            np.nan,
            method=method,
            side=config.small_side,
            samples=config.small_samples,
        )


def exactness(config: Config, seeds: Seeds) -> Iterator[Row]:
    from scipy.stats import chisquare

    chain, loopy = (pm.spin_glass(shape, coupling=1.5, attractive=False, rng=seeds.rng) for shape in ((1, 6), (2, 3)))
    for method, model in (("gumbel-max", loopy), ("rejection", loopy), ("tree", chain), ("perturb-max", chain)):
        counts, expected = _histograms(
            model, _ask(pm.sample, config, seeds, method, model, config.small_samples).labels
        )
        rare = expected <= max(_LEAST_EXPECTED_COUNT, expected.min())
        pooled = (np.append(values[~rare], values[rare].sum()) for values in (counts, expected))
        yield row("p_value", "estimate", chisquare(*pooled).pvalue, np.nan, method=method, samples=config.small_samples)


def polytope(config: Config, seeds: Seeds, instance: int) -> Iterator[Row]:
    """The moments of a random distribution with full support lie inside the marginal polytope."""
    from perturbmax.learning._moments import match_moments

    count = _POLYTOPE_VARIABLES
    edges = np.array(list(itertools.combinations(range(count), 2)))
    chosen = np.eye(2)[np.indices([2] * count).reshape(count, -1).T]
    chances = seeds.rng.dirichlet(np.ones(len(chosen)))
    pairs = np.einsum("y,yes,yet->est", chances, chosen[:, edges[:, 0]], chosen[:, edges[:, 1]])
    targets = np.tensordot(chances, chosen, axes=1), pairs
    model, _ = match_moments(
        np.full(count, 2), edges, targets, steps=config.polytope_steps, samples=4000, rate=0.5, rng=seeds.rng
    )
    reached = pm.pair_marginals(model, "perturb-max", samples=10**6, rng=seeds.rng)
    yield row("largest_moment_error", "estimate", np.abs(reached.value - pairs).max(), reached.stderr.max())
