"""A claim: what it says and who says it, the test that was written down for it, and what that test finds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from perturbmax.claims._comparisons import Outcome
from perturbmax.rows import TIMED_TEST, where

if TYPE_CHECKING:
    import pandas as pd

TALK = "Hazan's talk"
ABSTRACT = "Sontag et al., abstract"
SUPPLEMENT = "Sontag et al., supplement"
PROJECT = "This project"
VERDICTS = ("reproduced", "corrected", "refuted", "inconclusive")


class Finding(NamedTuple):
    """What a test found. An outcome is true, false, or None where the table cannot tell.

    Attributes:
        outcome: for the claim as its source has it.
        figures: the measurements, in a sentence.
        corrected: the outcome for a correction, if the claim states one.
    """

    outcome: Outcome
    figures: str
    corrected: Outcome = False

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
    """The rows whose columns have the given values. If there are none, the test ends as inconclusive.

    Args:
        table: the experiment's.
        wanted: a value for each of some columns.
    """
    rows = where(table, **wanted)
    if rows.empty:
        raise _NoRowsError(", ".join(f"{column} = {value}" for column, value in wanted.items()))
    return rows


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One row of the claims table, before it is judged.

    `run` is the test itself, and the other fields are the arguments of `claim`.
    """

    statement: str
    source: str
    test: str
    run: Callable[[pd.DataFrame], Finding]
    correction: Literal["", "slip", "finding"] = ""
    is_timed: bool = False

    def judged(self, table: pd.DataFrame, experiment: str) -> dict[str, str]:
        """Its row, from the table of the experiment of that name."""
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
            "experiment": experiment,
            "correction": self.correction,
        }


def claim(
    statement: str,
    source: str,
    *,
    test: str,
    correction: Literal["", "slip", "finding"] = "",
    is_timed: bool = False,
) -> Callable[[Callable[[pd.DataFrame], Finding]], Claim]:
    """Declare that the decorated function tests a claim. It takes the experiment's table, and returns a `Finding`.

    Args:
        statement, source: what is claimed, and by whom.
        test: in words, with its thresholds. It holds no measurement, so it can be fixed before there is one.
        correction: where the statement corrects its source. A "slip" is of typing or shorthand, and leaves the
            argument whole. A "finding" changes what is true.
        is_timed: whether the verdict depends on the machine's speed.
    """

    def with_test(run: Callable[[pd.DataFrame], Finding]) -> Claim:
        return Claim(
            statement=statement,
            source=source,
            test=test,
            run=run,
            correction=correction,
            is_timed=is_timed,
        )

    return with_test
