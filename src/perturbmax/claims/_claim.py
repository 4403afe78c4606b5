"""A claim: what it says and who says it, the test that was written down for it, and what that test finds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from perturbmax.claims._comparisons import Outcome
from perturbmax.rows import TIMED_TEST, where

TALK = "Hazan's talk"
ABSTRACT = "Sontag et al., abstract"
SUPPLEMENT = "Sontag et al., supplement"
PROJECT = "This project"
VERDICTS = ("reproduced", "corrected", "refuted", "inconclusive")


class Finding(NamedTuple):
    """What a test found."""

    outcome: Outcome  # for the claim as its source has it
    figures: str
    corrected: Outcome = False  # for our correction, if we have one

    @property
    def verdict(self) -> str:
        """One of `VERDICTS`."""
        if self.outcome:
            return "reproduced"
        if self.outcome is None or self.corrected is None:
            return "inconclusive"
        return "corrected" if self.corrected else "refuted"


class _NoRowsError(LookupError):
    """The experiment was run without something that a test needs."""


def rows_of(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    """The rows whose columns have the given values. If there are none, the test ends as inconclusive."""
    rows = where(table, **wanted)
    if rows.empty:
        raise _NoRowsError(", ".join(f"{column} = {value}" for column, value in wanted.items()))
    return rows


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One row of the claims table, before it is judged.

    Attributes:
        statement, source: what is claimed, and by whom.
        experiment: whose table the test reads.
        test: in words, with its thresholds. It holds no measurement, so it can be fixed before there is one.
        run: the test itself.
        correction: where the statement corrects its source. A "slip" is of typing or shorthand, and leaves the
            argument whole. A "finding" changes what is true.
        is_timed: whether the verdict depends on the machine's speed.
    """

    statement: str
    source: str
    experiment: str
    test: str
    run: Callable[[pd.DataFrame], Finding]
    correction: Literal["", "slip", "finding"] = ""
    is_timed: bool = False

    def judged(self, table: pd.DataFrame) -> dict[str, str]:
        """Its row, from its experiment's table."""
        try:
            finding = self.run(table)
        except _NoRowsError as missing:
            finding = Finding(None, f"It was not run, since the table has no rows with {missing}.")
        opening = TIMED_TEST if self.is_timed else "Test"
        return {
            "claim": self.statement,
            "source": self.source,
            "verdict": finding.verdict,
            "evidence": f"{opening}: {self.test} {finding.figures}",
            "experiment": self.experiment,
            "correction": self.correction,
        }


def claim(
    statement: str,
    source: str,
    experiment: str,
    *,
    test: str,
    correction: Literal["", "slip", "finding"] = "",
    is_timed: bool = False,
) -> Callable[[Callable[[pd.DataFrame], Finding]], Claim]:
    """Make the decorated test a `Claim` with these fields. `judge` finds it in its module."""

    def with_test(run: Callable[[pd.DataFrame], Finding]) -> Claim:
        return Claim(
            statement=statement,
            source=source,
            experiment=experiment,
            test=test,
            run=run,
            correction=correction,
            is_timed=is_timed,
        )

    return with_test
