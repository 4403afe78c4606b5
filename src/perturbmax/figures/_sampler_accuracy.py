import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._style import COLOURS, curve, panels, square
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(
        2, 3, "Samplers against exact truth, on attractive spin glasses (bands of two standard errors)"
    )
    colours = dict(zip(table["method"].dropna().unique(), COLOURS, strict=False))
    errors = where(table, quantity="marginal_error")
    by_coupling, small, data = (
        where(errors, panel="by_coupling"),
        where(table, panel="total_variation"),
        where(errors, panel="data_terms"),
    )
    _by_method(axes[0], by_coupling, "coupling", colours, f"Marginal error, {square(by_coupling)}")
    _by_method(axes[1], small, "coupling", colours, f"Total variation, {square(small)}")
    axes[1].set_ylabel("total variation")
    seconds = where(table, quantity="seconds").groupby(["method", "time_limit"])["value"].mean().rename("seconds")
    timed = where(errors, panel="by_time").join(seconds, on=["method", "time_limit"])
    _by_method(axes[2], timed, "seconds", colours, f"Against time, C = {timed['coupling'].iloc[0]:g} (timed)")
    axes[2].set(xscale="log", xlabel="seconds")
    _by_method(axes[3], where(data, fields="none"), "coupling", colours, "Ising models with no data terms")
    _by_method(axes[4], where(data, fields="data"), "coupling", colours, "The same couplings with data terms")
    points = where(table, panel="polytope")
    axes[5].bar(points["instance"], points["value"])
    axes[5].set(
        title="Reaching points of the marginal polytope", xlabel="random interior point", ylabel="largest moment error"
    )
    figure.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=len(colours), fontsize=9)
    return figure


def _by_method(axes: Axes, table: pd.DataFrame, x: str, colours: dict[str, str], title: str) -> None:
    axes.set_yscale("log")
    for method, rows in table.groupby("method", sort=False):
        curve(axes, rows, x, str(method), color=colours[str(method)])
    axes.set(title=title, xlabel="coupling strength C", ylabel="mean marginal error", ylim=(5e-4, 1))
