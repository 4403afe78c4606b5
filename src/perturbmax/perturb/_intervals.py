"""Finite-sample statements about the mean of M perturbed maxima V of a model with n variables.

They need true Gumbel noise and the plain mean. They do not hold for the entropy estimator, which jumps
when the maximiser changes. Proofs and sources: docs/methods.md.
"""

import math
from collections.abc import Callable

import numpy as np

from perturbmax._core import as_count, as_positive, as_probability

_ORABONA_CONSTANT = 20
_ZETA = {2: math.pi**2 / 6, 3: 1.2020569031595942, 4: math.pi**4 / 90, 5: 1.03692775514337}
_SERIES_BELOW = 1e-3  # there the terms that it leaves out are a part in 1e12
_LOG_ODDS_RANGE = (-300.0, 30.0)  # of Chernoff's parameter
_SEARCH_STEPS = 60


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


def sharp_radius(*, variables: int, samples: int, confidence: float = 0.95) -> float:
    """With probability `confidence`, |mean V - E V| is at most this. It is smaller than `deviation_radius`.

    It is Chernoff's bound for a mean of sums of n independent Gumbel variables, which is V's hardest case.

    Args:
        variables: n, the number of noise terms.
        samples: M.
        confidence: strictly between 0 and 1.

    >>> round(sharp_radius(variables=25, samples=100), 2)
    1.76
    """
    surprise = math.log(2 / (1 - as_probability(confidence, "confidence")))
    variables = as_count(variables, "variables")
    samples = as_count(samples, "samples")
    return _minimum(lambda tilt: (variables * _gumbel_cumulants(tilt) + surprise / samples) / tilt)


def sharp_tail_bound(deviation: float, *, variables: int, samples: int) -> float:
    """The limit on P[mean V >= E V + deviation] behind `sharp_radius`, with the arguments of `tail_bound`."""
    exponent = _minimum(lambda tilt: variables * _gumbel_cumulants(tilt) - tilt * deviation)
    return min(1.0, math.exp(samples * exponent))


def _gumbel_cumulants(tilt: float) -> float:
    """ln E exp(tilt * gamma) for a zero-mean Gumbel variable, where 0 < tilt < 1."""
    if tilt < _SERIES_BELOW:  # the closed form would cancel
        return sum(zeta * tilt**power / power for power, zeta in _ZETA.items())
    return math.lgamma(1 - tilt) - np.euler_gamma * tilt


def _minimum(function: Callable[[float], float]) -> float:
    """Of a function with one dip between 0 and 1. Any argument gives a valid bound, so an inexact search is safe.

    SciPy's optimisers would take longer to import than a small model's ln Z takes to bound.
    """

    def at(log_odds: float) -> float:
        return function(1 / (1 + math.exp(-log_odds)))

    low, high = _LOG_ODDS_RANGE
    for _ in range(_SEARCH_STEPS):
        third = (high - low) / 3
        if at(low + third) < at(high - third):
            high -= third
        else:
            low += third
    return at((low + high) / 2)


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
