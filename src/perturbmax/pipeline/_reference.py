"""Holding a fresh table against the accepted one in results/reference/."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from perturbmax._core import Bools, PerturbMaxError, first_true
from perturbmax.experiments import experiment_module
from perturbmax.pipeline._tables import read_record, read_table
from perturbmax.rows import TIMED_TEST, TIMING


class _Tolerance(NamedTuple):
    relative: float
    absolute: float


# Seeds are fixed, so tables differ between machines only by rounding.
_ROW_TOLERANCE = _Tolerance(relative=1e-6, absolute=1e-7)
# In an iterative experiment one last bit can change a stopping step or a chosen window, and all that follows.
_MEAN_TOLERANCE = _Tolerance(relative=0.15, absolute=0.01)
_FIRST_ROWS_LINE = 2  # after the header


class ReferenceMismatchError(PerturbMaxError):
    """The same settings gave other values."""


def compare(table: Path, reference: Path) -> str:
    """What was checked, in one line. Raises `ReferenceMismatchError` if the check fails."""
    if not reference.exists():
        return f"{table}: not checked, since there is no {reference}"
    if read_record(table)["config"] != read_record(reference)["config"]:
        return f"{table}: not checked, since {reference} was made under another config"
    ours = _comparable(read_table(table))
    theirs = _comparable(read_table(reference))
    difference = _first_difference(table, ours, theirs)
    if difference is None:
        return f"{table}: all {len(ours)} rows match {reference}"
    if _amplifies_rounding(table.stem) and _means_agree(ours, theirs):
        return f"{table}: each quantity's mean matches {reference}; single rows differ, as on another processor"
    raise ReferenceMismatchError(f"{difference} (against {reference})")


def _comparable(table: pd.DataFrame) -> pd.DataFrame:
    """Without pictures, timings, the verdicts that rest on them, and the rounded figures in a verdict's evidence."""
    if "verdict" in table:
        is_timed = table["evidence"].str.startswith(TIMED_TEST)
        table["verdict"] = table["verdict"].mask(is_timed)
        return table.drop(columns="evidence")
    table.loc[table["kind"] == TIMING, ["value", "stderr"]] = np.nan
    return table.drop(columns="picture", errors="ignore")


def _first_difference(path: Path, ours: pd.DataFrame, theirs: pd.DataFrame) -> str | None:
    if list(ours.columns) != list(theirs.columns) or len(ours) != len(theirs):
        return f"{path}: has other rows or columns"
    for column in ours.columns:
        differs = ~_agrees(ours[column], theirs[column], _ROW_TOLERANCE)
        if differs.any():
            row = first_true(differs)
            values = f"{column} is {ours[column][row]}, not {theirs[column][row]}"
            return f"{path}, line {_FIRST_ROWS_LINE + row}: {values}; {differs.sum()} of {len(ours)} rows differ"
    return None


def _amplifies_rounding(name: str) -> bool:
    return name != "claims" and getattr(experiment_module(name), "AMPLIFIES_ROUNDING", False)


def _means_agree(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    our_means = ours.groupby(["panel", "quantity"])["value"].mean()
    their_means = theirs.groupby(["panel", "quantity"])["value"].mean()
    return our_means.index.equals(their_means.index) and bool(_agrees(our_means, their_means, _MEAN_TOLERANCE).all())


def _agrees(ours: pd.Series, theirs: pd.Series, tolerance: _Tolerance) -> Bools:
    if pd.api.types.is_numeric_dtype(ours) and pd.api.types.is_numeric_dtype(theirs):
        return np.isclose(ours, theirs, rtol=tolerance.relative, atol=tolerance.absolute, equal_nan=True)
    both_missing = ours.isna() & theirs.isna()
    return ((ours == theirs) | both_missing).to_numpy()
