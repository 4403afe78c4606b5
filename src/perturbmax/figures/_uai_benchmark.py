"""Error against time on a folder of models."""

import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._plots import panels
from perturbmax.rows import where

_TITLES = {"log_z": "ln Z", "marginals": "Marginals (mean total variation)", "map_score": "MAP score"}
_SMALLEST_SHOWN = 1e-7


def draw(table: pd.DataFrame) -> Figure:
    """One panel for each question."""
    figure, axes = panels(1, 3, "Error against time, one point for each model and method (timed)")
    errors = where(table, quantity="error")
    seconds = where(table, quantity="seconds")
    points = errors.merge(seconds, on=["model", "question", "method"], suffixes=("_error", "_seconds"))
    for panel, (question, title) in zip(axes, _TITLES.items(), strict=True):
        for method, rows in where(points, question=question).groupby("method"):
            shown = rows["value_error"].clip(lower=_SMALLEST_SHOWN)
            panel.loglog(rows["value_seconds"], shown, "o", label=str(method), alpha=0.7)
        if panel.lines:  # every method may have refused
            panel.legend()
        panel.set(title=title, xlabel="seconds", ylabel=f"error (at least {_SMALLEST_SHOWN:g} shown)")
    return figure
