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
    """The best labels found. No labels score above `upper_bound`; `optimal` is true only when proved."""

    labels: Integers
    score: float
    upper_bound: float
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
