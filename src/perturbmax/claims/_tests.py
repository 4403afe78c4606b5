"""The statistical tests behind the verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from perturbmax._core import Floats, Integers, LazyModule

_stats = LazyModule("scipy.stats")

Tables: TypeAlias = Mapping[str, pd.DataFrame]
Outcome: TypeAlias = bool | None  # of a test; None where the table cannot tell

TALK = "Hazan's talk"
PSEUDO_MAX = "Sontag et al., abstract"
SUPPLEMENT = "Sontag et al., supplement"

# The chance that Monte Carlo error alone fails a true claim, over all of that claim's comparisons.
FALSE_ALARM = 1e-3
_ROUNDING = 1e-6


class Claim(NamedTuple):
    """One row of the claims table."""

    claim: str
    source: str
    verdict: str
    evidence: str


@dataclass(frozen=True)
class Comparison:
    """Differences, with their standard errors."""

    difference: Floats
    stderr: Floats

    @property
    def count(self) -> int:
        return len(self.difference)

    @property
    def threshold(self) -> float:
        """Past which a difference is clear: in standard errors, with Bonferroni's correction."""
        return NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * max(self.count, 1)))

    @property
    def above(self) -> int:
        """How many differences are clearly positive."""
        return int((self.difference > self._margins).sum())

    @property
    def below(self) -> int:
        """How many are clearly negative."""
        return int((self.difference < -self._margins).sum())

    @property
    def _margins(self) -> Floats:
        return self.threshold * self.stderr + _ROUNDING

    def tally(self, above: str = "above", below: str = "below") -> str:
        """The two counts in a sentence, with the given words for them."""
        margin = f" by over {self.threshold:.1f} standard errors" if self.stderr.any() else ""
        return f"of {self.count} comparisons, {self.above} {above} and {self.below} {below}{margin}"

    def never_above(self) -> Outcome:
        """Clearly higher nowhere."""
        if self.count == 0:
            return None
        return self.above == 0

    def equal(self) -> Outcome:
        """Clearly different nowhere."""
        if self.count == 0:
            return None
        return self.above == 0 and self.below == 0

    def lower(self) -> Outcome:
        """Clearly lower somewhere, and clearly higher nowhere."""
        if self.above > 0:
            return False
        return unless_in_doubt(self.below > 0)


def compare(first: pd.DataFrame, second: pd.DataFrame | float, on: list[str] | None = None) -> Comparison:
    """first - second, for independent rows matched `on` some columns, or against a constant."""
    if not isinstance(second, pd.DataFrame):
        return Comparison(first["value"].to_numpy() - second, first["stderr"].to_numpy())
    both = first.merge(second, on=on, suffixes=("", "_second"))
    difference = both["value"] - both["value_second"]
    stderr = np.hypot(both["stderr"], both["stderr_second"])
    return Comparison(difference.to_numpy(), np.asarray(stderr))


def paired(first: pd.DataFrame, second: pd.DataFrame, *, cells: list[str], unit: list[str]) -> Comparison:
    """first - second on the same `unit`, such as a photograph, averaged within each of the `cells`."""
    both = first.merge(second, on=[*cells, *unit], suffixes=("", "_second"))
    by_cell = both.assign(difference=both["value"] - both["value_second"]).groupby(cells)["difference"]
    comparison = Comparison(by_cell.mean().to_numpy(), np.asarray(by_cell.sem()))
    return _with_few_units(comparison, by_cell.size().to_numpy())


def _with_few_units(comparison: Comparison, units: Integers) -> Comparison:
    """Widen errors that were estimated from few units, so that the normal threshold acts as Student's."""
    tail = NormalDist().cdf(-comparison.threshold)
    student_threshold = _stats.t.isf(tail, np.maximum(units - 1, 1))
    widened = comparison.stderr * student_threshold / comparison.threshold
    is_unknown = np.isnan(widened)  # as with a single unit
    return Comparison(comparison.difference, np.where(is_unknown, np.inf, widened))


def unless_in_doubt(holds: bool | np.bool_) -> Outcome:
    """For a test whose failure would refute nothing."""
    return True if holds else None


def all_of(*outcomes: Outcome) -> Outcome:
    """One failure decides, and otherwise one doubt."""
    if False in outcomes:
        return False
    return unless_in_doubt(None not in outcomes)


def verdict(as_printed: Outcome, corrected: Outcome = False) -> str:
    """From the test of a claim as its source has it, and that of our correction, if we have one."""
    if as_printed is None:
        return "inconclusive"
    if as_printed:
        return "reproduced"
    if corrected is None:
        return "inconclusive"
    return "corrected" if corrected else "refuted"
