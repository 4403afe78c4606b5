"""What the verbs return. Each result says what kind of number it holds."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from perturbmax.model._checks import Integers

Kind: TypeAlias = Literal["exact", "upper_bound", "lower_bound", "estimate", "approximation"]
Distribution: TypeAlias = Literal["gibbs", "perturb-max"]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A number, or an array of them, with its Monte Carlo standard error.

    `stderr` is 0 for exact values and inf after a single sample. It never covers the bias of an
    approximation or the slack of a bound. A sampled bound holds in expectation.
    """

    value: Any
    stderr: Any
    kind: Kind
    method: str
    distribution: Distribution = "gibbs"
    samples: int = 0


@dataclass(frozen=True, kw_only=True)
class PartitionBound(Estimate):
    """The mean perturbed maximum V, whose expectation is at least ln Z, with two finite-sample statements.

    Each holds with probability `confidence`: `interval` contains the expectation of V, and ln Z is at
    most `certificate`.
    """

    confidence: float
    interval: tuple[float, float]
    certificate: float


@dataclass(frozen=True, kw_only=True)
class MapResult:
    """The best labels found. No labels score above `upper_bound`, which is `gap` higher.

    `optimal` is true only when proved. Otherwise the score is a lower bound on the best one.
    """

    labels: Integers
    score: float
    upper_bound: float
    gap: float
    optimal: bool
    kind: Kind
    method: str
    distribution: Distribution = "gibbs"


@dataclass(frozen=True, kw_only=True)
class Samples:
    """Labels of shape (size, *model.shape), and the distribution that they follow."""

    labels: Integers
    kind: Kind
    method: str
    distribution: Distribution = "gibbs"


@dataclass(frozen=True, kw_only=True)
class _Mixing:
    r_hat: float
    effective_samples: float
    mixed: bool


@dataclass(frozen=True, kw_only=True)
class ChainEstimate(_Mixing, Estimate):
    """From Markov chains, with their largest split R-hat and their smallest effective sample size."""


@dataclass(frozen=True, kw_only=True)
class ChainSamples(_Mixing, Samples):
    """From Markov chains, so not independent; with the diagnostics of `ChainEstimate`."""


@dataclass(frozen=True, kw_only=True)
class RejectionSamples(Samples):
    """From the rejection sampler. They are exact if `overflows`, the steps whose probabilities passed 1, is 0.

    A pass is accepted with probability exp(ln Z - `log_z_bound`), so the two fields also estimate ln Z.
    """

    passes: int
    acceptance_rate: float
    log_z_bound: float
    overflows: int
