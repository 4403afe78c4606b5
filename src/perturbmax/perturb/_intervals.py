"""Finite-sample statements about the mean of M perturbed maxima V of a model with n variables.

They need true Gumbel noise and the plain mean. They do not hold for the entropy estimator, which jumps
when the maximiser changes. Proofs and sources: docs/methods.md.
"""

import math

from perturbmax._core import as_count, as_positive, as_probability

_ORABONA_CONSTANT = 20


def tail_bound(deviation: float, *, variables: int, samples: int) -> float:
    """A limit on P[mean V >= E V + deviation] (Orabona et al. 2014).

    Args:
        deviation: zero or more.
        variables: n, the number of noise terms.
        samples: M.
    """
    deviation = as_positive(deviation, "deviation", or_zero=True)
    rate = min(deviation, deviation**2 / as_count(variables, "variables"))
    return math.exp(-as_count(samples, "samples") * rate / _ORABONA_CONSTANT)


def deviation_radius(*, variables: int, samples: int, confidence: float = 0.95) -> float:
    """With probability `confidence`, |mean V - E V| is at most this (Orabona et al. 2014).

    Args:
        variables: n, the number of noise terms.
        samples: M.
        confidence: strictly between 0 and 1.
    """
    failure = 1 - as_probability(confidence, "confidence")
    linear = _ORABONA_CONSTANT * math.log(2 / failure) / as_count(samples, "samples")
    return max(linear, math.sqrt(as_count(variables, "variables") * linear))


def certificate_radius(*, variables: int, samples: int, confidence: float = 0.95) -> float:
    """With probability `confidence`, ln Z is at most mean V plus this.

    Args:
        variables: n, the number of noise terms.
        samples: M.
        confidence: strictly between 0 and 1.
    """
    failure = 1 - as_probability(confidence, "confidence")
    variance = math.pi**2 / 6 * as_count(variables, "variables") / as_count(samples, "samples")
    return math.sqrt(2 * variance * math.log(1 / failure))
