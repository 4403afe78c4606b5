"""The samplers' errors against exact truth."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plots import COUPLING, curve, panels, square
from perturbmax.figures._style import COLOURS
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    """Five panels with a curve for each method, and one for the marginal polytope."""
    title = "Samplers against exact truth, on attractive spin glasses (bands of two standard errors)"
    figure, (marginals, variation, by_time, ising, with_data, polytope) = panels(2, 3, title)
    colours = dict(zip(table["method"].dropna().unique(), COLOURS, strict=False))
    errors = where(table, quantity="marginal_error")

    rows = where(errors, panel="by_coupling")
    _by_method(marginals, rows, "coupling", colours, f"Marginal error, {square(rows)}")

    rows = where(table, panel="total_variation")
    _by_method(variation, rows, "coupling", colours, f"Total variation, {square(rows)}")
    variation.set_ylabel("total variation")

    seconds = where(table, quantity="seconds").groupby(["method", "time_limit"])["value"].mean()
    rows = where(errors, panel="by_time").join(seconds.rename("seconds"), on=["method", "time_limit"])
    _by_method(by_time, rows, "seconds", colours, f"Against time, C = {rows['coupling'].iloc[0]:g} (timed)")
    by_time.set(xscale="log", xlabel="seconds")

    rows = where(errors, panel="data_terms")
    _by_method(ising, where(rows, fields="none"), "coupling", colours, "Ising models with no data terms")
    _by_method(with_data, where(rows, fields="data"), "coupling", colours, "The same couplings with data terms")

    _polytope(polytope, where(table, panel="polytope"))
    figure.legend(*variation.get_legend_handles_labels(), loc="outside lower center", ncols=len(colours), fontsize=9)
    return figure


def _by_method(axes: Axes, table: pd.DataFrame, x: str, colours: dict[str, str], title: str) -> None:
    axes.set_yscale("log")
    for method, rows in table.groupby("method", sort=False):
        curve(axes, rows, x, str(method), color=colours[str(method)])
    axes.set(title=title, xlabel=COUPLING, ylabel="mean marginal error", ylim=(5e-4, 1))


def _polytope(axes: Axes, points: pd.DataFrame) -> None:
    axes.bar(points["instance"], points["value"])
    axes.set_title("Reaching points of the marginal polytope")
    axes.set(xlabel="random interior point", ylabel="largest moment error")
