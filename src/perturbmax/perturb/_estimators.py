"""What perturb-max samples estimate. Each is a stream, so memory does not grow with the sample count."""

from collections.abc import Iterator

import numpy as np

from perturbmax.model._checks import Floats, Integers, RandomSource, as_probability
from perturbmax.model._errors import UnsupportedModelError
from perturbmax.model._results import Estimate, PartitionBound
from perturbmax.perturb._intervals import certificate_radius, deviation_radius
from perturbmax.perturb._moments import RunningMean
from perturbmax.perturb._noise import new_key
from perturbmax.perturb._sampler import PerturbMax

METHOD = "perturb-max"


def log_partition_bound(
    sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1, confidence: float = 0.95
) -> PartitionBound:
    """Bound ln Z from above by the expected perturbed maximum. It is tight for independent variables."""
    confidence = as_probability(confidence, "confidence")
    maxima = RunningMean()
    for batch in sampler.batches(samples, rng=rng, threads=threads):
        maxima.add(batch.maxima())
    mean, variables = float(maxima.mean), sampler.model.num_variables
    radius = deviation_radius(variables=variables, samples=samples, confidence=confidence)
    return PartitionBound(
        value=mean,
        stderr=float(maxima.stderr),
        kind="upper_bound",
        method=METHOD,
        samples=samples,
        confidence=confidence,
        interval=(mean - radius, mean + radius),
        certificate=mean + certificate_radius(variables=variables, samples=samples, confidence=confidence),
    )


def perturbed_marginals(sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1) -> Estimate:
    """The label frequencies, shape (*shape, k). The standard error does not cover their distance from Gibbs."""
    counts = _new_counts(sampler)
    for labels in sampler._label_batches(samples, rng, threads):
        _count(labels, counts)
    counts /= samples
    frequencies = counts.reshape(*sampler.model.shape, -1)
    stderr = np.sqrt(frequencies * (1 - frequencies) / (samples - 1)) if samples > 1 else frequencies + np.inf
    return Estimate(
        value=frequencies,
        stderr=stderr,
        kind="approximation",
        method=METHOD,
        distribution="perturb-max",
        samples=samples,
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
        samples=samples,
    )


def uncertainty(sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1) -> Estimate:
    """Each variable's share of `entropy_bound`, of the model's shape (Maji et al. 2014)."""
    shares = RunningMean()
    for terms in _centred_noise(sampler, samples, rng, threads):
        shares.add(terms)
    return Estimate(
        value=shares.mean.reshape(sampler.model.shape),
        stderr=shares.stderr.reshape(sampler.model.shape),
        kind="estimate",
        method=METHOD,
        distribution="perturb-max",
        samples=samples,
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
        samples=samples,
    )


def _new_counts(sampler: PerturbMax) -> Floats:
    return np.zeros((sampler.model.num_variables, sampler.model.max_cardinality))


def _count(labels: Integers, counts: Floats) -> None:
    from perturbmax._kernels.statistics import count_labels

    count_labels(labels, counts)


def _centred_noise(sampler: PerturbMax, samples: int, rng: RandomSource, threads: int) -> Iterator[Floats]:
    """The noise on each variable's label, less a term of mean zero that takes most of its variance with it.

    That term is the variable's noise averaged under the label frequencies of the *other* samples so far,
    which are independent of it. A variable that never changes its label gets exactly zero.
    """
    from perturbmax._kernels.statistics import centre_chosen

    counts, seen, waiting = _new_counts(sampler), 0, []
    for batch in sampler.batches(samples, rng=rng, threads=threads):
        if not np.all(batch.solutions.optimal):
            raise UnsupportedModelError("the entropy bound needs exact maximisers, and the solver did not prove them")
        _count(batch.labels, counts)
        seen += len(batch.labels)
        waiting.append(batch)
        while waiting and (seen > 1 or samples == 1):  # a lone first sample waits for one to be centred by
            ready = waiting.pop()
            terms = np.empty(ready.labels.shape)
            centre_chosen(ready.noise, ready.labels, counts, seen - 1, terms)
            yield terms
