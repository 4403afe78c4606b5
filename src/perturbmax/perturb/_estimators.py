"""What perturb-max samples estimate. Each is a stream, so memory does not grow with the sample count."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import Estimate, Floats, Integers, RandomSource, RunningMean, UnsupportedModelError, new_key
from perturbmax.model._model import Model, as_pairs
from perturbmax.perturb._sampler import PerturbMax

METHOD = "perturb-max"


def perturbed_marginals(sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1) -> Estimate:
    """The label frequencies, shape (*shape, k). The standard error does not cover their distance from Gibbs."""
    counts, seen = np.zeros((sampler.model.num_variables, sampler.model.max_cardinality)), 0
    for labels in sampler._label_batches(samples, rng, threads):
        _count(labels, counts)
        seen += len(labels)
    return _as_frequencies(counts.reshape(*sampler.model.shape, -1), seen)


def perturbed_pair_marginals(
    sampler: PerturbMax, pairs: ArrayLike | None = None, *, samples: int, rng: RandomSource = None, threads: int = 1
) -> Estimate:
    """The joint frequencies of `pairs`, by default the model's edges: the gradient of E V in their tables."""
    model, edges, seen = sampler.model, as_pairs(sampler.model, pairs), 0
    counts = np.zeros((len(edges), model.max_cardinality, model.max_cardinality))
    for labels in sampler._label_batches(samples, rng, threads):
        counts += pair_frequencies(model, edges, labels) * len(labels)
        seen += len(labels)
    return _as_frequencies(counts.round(), seen)


def label_frequencies(model: Model, labels: Integers) -> Floats:
    counts = np.zeros((model.num_variables, model.max_cardinality))
    _count(labels, counts)
    return counts.reshape(*model.shape, -1) / len(labels)


def pair_frequencies(model: Model, edges: Integers, labels: Integers) -> Floats:
    from perturbmax._kernels.statistics import count_pairs

    counts = np.zeros((len(edges), model.max_cardinality, model.max_cardinality))
    count_pairs(labels, edges, counts)
    return counts / len(labels)


def _as_frequencies(counts: Floats, seen: int) -> Estimate:
    counts /= seen
    stderr = np.sqrt(counts * (1 - counts) / (seen - 1)) if seen > 1 else counts + np.inf
    return Estimate(
        value=counts, stderr=stderr, kind="approximation", method=METHOD, distribution="perturb-max", samples=seen
    )


def entropy_bound(sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1) -> Estimate:
    """Bound the entropy of the perturb-max distribution from above by the expected noise on the maximiser.

    The bound never exceeds the sum of the marginal entropies. It says nothing about the Gibbs distribution.
    """
    totals = RunningMean()
    for terms in _centred_noise(sampler, samples, rng, threads):
        totals.add(terms.sum(axis=1))
    return Estimate(
        value=float(totals.mean),
        stderr=float(totals.stderr),
        kind="upper_bound",
        method=METHOD,
        distribution="perturb-max",
        samples=totals.count,
    )


def uncertainty(sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1) -> Estimate:
    """Each variable's share of `entropy_bound`, of the model's shape (Maji et al. 2014); or each block's."""
    shares, shape = RunningMean(), -1 if sampler.blocks else sampler.model.shape
    for terms in _centred_noise(sampler, samples, rng, threads):
        shares.add(terms)
    return Estimate(
        value=shares.mean.reshape(shape),
        stderr=shares.stderr.reshape(shape),
        kind="estimate",
        method=METHOD,
        distribution="perturb-max",
        samples=shares.count,
    )


def independence_bound(sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1) -> Estimate:
    """The sum of the perturb-max marginals' entropies: the classical, and never tighter, entropy bound.

    The frequencies are plugged in, which reads low by about (k - 1) / (2 samples) for each uncertain
    variable. The standard error is the delta method's, from a second pass over the same samples.
    """
    seed = new_key(rng)
    frequencies = perturbed_marginals(sampler, samples=samples, rng=seed, threads=threads).value
    frequencies = frequencies.reshape(sampler.model.num_variables, -1)
    surprise = -np.log(frequencies, out=np.zeros_like(frequencies), where=frequencies > 0)
    totals = RunningMean()
    for labels in sampler._label_batches(samples, seed, threads):
        totals.add(surprise[np.arange(len(surprise)), labels].sum(axis=1))
    return Estimate(
        value=float(totals.mean),
        stderr=float(totals.stderr),
        kind="upper_bound",
        method="independence",
        distribution="perturb-max",
        samples=totals.count,
    )


def _count(labels: Integers, counts: Floats) -> None:
    from perturbmax._kernels.statistics import count_labels

    count_labels(labels, counts)


def _centred_noise(sampler: PerturbMax, samples: int, rng: RandomSource, threads: int) -> Iterator[Floats]:
    """The noise on each variable's label, less a term of mean zero that takes most of its variance with it.

    That term is the variable's noise averaged under the label frequencies of the *other* samples so far,
    which are independent of it. A variable that never changes its label gets exactly zero.
    """
    from perturbmax._kernels.statistics import centre_chosen

    counts, seen, waiting = np.zeros(sampler.noise_shape), 0, []
    for batch in sampler.batches(samples, rng=rng, threads=threads):
        if not np.all(batch.solutions.optimal):
            raise UnsupportedModelError("the entropy bound needs exact maximisers, and the solver did not prove them")
        _count(batch.choices, counts)
        seen += len(batch.labels)
        waiting.append(batch)
        while waiting and (
            seen > 1 or samples == 1 or not sampler._limits.seconds_left
        ):  # a lone first sample waits for one to be centred by
            ready = waiting.pop()
            terms = np.empty(ready.choices.shape)
            centre_chosen(ready.noise, ready.choices, counts, seen - 1, terms)
            yield terms
