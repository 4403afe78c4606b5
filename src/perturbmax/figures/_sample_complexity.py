"""How fast sample means converge, beside what is proved about it."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plots import COUPLING, curve, panels, square
from perturbmax.figures._style import BLUE, COLOURS, GREY, ORANGE
from perturbmax.rows import where

_ESTIMATORS = {"maximum": ("perturbed maximum V", BLUE), "entropy": ("entropy estimator", ORANGE)}
_COSTS = {
    "plain": "perturb-max, plain average",
    "centred": "perturb-max, centred",
    "independence": "independence bound",
}


def draw(table: pd.DataFrame) -> Figure:
    """Errors and tails above; the estimators' costs, the large grid and the variance below."""
    figure, axes = panels(2, 4, "How many samples are needed (bands of two standard errors)")
    by_samples = where(table, panel="error_by_samples")
    by_size = where(table, panel="error_by_size")
    _errors(axes[0], by_samples, "samples")
    axes[0].set(title=f"Error against M, {square(by_samples)}", xlabel="samples M")
    _errors(axes[1], by_size.assign(variables=by_size["side"] ** 2), "variables")
    axes[1].set(title=f"Error against size, M = {by_size['samples'].iloc[0]:g}", xlabel="variables n")
    _tails(axes[2], where(table, panel="tails"))
    _spike(axes[3], where(table, panel="spike_tails"))
    _cost(axes[4], axes[5], where(table, panel="estimator_cost"))
    _large_grid(axes[6], where(table, panel="large_grid"))
    _variance(axes[7], where(by_size, quantity="variance"))
    for panel in axes:
        panel.legend()
    return figure


def _errors(axes: Axes, rows: pd.DataFrame, x: str) -> None:
    curve(axes, where(rows, quantity="proved_95_percent_radius"), x, "proved 95% radius for V", "--", color=GREY)
    for estimator, (label, colour) in _ESTIMATORS.items():
        curve(axes, where(rows, quantity="mean_absolute_error", estimator=estimator), x, label, color=colour)
    axes.set(xscale="log", yscale="log", ylabel="mean absolute error")


def _seen_tail(rows: pd.DataFrame, estimator: str) -> pd.DataFrame:
    """A deviation that never occurred has no place on a log axis."""
    tail = where(rows, quantity="upper_tail", estimator=estimator)
    return tail[tail["value"] > 0]


def _tails(axes: Axes, table: pd.DataFrame) -> None:
    scaled = table.assign(deviation=table["deviation"] * table["samples"] ** 0.5)
    for colour, (samples, rows) in zip(COLOURS, scaled.groupby("samples"), strict=False):
        curve(axes, _seen_tail(rows, "maximum"), "deviation", f"M = {samples:g}", color=colour)
        curve(axes, _seen_tail(rows, "entropy"), "deviation", style="x:", color=colour)
        curve(axes, where(rows, quantity="proved_tail"), "deviation", style="--", color=colour)
    axes.set_title("Tails: V (solid), entropy (dotted), proved (dashed)")
    axes.set(xlabel=r"deviation $r\sqrt{M}$", ylabel="P[mean \N{GREATER-THAN OR EQUAL TO} expectation + r]")
    axes.set(yscale="log", ylim=(2e-5, 2))


def _spike(axes: Axes, rows: pd.DataFrame) -> None:
    for estimator, (label, colour) in _ESTIMATORS.items():
        curve(axes, where(rows, quantity="upper_tail", estimator=estimator), "deviation", label, color=colour)
    curve(axes, where(rows, quantity="proved_tail"), "deviation", "bound, proved for V only", "--", color=GREY)
    axes.set_title(f"One dominant labelling, n = {rows['variables'].iloc[0]:g}, M = 1")
    axes.set(xlabel="deviation r", ylabel="tail probability")


def _cost(bias: Axes, rmse: Axes, rows: pd.DataFrame) -> None:
    weakest = rows["coupling"].min()
    strongest = rows["coupling"].max()
    for axes, quantity, name in ((bias, "bias", "Bias"), (rmse, "rmse", "RMSE")):
        for colour, (estimator, label) in zip(COLOURS, _COSTS.items(), strict=False):
            chosen = where(rows, quantity=quantity, estimator=estimator)
            curve(axes, where(chosen, coupling=weakest), "samples", label, color=colour)
            curve(axes, where(chosen, coupling=strongest), "samples", style="--", color=colour)
        axes.set_title(f"{name}, {square(rows)}: C = {weakest:g} (solid), {strongest:g} (dashed)")
        axes.set(xscale="log", xlabel="samples M", ylabel="nats")
    rmse.set_yscale("log")


def _large_grid(axes: Axes, table: pd.DataFrame) -> None:
    for colour, (samples, rows) in zip(COLOURS, table.groupby("samples"), strict=False):
        curve(axes, where(rows, quantity="mean_absolute_error"), "coupling", f"M = {samples:g}", color=colour)
        curve(axes, where(rows, quantity="published_error"), "coupling", style="--", color=colour)
    title = square(table)
    if not where(table, quantity="published_error").empty:
        title += " (dashed: read off Orabona et al.)"
    axes.set(title=title, xlabel=COUPLING, ylabel="mean absolute error of V")
    axes.set_ylim(0, None)


def _variance(axes: Axes, rows: pd.DataFrame) -> None:
    count = rows["side"] ** 2
    scaled = rows.assign(variables=count, value=rows["value"] / count, stderr=rows["stderr"] / count)
    curve(axes, scaled, "variables", "measured")
    axes.axhline(4, linestyle="--", color=GREY, label="proved limit")
    axes.axhline(1, linestyle=":", color=ORANGE, label="limit as printed in the talk")
    axes.set(title="Variance of V", xscale="log", xlabel="variables n", ylabel="Var V / n", ylim=(0, 4.4))
