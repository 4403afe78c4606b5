"""Holding a fresh table against the accepted one in results/reference/."""

from pathlib import Path

import numpy as np
import pandas as pd

from perturbmax._core import PerturbMaxError
from perturbmax.pipeline._config import experiment_module
from perturbmax.pipeline._tables import read_record, read_table
from perturbmax.rows import TIMED_TEST, TIMING

# Seeds are fixed, so tables differ between machines only by rounding.
_ROW_TOLERANCES = (1e-6, 1e-7)  # relative, absolute
# In an iterative experiment one last bit can change a stopping step or a chosen window, and all that follows.
_MEAN_TOLERANCES = (0.15, 0.01)


class ReferenceMismatchError(PerturbMaxError):
    pass


def compare(table: Path, reference: Path) -> str:
    """What was checked, in one line. Raises if the same settings gave other values."""
    if not reference.exists():
        return f"{table}: not checked, since there is no {reference}"
    if read_record(table)["config"] != read_record(reference)["config"]:
        return f"{table}: not checked, since {reference} was made under another config"
    ours, theirs = (_comparable(read_table(path)) for path in (table, reference))
    difference = _first_difference(ours, theirs)
    if difference is None:
        return f"{table}: all {len(ours)} rows match {reference}"
    if table.stem != "claims" and getattr(experiment_module(table.stem), "AMPLIFIES_ROUNDING", False):
        means = [own.groupby(["panel", "quantity"])["value"].mean() for own in (ours, theirs)]
        if means[0].index.equals(means[1].index) and _agrees(means[0], means[1], _MEAN_TOLERANCES).all():
            return f"{table}: each quantity's mean matches {reference}; single rows differ, as on another processor"
    raise ReferenceMismatchError(f"{table}{difference} (against {reference})")


def _first_difference(ours: pd.DataFrame, theirs: pd.DataFrame) -> str | None:
    if list(ours.columns) != list(theirs.columns) or len(ours) != len(theirs):
        return ": has other rows or columns"
    for column in ours.columns:
        if len(wrong := np.flatnonzero(~_agrees(ours[column], theirs[column]))):
            values = f"{column} is {ours[column][wrong[0]]}, not {theirs[column][wrong[0]]}"
            return f", line {wrong[0] + 2}: {values}; {len(wrong)} of {len(ours)} rows differ"
    return None


def _comparable(table: pd.DataFrame) -> pd.DataFrame:
    """Without pictures, timings, the verdicts that rest on them, and the rounded figures in a verdict's evidence."""
    if "verdict" in table:
        table["verdict"] = table["verdict"].mask(table["evidence"].str.startswith(TIMED_TEST))
        return table.drop(columns="evidence")
    table.loc[table["kind"] == TIMING, ["value", "stderr"]] = np.nan
    return table.drop(columns="picture", errors="ignore")


def _agrees(ours: pd.Series, theirs: pd.Series, tolerances: tuple[float, float] = _ROW_TOLERANCES) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(ours) and pd.api.types.is_numeric_dtype(theirs):
        return np.isclose(ours, theirs, *tolerances, equal_nan=True)
    return ((ours == theirs) | (ours.isna() & theirs.isna())).to_numpy()
