import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._style import curve, panels
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    figure, (by_window, by_vertex) = panels(
        1, 2, "Error against effort (bands of two standard errors over photographs)"
    )
    errors = where(table, quantity="wrong_pixels")
    errors = errors.assign(
        value=errors["value"] / errors.groupby(["rule", "photograph"])["value"].transform("first").clip(lower=1)
    )
    vertices = where(table, quantity="vertices").groupby(["rule", "windows"])["value"].mean().rename("vertices")
    for rule, rows in errors.join(vertices, on=["rule", "windows"]).groupby("rule", sort=False):
        curve(by_window, rows, "windows", str(rule).replace("_", " "))
        curve(by_vertex, rows, "vertices")
    by_window.set(xlabel="windows revealed", ylabel="share of the first error that is left", ylim=(0, None))
    by_vertex.set(xlabel="polygon vertices traced", ylim=by_window.get_ylim())
    by_window.legend()
    return figure
