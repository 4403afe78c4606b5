"""The construction in the supplement of Sontag et al., checked in six ways."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plots import curve, panels
from perturbmax.figures._style import BLUE, GREY, ORANGE, RED
from perturbmax.rows import where

_CLAMPS = {"printed": ("printed: Max + 1", RED), "corrected": ("corrected: 2 Max + 1", BLUE)}
_EPSILON = "\N{GREEK SMALL LETTER EPSILON}"


def draw(table: pd.DataFrame) -> Figure:
    """Five charts, and the supplement's worked example as text."""
    title = "Identifying a model from local comparisons (Sontag et al.)"
    figure, (counts, ranges, worst_errors, clamps, dropped, figure_1) = panels(2, 3, title)
    recovery = where(table, panel="recovery")
    _counts(counts, recovery)
    _ranges(ranges, where(table, panel="ranges"))
    _worst_errors(worst_errors, where(recovery, quantity="worst_pair_error"))
    _clamps(clamps, where(table, quantity="share_of_models_mislabelled"))
    _dropped(dropped, where(table, panel="dropped"))
    _figure_1(figure_1, where(table, panel="figure_1"))
    for panel in (counts, ranges, worst_errors, clamps, dropped):
        panel.legend()
    return figure


def _counts(axes: Axes, table: pd.DataFrame) -> None:
    for graph, rows in table.groupby("graph", sort=False):
        curve(axes, where(rows, quantity="examples", clamp="corrected"), "states", str(graph), "o")
        curve(axes, where(rows, quantity="claimed_examples"), "states", style="-", color=GREY, linewidth=0.6)
    axes.set_title("Examples built (dots) and the formula (lines)")
    axes.set(xlabel="labels k", ylabel="examples", yscale="log", xticks=table["states"].unique())


def _ranges(axes: Axes, table: pd.DataFrame) -> None:
    wide = table.pivot(index=["term", "parameter", "epsilon"], columns="quantity", values="value").reset_index()
    wide["error"] = np.maximum(wide["true"] - wide["lowest"], wide["highest"] - wide["true"])
    epsilons = np.unique(wide["epsilon"])
    for term, share, name, colour in (("pair", 1.0, _EPSILON, BLUE), ("unary", 0.5, f"{_EPSILON}/2", ORANGE)):
        rows = where(wide, term=term)
        axes.plot(rows["epsilon"], rows["error"], "o", color=colour, label=f"each {term} parameter")
        axes.plot(epsilons, share * epsilons, color=colour, linewidth=0.7, label=name)
    axes.set(title="The linear programs' ranges", xlabel=_EPSILON, ylabel="largest distance from the truth")
    axes.set(xscale="log", yscale="log")


def _worst_errors(axes: Axes, table: pd.DataFrame) -> None:
    ratios = table["value"] / table["epsilon"]
    ceiling = 10 * ratios[np.isfinite(ratios)].max()  # where an infinite error is drawn
    for (clamp, (label, colour)), marker in zip(_CLAMPS.items(), "xo", strict=True):
        rows = where(table, clamp=clamp)
        names = [f"{graph}, k={states:g}" for graph, states in zip(rows["graph"], rows["states"], strict=True)]
        axes.plot(names, np.minimum(ratios[rows.index], ceiling), marker, color=colour, label=label, markersize=5)
    if np.isinf(ratios).any():
        axes.axhline(ceiling, color=GREY, linestyle=":", label="unbounded")
    axes.tick_params("x", labelrotation=90, labelsize=7)
    axes.set(title="Worst pair parameter", ylabel=f"error / {_EPSILON}", yscale="log")


def _clamps(axes: Axes, table: pd.DataFrame) -> None:
    for clamp, (label, colour) in _CLAMPS.items():
        curve(axes, where(table, clamp=clamp), "states", label, color=colour)
    axes.set(title="Random cycles with a mislabelled example", xlabel="labels k", ylabel="share of models")
    axes.set_xticks(table["states"].unique())


def _dropped(axes: Axes, table: pd.DataFrame) -> None:
    curve(axes, where(table, quantity="share_beyond_epsilon"), "share", f"not within {_EPSILON}")
    curve(axes, where(table, quantity="share_unbounded"), "share", "unbounded")
    axes.set(title="Dropping examples", xlabel="share of examples dropped", ylabel="share of parameters")


def _figure_1(axes: Axes, table: pd.DataFrame) -> None:
    _matrix(axes, where(table, term="pair", quantity="original"), "edge table", left=0)
    _matrix(axes, where(table, term="pair", quantity="canonical"), "canonical", left=4)
    _matrix(axes, where(table, term="first", quantity="canonical"), "each end", left=8)
    axes.set(title="The supplement's Figure 1, recomputed at n = 3", xlim=(-1, 9), ylim=(-4, 2.5))
    axes.set_axis_off()


def _matrix(axes: Axes, entries: pd.DataFrame, name: str, *, left: int) -> None:
    """Three rows of numbers, under their name."""
    values = entries["value"].to_numpy().reshape(3, -1)
    for (row, column), value in np.ndenumerate(values):
        axes.text(left + column, -row, f"{value:zg}", ha="center", va="center", fontsize=11)  # z: no -0
    middle = left + (values.shape[1] - 1) / 2
    axes.text(middle, 1, name, ha="center", color=GREY)
