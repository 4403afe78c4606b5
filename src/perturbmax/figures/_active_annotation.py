"""The error that is left, against two measures of an annotator's effort."""

import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._plots import curve, panels
from perturbmax.rows import as_share_of_first, where


def draw(table: pd.DataFrame) -> Figure:
    """One curve for each rule that chooses the windows."""
    title = "Error against effort (bands of two standard errors over photographs)"
    figure, (by_window, by_vertex) = panels(1, 2, title)
    errors = as_share_of_first(where(table, quantity="wrong_pixels"), ["rule", "photograph"])
    vertices = where(table, quantity="vertices").groupby(["rule", "windows"])["value"].mean()
    errors = errors.join(vertices.rename("vertices"), on=["rule", "windows"])
    for rule, rows in errors.groupby("rule", sort=False):
        curve(by_window, rows, "windows", str(rule).replace("_", " "))
        curve(by_vertex, rows, "vertices")
    by_window.set(xlabel="windows revealed", ylabel="share of the first error that is left", ylim=(0, None))
    by_vertex.set(xlabel="polygon vertices traced", ylim=by_window.get_ylim())
    by_window.legend()
    return figure
