"""Holding a fresh table against the accepted one in results/reference/."""

from pathlib import Path

import numpy as np
import pandas as pd

from perturbmax._rows import TIMED_TEST, TIMING
from perturbmax.model._errors import PerturbMaxError
from perturbmax.pipeline._tables import read_record, read_table

# Seeds are fixed, so tables differ between machines only by rounding.
_RELATIVE_TOLERANCE = 1e-6
_ABSOLUTE_TOLERANCE = 1e-7


class ReferenceMismatchError(PerturbMaxError):
    pass


def compare(table: Path, reference: Path) -> str:
    """What was checked, in one line. Raises if the same settings gave other values."""
    if not reference.exists():
        return f"{table}: not checked, since there is no {reference}"
    if read_record(table)["config"] != read_record(reference)["config"]:
        return f"{table}: not checked, since {reference} was made under another config"
    ours, theirs = (_comparable(read_table(path)) for path in (table, reference))
    if list(ours.columns) != list(theirs.columns) or len(ours) != len(theirs):
        raise ReferenceMismatchError(f"{table}: its rows or columns differ from those of {reference}")
    for column in ours.columns:
        wrong = np.flatnonzero(~_agrees(ours[column], theirs[column]))
        if len(wrong):
            first = wrong[0]
            raise ReferenceMismatchError(
                f"{table}, line {first + 2}: {column} is {ours[column][first]}, but {reference} has "
                f"{theirs[column][first]} ({len(wrong)} of {len(ours)} rows differ)"
            )
    return f"{table}: all {len(ours)} rows match {reference}"


def _comparable(table: pd.DataFrame) -> pd.DataFrame:
    """Without pictures, timings, the verdicts that rest on them, and the rounded figures in a verdict's evidence."""
    if "verdict" in table:
        table["verdict"] = table["verdict"].mask(table["evidence"].str.startswith(TIMED_TEST))
        return table.drop(columns="evidence")
    table.loc[table["kind"] == TIMING, ["value", "stderr"]] = np.nan
    return table.drop(columns="picture", errors="ignore")


def _agrees(ours: pd.Series, theirs: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(ours) and pd.api.types.is_numeric_dtype(theirs):
        return np.isclose(ours, theirs, _RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE, equal_nan=True)
    return ((ours == theirs) | (ours.isna() & theirs.isna())).to_numpy()
