"""Bounds on ln Z from perturbed maxima. Each holds in expectation; docs/methods.md has the proofs."""

import math
import warnings

import numpy as np

from perturbmax._core import (
    AccuracyWarning,
    Estimate,
    InvalidInputError,
    PartitionBound,
    RandomSource,
    RunningMean,
    as_floats,
    as_probability,
)
from perturbmax.perturb._intervals import certificate_radius, deviation_radius
from perturbmax.perturb._sampler import PerturbMax

_SAMPLES_PER_FOURTH_MOMENT = 20


def log_partition_bound(
    sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1, confidence: float = 0.95
) -> PartitionBound:
    """Bound ln Z from above by the expected perturbed maximum. It is tight for independent variables or blocks."""
    confidence = as_probability(confidence, "confidence")
    maxima = RunningMean()
    for batch in sampler.batches(samples, rng=rng, threads=threads):
        maxima.add(batch.maxima())
    mean, terms = float(maxima.mean), sampler.noise_shape[0]
    radius = deviation_radius(variables=terms, samples=maxima.count, confidence=confidence)
    return PartitionBound(
        value=mean,
        stderr=float(maxima.stderr),
        kind="upper_bound",
        method="perturb-max",
        samples=maxima.count,
        confidence=confidence,
        interval=(mean - radius, mean + radius),
        certificate=mean + certificate_radius(variables=terms, samples=maxima.count, confidence=confidence),
    )


def log_partition_lower_bound(
    sampler: PerturbMax, *, samples: int, rng: RandomSource = None, threads: int = 1
) -> Estimate:
    """Bound ln Z from below, with the noise divided by the number of its terms. It is loose, and any solver will do."""
    values = RunningMean()
    for batch in sampler._batches(samples, rng, threads, scale=1 / sampler.noise_shape[0]):
        scores = batch.scores()
        if scores.min() == -np.inf:
            return Estimate(value=-np.inf, stderr=0.0, kind="lower_bound", method="lower-bound")
        values.add(scores)
    return Estimate(
        value=float(values.mean),
        stderr=float(values.stderr),
        kind="lower_bound",
        method="lower-bound",
        samples=values.count,
    )


def alpha_bound(
    sampler: PerturbMax, alpha: float, *, samples: int, rng: RandomSource = None, threads: int = 1
) -> Estimate:
    """The upper bound U(alpha) of Balog et al. (2017), for alpha > -1. U(0) is `log_partition_bound`.

    It takes the log of a sample mean. For alpha > 0 that reads high, which keeps it a bound. For alpha < 0
    it reads low, so the result is called an approximation unless the samples are enough for that not to matter.
    """
    if as_floats(alpha, "alpha").ndim or not -1 < alpha < math.inf:
        raise InvalidInputError(f"alpha must be a number above -1, not {alpha!r}")
    if alpha == 0:
        return log_partition_bound(sampler, samples=samples, rng=rng, threads=threads)
    maxima, log_sums = RunningMean(), np.full(2, -np.inf)
    for batch in sampler.batches(samples, rng=rng, threads=threads):
        values = batch.maxima()
        maxima.add(values)
        log_sums = np.logaddexp(log_sums, np.logaddexp.reduce(np.outer([-alpha, -2 * alpha], values), axis=1))
    count, terms = maxima.count, sampler.noise_shape[0]
    log_mean, log_square = log_sums - math.log(count)
    spread = max(0.0, math.expm1(log_square - 2 * log_mean))
    # The standard error rests on the weights' fourth moment, which for near-normal V is exp(4 alpha^2 Var V).
    exponent = 4 * alpha**2 * count * float(maxima.stderr) ** 2
    trusted = alpha > 0 or (alpha > -0.25 and exponent < math.log(count / _SAMPLES_PER_FOURTH_MOMENT))
    if not trusted:
        message = f"at alpha = {alpha:g} a few samples dominate, so the value may fall below ln Z; move alpha towards 0"
        warnings.warn(message, AccuracyWarning, stacklevel=2)
    return Estimate(
        value=float(terms * (math.lgamma(1 + alpha) / alpha + np.euler_gamma) - log_mean / alpha),
        stderr=math.sqrt(spread / (count - 1)) / abs(alpha) if count > 1 else math.inf,
        kind="upper_bound" if trusted else "approximation",
        method="perturb-max",
        samples=count,
    )
