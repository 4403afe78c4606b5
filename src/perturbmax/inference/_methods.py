"""Each method's answer to each question, labelled with its kind."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from perturbmax import perturb
from perturbmax._core import (
    ChainEstimate,
    ChainSamples,
    Estimate,
    Integers,
    RunningMean,
    Samples,
    TooLargeError,
    new_key,
)
from perturbmax.exact._elimination import Elimination, exact_log_partition
from perturbmax.inference._request import CHAIN_METHODS, DEFAULT_CHAIN_SAMPLES, DEFAULT_SAMPLES, Request
from perturbmax.perturb._estimators import label_frequencies, pair_frequencies
from perturbmax.perturb._full_noise import full_maxima
from perturbmax.perturb._rejection import sample_by_rejection
from perturbmax.perturb._tree import sample_tree

_USUAL_PARTICLES = 2000  # SMC is asked for more only when more samples than this are wanted


def _exact(value: Any) -> Estimate:
    return Estimate(value=value, stderr=value * 0.0 + 0.0, kind="exact", method="exact")


def _by_smc(ask: Request, read: Callable[[Any], tuple[Any, Any]]) -> Estimate:
    population = ask.population()
    value, stderr = read(population)
    return Estimate(value=value, stderr=stderr, kind="estimate", method="smc", samples=population.count)


def _full_noise_log_z(ask: Request) -> Estimate:
    maxima = RunningMean()
    for _, values in full_maxima(ask.model, ask.samples or DEFAULT_SAMPLES, new_key(ask.rng), ask.threads, ask.limits):
        maxima.add(values)
    return Estimate(
        value=float(maxima.mean),
        stderr=float(maxima.stderr),
        kind="estimate",
        method="gumbel-max",
        samples=maxima.count,
    )


LOG_PARTITION: dict[str, Callable[[Request], Estimate]] = {
    "exact": lambda ask: _exact(exact_log_partition(ask.model, ask.limits)),
    "smc": lambda ask: _by_smc(ask, lambda population: population.log_z()),
    "perturb-max": lambda ask: ask.perturbed(perturb.alpha_bound, ask.alpha),
    "lower-bound": lambda ask: ask.perturbed(perturb.log_partition_lower_bound),
    "gumbel-max": _full_noise_log_z,
}

ENTROPY: dict[str, Callable[[Request], Estimate]] = {
    "exact": lambda ask: _exact(Elimination(ask.model, ask.limits).marginals_and_entropy()[1]),
    "smc": lambda ask: _by_smc(ask, lambda population: population.entropy()),
    "perturb-max": lambda ask: ask.perturbed(perturb.entropy_bound),
}


def _smc_frequencies(ask: Request, count: Callable[[Integers], Any]) -> Estimate:
    return _by_smc(ask, lambda population: population.mean(np.array([count(run) for run in population.labels])))


def _chain_marginals(method: str, ask: Request) -> Estimate:
    run = ask.chains(method, ask.samples or DEFAULT_CHAIN_SAMPLES, keep=False)
    by_chain = run.frequencies.reshape(len(run.frequencies), *ask.model.shape, -1)
    stderr = by_chain.std(axis=0, ddof=1) / math.sqrt(len(by_chain))
    return ChainEstimate(
        value=by_chain.mean(axis=0), stderr=stderr, kind="estimate", method=method, samples=run.count, **run.mixing
    )


MARGINALS: dict[str, Callable[[Request], Estimate]] = {
    "exact": lambda ask: _exact(
        Elimination(ask.model, ask.limits).marginals_and_entropy()[0].reshape(*ask.model.shape, -1)
    ),
    "smc": lambda ask: _smc_frequencies(ask, partial(label_frequencies, ask.model)),
    "perturb-max": lambda ask: ask.perturbed(perturb.perturbed_marginals),
    **{method: partial(_chain_marginals, method) for method in CHAIN_METHODS},
}


def _exact_pairs(ask: Request) -> Estimate:
    states = ask.model.max_cardinality
    joints = np.zeros((len(ask.pairs), states, states))
    watched = list(map(tuple, ask.pairs.tolist()))
    for padded, joint in zip(
        joints, Elimination(ask.model, ask.limits, watched=watched).watched_marginals(), strict=True
    ):
        padded[: joint.shape[0], : joint.shape[1]] = joint
    return _exact(joints)


PAIR_MARGINALS: dict[str, Callable[[Request], Estimate]] = {
    "exact": _exact_pairs,
    "smc": lambda ask: _smc_frequencies(ask, partial(pair_frequencies, ask.model, ask.pairs)),
    "perturb-max": lambda ask: ask.perturbed(perturb.perturbed_pair_marginals, ask.pairs),
}


def _shaped(ask: Request, labels: Integers) -> Integers:
    return labels.reshape(len(labels), *ask.model.shape)


def _exact_samples(method: str, draw: Callable[[Request], Integers]) -> Callable[[Request], Samples]:
    return lambda ask: Samples(labels=_shaped(ask, draw(ask)), kind="exact", method=method)


def _full_noise_labels(ask: Request) -> Integers:
    batches = full_maxima(ask.model, max(ask.size, 1), new_key(ask.rng), ask.threads, ask.limits)
    return np.concatenate([labels for labels, _ in batches])[: ask.size]


def _smc_samples(ask: Request) -> Samples:
    population = ask.population(ask.size if ask.size > _USUAL_PARTICLES else None)
    return Samples(labels=_shaped(ask, population.draw(ask.size, ask.generator())), kind="estimate", method="smc")


def _perturbed_samples(ask: Request) -> Samples:
    labels = ask.sampler(ask.size).sample(ask.size, rng=ask.rng, threads=ask.threads)
    return Samples(labels=labels, kind="approximation", method="perturb-max", distribution="perturb-max")


def _rejection_samples(ask: Request) -> Samples:
    samples = ask.samples or DEFAULT_SAMPLES
    return sample_by_rejection(ask.sampler(100 * samples), ask.size, samples, ask.generator(), ask.limits)


def _chain_samples(method: str, ask: Request) -> Samples:
    """Spread evenly over a run that is long enough to judge."""
    run = ask.chains(method, max(ask.size, ask.samples or 0), keep=True)
    if run.count < ask.size:
        raise TooLargeError(f"the chains drew only {run.count} of {ask.size} samples within the time limit")
    draws, chains, _ = run.labels.shape
    rows = np.linspace(draws - 1, 0, math.ceil(ask.size / chains)).round().astype(int)[::-1]
    labels = run.labels[rows].reshape(-1, ask.model.num_variables)[: ask.size]
    return ChainSamples(labels=_shaped(ask, labels), kind="estimate", method=method, **run.mixing)


SAMPLE: dict[str, Callable[[Request], Samples]] = {
    "exact": _exact_samples("exact", lambda ask: Elimination(ask.model, ask.limits).sample(ask.size, ask.generator())),
    "smc": _smc_samples,
    "perturb-max": _perturbed_samples,
    "gumbel-max": _exact_samples("gumbel-max", _full_noise_labels),
    "top-k": _exact_samples("top-k", lambda ask: Elimination(ask.model, ask.limits).top_k(ask.size, ask.generator())),
    "tree": _exact_samples(
        "tree", lambda ask: sample_tree(ask.model, ask.size, new_key(ask.rng), ask.solver, ask.threads, ask.limits)
    ),
    "rejection": _rejection_samples,
    **{method: partial(_chain_samples, method) for method in CHAIN_METHODS},
}
