"""Accuracy and training time on real multi-label data."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.figures import BLACK, GREY, Panel, Plate, Series, less, listed, marks, plate, upright, where

_POINTS = Series("", BLACK, "o")


def plot(table: pd.DataFrame) -> Plate:
    """Each method's scores, their differences from the model with no edges, and the training times."""
    wrong = where(table, quantity="share_of_labels_wrong")
    right = wrong.assign(value=(wrong["value"] == 0).astype(float))
    if "seeds" in table:  # a sweep has averaged each example's share, which no longer says whether it was 0
        right = right.iloc[:0]
    return plate(
        f"Multi-label classification on the test set of {table['data'].iloc[0]}, with all penalties chosen on its "
        'training set. "No edges" is the pseudo-max learner on independent labels.',
        Panel(partial(_scores, "Hamming loss", "labels that are wrong"), where(table, quantity="hamming_loss")),
        Panel(partial(_scores, "Exact match", "examples with every label right"), where(table, quantity="exact_match")),
        Panel(partial(_paired, "Hamming loss"), _less_no_edges(wrong)),
        Panel(partial(_paired, "Exact match"), _less_no_edges(right)),
        Panel(_seconds, where(table, panel="accuracy", quantity="training_seconds")),
        Panel(_growth, where(table, panel="growth")),
        note="Times are the fastest of three fits, beside other jobs.",
        columns=2,
        height=1.65,
    )


def _less_no_edges(rows: pd.DataFrame) -> pd.DataFrame:
    return less(rows[rows["method"] != "no edges"], where(rows, method="no edges"), ["example"])


def _scores(title: str, counted: str, axes: Axes, rows: pd.DataFrame) -> str:
    errors = [rows["value"] - rows["low"], rows["high"] - rows["value"]]
    marks(axes, rows["value"], rows["method"], _POINTS, x_error=errors)
    axes.set(title=title, xlabel="share", ylim=(len(rows) - 0.4, -0.6))
    return f"The share of {counted}, with 95% bootstrap intervals."


def _paired(title: str, axes: Axes, rows: pd.DataFrame) -> str:
    listed(axes, rows, "method", BLACK)
    upright(axes)
    axes.locator_params("x", nbins=4)
    axes.set(title=f"{title}, paired", xlabel="difference from no edges")
    return f"{title} less that with no edges, paired by example, with two standard errors."


def _seconds(axes: Axes, rows: pd.DataFrame) -> str:
    listed(axes, rows, "method", BLACK)
    axes.set(title="One fit", xlabel="seconds", xscale="log")
    return "The time for one fit at the chosen penalties."


def _growth(axes: Axes, timings: pd.DataFrame) -> str:
    first_seconds_a_row = (timings["value"] / timings["rows"]).iloc[0]
    marks(axes, timings["rows"], timings["rows"] * first_seconds_a_row, Series("", GREY, "-"))
    marks(axes, timings["rows"], timings["value"], _POINTS)
    axes.set(title="Pseudo-max on more rows", xlabel="training rows", ylabel="seconds", xlim=(0, None), ylim=(0, None))
    return "Pseudo-max's time on resampled rows; the line is growth in proportion."
