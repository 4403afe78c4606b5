"""Error against time on a folder of models."""

import itertools
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.figures import COLOURS, Panel, Plate, Series, marks, plate, where

_QUESTIONS = {
    "log_z": ("ln Z", "absolute error (nats)"),
    "marginals": ("Marginals", "mean total variation"),
    "map_score": ("MAP score", "absolute error (nats)"),
}
_SMALLEST_SHOWN = 1e-7


def plot(table: pd.DataFrame) -> Plate:
    """One panel for each question."""
    errors = where(table, quantity="error")
    seconds = where(table, quantity="seconds")
    points = errors.merge(seconds, on=["model", "question", "method"], suffixes=("_error", "_seconds"))
    colours = dict(zip(points["method"].unique(), itertools.cycle(COLOURS)))
    return plate(
        f"Error against time on {table['model'].nunique()} models, with a point for each model and method that gave "
        f"an answer. Errors under {_SMALLEST_SHOWN:g} are drawn at that value.",
        *(Panel(partial(_question, colours), where(points, question=question)) for question in _QUESTIONS),
        note="Each point is one run, so it has no error bar.",
    )


def _question(colours: dict[str, str], axes: Axes, points: pd.DataFrame) -> str:
    for method, colour in colours.items():
        rows = where(points, method=method)
        if not rows.empty:
            shown = rows["value_error"].clip(lower=_SMALLEST_SHOWN)
            marks(axes, rows["value_seconds"], shown, Series(method, colour, "o"))
    title, measure = _QUESTIONS[points["question"].iloc[0]]
    axes.set(title=title, xlabel="seconds", ylabel=measure, xscale="log", yscale="log")
    return f"{title}."
