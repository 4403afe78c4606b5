"""The statistical tests behind the verdicts."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

Tables: TypeAlias = Mapping[str, pd.DataFrame]
TALK = "Hazan's talk"
PSEUDO_MAX = "Sontag et al., abstract"
SUPPLEMENT = "Sontag et al., supplement"

# The chance that Monte Carlo error alone fails a true claim, over all of that claim's comparisons.
FALSE_ALARM = 1e-3
_ROUNDING = 1e-6


class Claim(NamedTuple):
    claim: str
    source: str
    verdict: str
    evidence: str


class Comparison(NamedTuple):
    """Differences, with their standard errors."""

    difference: np.ndarray
    stderr: np.ndarray

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.difference)

    @property
    def threshold(self) -> float:
        """In standard errors, with Bonferroni's correction."""
        return NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * max(self.count, 1)))

    @property
    def above(self) -> int:
        return int((self.difference > self.threshold * self.stderr + _ROUNDING).sum())

    @property
    def below(self) -> int:
        return int((-self.difference > self.threshold * self.stderr + _ROUNDING).sum())

    def tally(self, above: str = "above", below: str = "below") -> str:
        margin = f" by over {self.threshold:.1f} standard errors" if self.stderr.any() else ""
        return f"of {self.count} comparisons, {self.above} {above} and {self.below} {below}{margin}"

    # Each test answers True, False, or None where the table cannot tell.
    def never_above(self) -> bool | None:
        return self.above == 0 if self.count else None

    def equal(self) -> bool | None:
        return self.above == self.below == 0 if self.count else None

    def lower(self) -> bool | None:
        """Clearly lower somewhere, and clearly higher nowhere."""
        return False if self.above else True if self.below else None


def compare(first: pd.DataFrame, second: pd.DataFrame | float, on: list[str] | None = None) -> Comparison:
    """first - second, for independent rows matched on some columns, or against a constant."""
    if not isinstance(second, pd.DataFrame):
        return Comparison(first["value"].to_numpy() - second, first["stderr"].to_numpy())
    both = first.merge(second, on=on, suffixes=("", "_second"))
    difference, stderr = both["value"] - both["value_second"], np.hypot(both["stderr"], both["stderr_second"])
    return Comparison(difference.to_numpy(), np.asarray(stderr))


def paired(first: pd.DataFrame, second: pd.DataFrame, *, cells: list[str], unit: list[str]) -> Comparison:
    """first - second on the same units, averaged within each cell."""
    both = first.merge(second, on=[*cells, *unit], suffixes=("", "_second"))
    differences = (both["value"] - both["value_second"]).groupby([both[cell] for cell in cells])
    means, stderr, units = differences.mean().to_numpy(), differences.sem().to_numpy(), differences.size().to_numpy()
    return _with_few_units(Comparison(means, stderr), units)


def _with_few_units(comparison: Comparison, units: Any) -> Comparison:
    """Widen errors that were estimated from few units, so that the normal threshold acts as Student's."""
    from scipy.stats import t

    student = t.isf(NormalDist().cdf(-comparison.threshold), np.maximum(units - 1, 1))
    return comparison._replace(stderr=np.nan_to_num(comparison.stderr * student / comparison.threshold, nan=np.inf))


def all_of(*tests: bool | None) -> bool | None:
    return False if False in tests else None if None in tests else True


def verdict(as_printed: bool | None, corrected: bool | None = False) -> str:
    if as_printed is None or (not as_printed and corrected is None):
        return "inconclusive"
    return "reproduced" if as_printed else "corrected" if corrected else "refuted"
