"""The statistical tests behind the verdicts."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from perturbmax._core import Floats, Integers, LazyModule

if TYPE_CHECKING:
    import pandas as pd

_stats = LazyModule("scipy.stats")

Outcome: TypeAlias = bool | None  # of a test; None where the table cannot tell

# The chance that Monte Carlo error alone makes any difference of one `Comparison` look clear.
FALSE_ALARM = 1e-3
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Comparison:
    """Differences, as `compare` and `paired` make them. "Clearly" allows one chance of `FALSE_ALARM` among all.

    Attributes:
        difference, stderr: one entry for each.
        cells: where each was taken, if they were grouped.
    """

    difference: Floats
    stderr: Floats
    cells: pd.Index | None = None

    @property
    def count(self) -> int:
        """How many differences there are."""
        return len(self.difference)

    @property
    def threshold(self) -> float:
        """Past which a difference is clear: in standard errors, with Bonferroni's correction."""
        return NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * max(self.count, 1)))

    @property
    def lowest(self) -> Floats:
        """The lower confidence limits, which all hold together."""
        return self.difference - self.threshold * self.stderr - _ROUNDING

    @property
    def highest(self) -> Floats:
        """The upper ones."""
        return self.difference + self.threshold * self.stderr + _ROUNDING

    @property
    def above(self) -> int:
        """How many differences are clearly positive."""
        return int((self.lowest > 0).sum())

    @property
    def below(self) -> int:
        """How many are clearly negative."""
        return int((self.highest < 0).sum())

    @property
    def clear(self) -> int:
        """How many are clearly not zero."""
        return self.above + self.below

    @property
    def room(self) -> float:
        """The least rise in all the differences that would make one clearly positive: what `never_above` can see."""
        return float(-self.lowest.max(initial=-np.inf))

    def with_their_mean(self) -> Comparison:
        """These independent differences and, last, their mean: it shows a shift that is too small for any one."""
        stderr = np.linalg.norm(self.stderr) / self.count
        return Comparison(np.append(self.difference, self.difference.mean()), np.append(self.stderr, stderr))

    def tally(self, above: str = "above", below: str = "below") -> str:
        """The two counts in a sentence, with the words `above` and `below` for them."""
        margin = " beyond chance" if self.stderr.any() else ""
        return f"of {self.count} comparisons, {self.above} {above} and {self.below} {below}{margin}"

    def interval(self, digits: int = 3) -> str:
        """The last difference, with its confidence limits, to so many `digits` after the point."""
        style = f"+z.{digits}f"
        return f"{self.difference[-1]:{style}} ({self.lowest[-1]:{style}} to {self.highest[-1]:{style}})"

    def never_above(self) -> Outcome:
        """Clearly higher nowhere."""
        if self.count == 0:
            return None
        return self.above == 0

    def equal(self) -> Outcome:
        """Clearly different nowhere."""
        if self.count == 0:
            return None
        return self.clear == 0

    def lower(self) -> Outcome:
        """Clearly lower somewhere, and clearly higher nowhere."""
        if self.above > 0:
            return False
        return unless_in_doubt(self.below > 0)

    def at_most(self, limit: float) -> Outcome:
        """Clearly under the `limit` everywhere. Unlike `never_above`, it cannot be passed for want of data."""
        if (self.lowest > limit).any():
            return False
        return unless_in_doubt(self.count > 0 and (self.highest <= limit).all())


def compare(
    first: pd.DataFrame, second: pd.DataFrame | float, on: list[str] | None = None, *, cells: list[str] | None = None
) -> Comparison:
    """first - second, for independent rows. The errors are the rows' own, so the answer is about these very instances.

    Args:
        first: some rows.
        second: other rows, or a constant.
        on: the columns by which the two are matched.
        cells: columns within whose values the differences are pooled into their mean.
    """
    rows = _differences(first, second, on)
    if cells is None:
        return Comparison(rows["difference"].to_numpy(), np.sqrt(rows["variance"].to_numpy()))
    by_cell = rows.groupby(cells, dropna=False)
    means = by_cell["difference"].mean()
    stderr = np.sqrt(by_cell["variance"].sum().to_numpy()) / by_cell.size().to_numpy()
    return Comparison(means.to_numpy(), stderr, means.index)


def paired(first: pd.DataFrame, second: pd.DataFrame | float, *, cells: list[str], unit: list[str]) -> Comparison:
    """first - second on the same unit. The errors come from the spread, so the answer is about all such units.

    Args:
        first: some rows.
        second: other rows, or a constant.
        cells: columns within whose values the differences are averaged.
        unit: the columns that name a unit, such as "instance".
    """
    by_cell = _differences(first, second, [*cells, *unit]).groupby(cells, dropna=False)["difference"]
    means = by_cell.mean()
    comparison = Comparison(means.to_numpy(), np.asarray(by_cell.sem()), means.index)
    return _with_few_units(comparison, by_cell.size().to_numpy())


def _differences(first: pd.DataFrame, second: pd.DataFrame | float, on: list[str] | None) -> pd.DataFrame:
    if isinstance(second, int | float | np.number):
        return first.assign(difference=first["value"] - second, variance=first["stderr"] ** 2)
    both = first.merge(second, on=on, suffixes=("", "_second"))
    variance = both["stderr"] ** 2 + both["stderr_second"] ** 2
    return both.assign(difference=both["value"] - both["value_second"], variance=variance)


def _with_few_units(comparison: Comparison, units: Integers) -> Comparison:
    """Widen errors that were estimated from few units, so that the normal threshold acts as Student's."""
    tail = NormalDist().cdf(-comparison.threshold)
    student_threshold = _stats.t.isf(tail, np.maximum(units - 1, 1))
    widened = comparison.stderr * student_threshold / comparison.threshold
    is_unknown = np.isnan(widened)  # as with a single unit
    return Comparison(comparison.difference, np.where(is_unknown, np.inf, widened), comparison.cells)


def unless_in_doubt(holds: bool | np.bool_) -> Outcome:
    """True if a test `holds`, and otherwise None: for one whose failure would refute nothing."""
    return True if holds else None


def all_of(*outcomes: Outcome) -> Outcome:
    """Of several `outcomes`, one failure decides, and otherwise one doubt."""
    if False in outcomes:
        return False
    return unless_in_doubt(None not in outcomes)


def controlled(outcome: Outcome, control_failed: bool | np.bool_) -> Outcome:
    """The `outcome`, with a pass counted only if `control_failed`: the same test failed a trivial baseline."""
    return all_of(outcome, unless_in_doubt(control_failed))
