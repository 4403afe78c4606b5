"""Perturb-max, block perturb-max, chains and SMC against exact truth."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

import perturbmax as pm
from perturbmax import learning
from perturbmax._core import Floats, Integers, LazyModule, count_pairs
from perturbmax.experiments import UNKNOWN, Row, Seeds, Task, grid, row, setting, timed, timing_row
from perturbmax.experiments._enumeration import all_labellings, complete_graph
from perturbmax.model import as_pairs

_stats = LazyModule("scipy.stats")

T = TypeVar("T")

REPLICATES = ("instance",)
METHODS = ("perturb-max", "block perturb-max", "gibbs", "metropolis", "swendsen-wang", "smc")
_CHAINS = ("gibbs", "metropolis", "swendsen-wang")
_CHAIN_SWEEPS_A_SAMPLE = 1.5  # with the warm-up
_TIMED_INSTANCES = 2
_UNREACHABLE_RATE = 2e6  # samples a second; asking for these leaves the time limit to end a run
_LEAST_EXPECTED_COUNT = 10
_POLYTOPE_VARIABLES = 4


@dataclass
class Config:
    """The keys of conf/experiment/sampler_accuracy.yaml."""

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
    """Errors by coupling, by time and by data terms; then the exact samplers, and the marginal polytope."""
    instances = range(config.instances)
    data_instances = range(config.data_instances)
    yield from grid(by_coupling, coupling=config.couplings, instance=instances)
    yield from grid(total_variation, coupling=config.couplings, instance=instances)
    yield from grid(by_time, instance=range(_TIMED_INSTANCES))
    yield from grid(data_terms, fields=("none", "data"), coupling=config.data_couplings, instance=data_instances)
    yield from grid(exactness)
    yield from grid(polytope, instance=range(config.polytope_points))


def by_coupling(config: Config, seeds: Seeds, coupling: float, instance: int) -> Iterator[Row]:
    """Each method's marginal error on a spin glass, and the work that it was given."""
    model = seeds.spin_glass(config.side, "attractive", coupling, instance)
    truth = pm.marginals(model, "exact").value
    for method in config.methods:
        found = _ask(pm.marginals, config, seeds, method, model, samples=_sample_count(config, method))
        labels = {"method": method, "side": config.side, "samples": found.samples}
        yield row("marginal_error", "estimate", np.abs(found.value - truth).mean(), UNKNOWN, **labels)
        if isinstance(found, pm.ChainEstimate):
            yield row("r_hat", "estimate", found.r_hat, UNKNOWN, **labels)
            yield row("sweeps", "exact", _CHAIN_SWEEPS_A_SAMPLE * found.samples, **labels)
        elif method == "smc":
            yield row("sweeps", "exact", config.steps * found.samples, **labels)


def total_variation(config: Config, seeds: Seeds, coupling: float, instance: int) -> Iterator[Row]:
    """The distance of the samples' histogram from the truth. Exact samples show what chance alone contributes."""
    model = seeds.spin_glass(config.small_side, "attractive", coupling, instance)
    for method in (*config.methods, "exact"):
        counts, expected = _histograms(config, seeds, method, model)
        distance = np.abs(counts - expected).sum() / 2 / config.small_samples
        labels = {"method": method, "side": config.small_side, "samples": config.small_samples}
        yield row("total_variation", "estimate", distance, UNKNOWN, **labels)


def by_time(config: Config, seeds: Seeds, instance: int) -> Iterator[Row]:
    """Each method's marginal error under each time limit."""
    model = seeds.spin_glass(config.side, "attractive", config.time_coupling, instance)
    truth = pm.marginals(model, "exact").value
    for method in config.methods:
        marginals = partial(_ask, pm.marginals, config, seeds, method, model)
        marginals(samples=1, time_limit=0.01)  # loads the compiled code
        for limit in config.time_limits:
            samples = None if method == "smc" else int(limit * _UNREACHABLE_RATE) + 1
            found, seconds = timed(partial(marginals, samples=samples, time_limit=limit))
            labels = {"method": method, "side": config.side, "coupling": config.time_coupling, "time_limit": limit}
            yield timing_row("seconds", seconds, **labels)
            yield timing_row("marginal_error", np.abs(found.value - truth).mean(), **labels)


def data_terms(config: Config, seeds: Seeds, fields: str, coupling: float, instance: int) -> Iterator[Row]:
    """The same couplings with and without fields.

    Without, every unary marginal is 1/2 by symmetry, which coin flips get right. Pair marginals tell them apart.
    """
    field = 1.0 if fields == "data" else 0.0
    model = seeds.spin_glass(config.side, "attractive", coupling, instance, field=field)
    true_singles = pm.marginals(model, "exact").value.reshape(-1, 2)
    true_pairs = pm.pair_marginals(model, "exact").value
    for method in (*config.methods, "coin flips"):
        labels = {"method": method, "side": config.side, "samples": _sample_count(config, method)}
        pairs, r_hat = _pair_marginals(config, seeds, method, model)
        singles = _unary_marginals(pairs, model)
        total_variations = np.abs(pairs - true_pairs).sum(axis=(1, 2)) / 2
        yield row("marginal_error", "estimate", np.abs(singles - true_singles).mean(), UNKNOWN, **labels)
        yield row("pair_marginal_error", "estimate", total_variations.mean(), UNKNOWN, **labels)
        if r_hat is not None:
            yield row("r_hat", "estimate", r_hat, UNKNOWN, **labels)


def exactness(config: Config, seeds: Seeds) -> Iterator[Row]:
    """Pearson's test of the three exact samplers. Unary noise, which is not exact, shows that it has power."""
    chain = pm.spin_glass((1, 6), coupling=1.5, attractive=False, rng=seeds.rng)
    loopy = pm.spin_glass((2, 3), coupling=1.5, attractive=False, rng=seeds.rng)
    for method, model in (("gumbel-max", loopy), ("rejection", loopy), ("tree", chain), ("perturb-max", chain)):
        p_value = _p_value(*_histograms(config, seeds, method, model))
        yield row("p_value", "estimate", p_value, UNKNOWN, method=method, samples=config.small_samples)


def polytope(config: Config, seeds: Seeds, instance: int) -> Iterator[Row]:
    """The moments of a random distribution with full support lie inside the marginal polytope."""
    cardinalities = np.full(_POLYTOPE_VARIABLES, 2)
    edges = complete_graph(_POLYTOPE_VARIABLES)
    indicators = np.eye(2)[all_labellings(cardinalities.tolist())]
    chances = seeds.rng.dirichlet(np.ones(len(indicators)))
    singles = np.tensordot(chances, indicators, axes=1)
    pairs = np.einsum("y,yes,yet->est", chances, indicators[:, edges[:, 0]], indicators[:, edges[:, 1]])
    model, _ = learning.match_moments(
        cardinalities, edges, (singles, pairs), steps=config.polytope_steps, samples=4000, rate=0.5, rng=seeds.rng
    )
    reached = pm.pair_marginals(model, "perturb-max", samples=10**6, rng=seeds.rng)
    yield row("largest_moment_error", "estimate", np.abs(reached.value - pairs).max(), reached.stderr.max())
    independent = singles[edges[:, 0], :, None] * singles[edges[:, 1], None, :]
    yield row("largest_moment_error_with_no_edges", "exact", np.abs(independent - pairs).max())


def _ask(verb: Callable[..., T], config: Config, seeds: Seeds, method: str, *arguments: object, **options: object) -> T:
    """Call a verb by one of `METHODS`, with the options that the config has for it."""
    if method == "block perturb-max":
        method = "perturb-max"
        options["blocks"] = (config.block_side, config.block_side)
    if method == "smc" and "time_limit" not in options:
        options["steps"] = config.steps
    with warnings.catch_warnings(action="ignore", category=pm.AccuracyWarning):  # the table records the errors
        return verb(*arguments, method=method, rng=seeds.rng, **options)


def _sample_count(config: Config, method: str) -> int:
    return config.particles if method == "smc" else config.samples


def _pair_marginals(config: Config, seeds: Seeds, method: str, model: pm.Model) -> tuple[Floats, float | None]:
    """A method's for every edge, and R-hat if it is a chain."""
    samples = _sample_count(config, method)
    labels: Integers
    if method == "coin flips":
        labels, r_hat = seeds.rng.integers(2, size=(samples, model.num_variables)), None
    elif method in _CHAINS:  # they have no verb for pairs
        drawn = _ask(pm.sample, config, seeds, method, model, samples)
        assert isinstance(drawn, pm.ChainSamples)
        labels, r_hat = drawn.labels.reshape(samples, -1), drawn.r_hat
    else:
        return _ask(pm.pair_marginals, config, seeds, method, model, samples=samples).value, None
    edges = as_pairs(model, None)
    counts = np.zeros((len(edges), 2, 2))
    count_pairs(labels, edges, counts)
    return counts / samples, r_hat


def _unary_marginals(pairs: Floats, model: pm.Model) -> Floats:
    """Those that the edges' marginals imply."""
    first, second = as_pairs(model, None).T
    singles = np.empty((model.num_variables, 2))
    singles[first] = pairs.sum(axis=2)
    singles[second] = pairs.sum(axis=1)
    return singles


def _histograms(config: Config, seeds: Seeds, method: str, model: pm.Model) -> tuple[Floats, Floats]:
    """How often a method drew each labelling, and how often it should have."""
    drawn = _ask(pm.sample, config, seeds, method, model, config.small_samples).labels
    labellings = all_labellings(model.cardinalities.tolist())
    numbers = np.ravel_multi_index(drawn.reshape(len(drawn), -1).T, model.cardinalities)
    counts = np.bincount(numbers, minlength=len(labellings)).astype(float)
    scores = model.score(labellings.reshape(-1, *model.shape))
    chances = np.exp(scores - pm.log_partition(model, "exact").value)
    return counts, chances * len(drawn)


def _p_value(counts: Floats, expected: Floats) -> float:
    """The rare labellings are pooled, since the test needs a fair count in every bin."""
    is_rare = expected <= max(_LEAST_EXPECTED_COUNT, expected.min())
    pooled_counts = np.append(counts[~is_rare], counts[is_rare].sum())
    pooled_expected = np.append(expected[~is_rare], expected[is_rare].sum())
    return _stats.chisquare(pooled_counts, pooled_expected).pvalue
