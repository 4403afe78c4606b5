"""Accuracy and training time on real multi-label data."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plots import panels
from perturbmax.figures._style import GREY
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    """Three panels that share a row for each method, and pseudo-max's time as the data grow."""
    title = f"Multi-label classification on {table['data'].iloc[0]} (95% bootstrap intervals)"
    figure, (hamming, exact_match, seconds, growth) = panels(1, 4, title)
    rows = where(table, panel="accuracy")
    _intervals(hamming, where(rows, quantity="hamming_loss"), "Hamming loss (lower is better)")
    _intervals(exact_match, where(rows, quantity="exact_match"), "Exact match (higher is better)")
    timings = where(rows, quantity="training_seconds")
    seconds.plot(timings["value"], timings["method"], "o")
    seconds.set(title="One fit, at the chosen penalties (timed)", xlabel="seconds", xlim=(0, None))
    for axes in (exact_match, seconds):
        axes.tick_params(labelleft=False)
    _growth(growth, where(table, panel="growth"))
    return figure


def _intervals(axes: Axes, rows: pd.DataFrame, title: str) -> None:
    below = rows["value"] - rows["low"]
    above = rows["high"] - rows["value"]
    axes.errorbar(rows["value"], rows["method"], xerr=[below, above], fmt="o")
    axes.set_title(title)


def _growth(axes: Axes, timings: pd.DataFrame) -> None:
    first_seconds_a_row = (timings["value"] / timings["rows"]).iloc[0]
    axes.loglog(timings["rows"], timings["rows"] * first_seconds_a_row, color=GREY, label="linear growth")
    axes.loglog(timings["rows"], timings["value"], "o", label="pseudo-max")
    axes.set(title="Training time against rows (timed)", xlabel="rows", ylabel="seconds")
    axes.legend()
