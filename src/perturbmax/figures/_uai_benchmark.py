import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._style import panels
from perturbmax.rows import where

_TITLES = {"log_z": "ln Z", "marginals": "Marginals (mean total variation)", "map_score": "MAP score"}
_SMALLEST_SHOWN = 1e-7


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 3, "Error against time, one point for each model and method (timed)")
    keys = ["model", "question", "method"]
    points = where(table, quantity="error").merge(where(table, quantity="seconds"), on=keys, suffixes=("", "_seconds"))
    for panel, (question, title) in zip(axes, _TITLES.items(), strict=True):
        for method, rows in where(points, question=question).groupby("method"):
            panel.loglog(
                rows["value_seconds"], rows["value"].clip(lower=_SMALLEST_SHOWN), "o", label=str(method), alpha=0.7
            )
            panel.legend()
        panel.set(title=title, xlabel="seconds", ylabel=f"error (at least {_SMALLEST_SHOWN:g} shown)")
    return figure
