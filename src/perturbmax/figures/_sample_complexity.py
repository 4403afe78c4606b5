"""How fast sample means converge, beside what is proved about it."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plates import Panel, plate
from perturbmax.figures._plots import COUPLING, curve, curves, level, marks, square
from perturbmax.figures._style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, Series
from perturbmax.rows import where

_MEASURED = {"maximum": Series("V, measured", BLUE), "entropy": Series("noise on the maximiser, measured", RED, "s-")}
_ORABONA = Series("bound of Orabona et al.", BLACK, "--")
_SHARP = Series("sharp bound", GREEN, "-")
_RADII = {
    "proved_95_percent_radius": _ORABONA,
    "sharp_95_percent_radius": _SHARP,
    "measured_95_percent_radius": _MEASURED["maximum"],
}
_ESTIMATORS = {
    "plain": Series("perturb-max bound, plain average", PURPLE),
    "centred": Series("perturb-max bound, centred", SKY, "D-"),
    "independence": Series("independence bound", ORANGE, "s-"),
}
_V = "V is the maximum of a model's score under Gumbel noise on each of its n variables."
_BARS = "Bars are two standard errors."
_RARE = "A tail that was seen fewer than five times is left out."
_LOWEST_TAIL = 1e-5


def draw(table: pd.DataFrame) -> Figure:
    """The two proved radii, tails and variances, beside the measured ones."""
    tails = where(table, panel="tails")
    return plate(
        f"How far the mean of M samples of V strays from its expectation, beside two proved bounds. {_V}",
        Panel(_radius_by_samples, where(table, panel="error_by_samples")),
        Panel(_radius_by_size, where(table, panel="error_by_size")),
        Panel(_tail_on_a_grid, where(tails, samples=tails["samples"].min(), estimator="maximum")),
        Panel(_variance, where(table, panel="variance_by_coupling")),
        note=f"{_BARS} {_RARE}",
    )


def draw_tails(table: pd.DataFrame) -> Figure:
    """Where the bounds are nearest, and where the talk's use of them fails."""
    tails = where(table, panel="tails")
    later = tails[tails["samples"] > tails["samples"].min()]
    return plate(
        f"The chance that a mean of M samples exceeds its expectation by r. {_V} The bounds are proved for V, and the "
        "talk also applies that of Orabona et al. to the noise on the maximiser, its estimator of the entropy bound.",
        *(Panel(_tail_on_a_grid, rows) for _, rows in later.groupby("samples")),
        Panel(_tail_of_one_variable, where(table, panel="one_variable_tails", estimator="maximum")),
        Panel(_tail_of_the_star, where(table, panel="spike_tails")),
        note=f"{_BARS} {_RARE}",
    )


def draw_estimators(table: pd.DataFrame) -> Figure:
    """Which entropy bound needs fewer samples, at each coupling."""
    by_coupling = [rows for _, rows in where(table, panel="estimator_cost").groupby("coupling")]
    panels = []
    for rows in by_coupling:
        panels += [Panel(_relative_rmse, where(rows, quantity="rmse")), Panel(_bias, where(rows, quantity="bias"))]
    return plate(
        "The errors of three estimators of entropy bounds, each about its own limit, on "
        f"{by_coupling[0]['instance'].nunique()} attractive spin glasses of {square(by_coupling[0])}. On the left is "
        "the RMSE as a multiple of the independence bound's on the same grid, so perturb-max wins below 1.",
        *panels,
        note="Points are means over the grids, geometric ones for ratios, and bars are two standard errors of those.",
        height=1.6,
    )


def draw_errors(table: pd.DataFrame) -> Figure:
    """Mean absolute errors, as Orabona et al. drew them."""
    return plate(
        f"The mean absolute error of an average of M samples, on attractive spin glasses. {_V}",
        Panel(_mean_error, where(table, panel="error_by_samples", quantity="mean_absolute_error")),
        Panel(_large_grid, where(table, panel="large_grid")),
        note=_BARS,
    )


def _radius_by_samples(axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "samples", "quantity", _RADII)
    axes.set(title="Against the samples", xscale="log", yscale="log", xlabel="samples M", ylabel="95% radius (nats)")
    coupling = rows["coupling"].iloc[0]
    return f"The radius that holds 95% of the means, on an attractive {square(rows)} spin glass at C = {coupling:g}."


def _radius_by_size(axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows.assign(variables=rows["side"] ** 2), "variables", "quantity", _RADII)
    axes.set(title="Against the size", xscale="log", yscale="log", xlabel="variables n", ylabel="95% radius (nats)")
    return f"The same on grids of several sizes, at M = {rows['samples'].iloc[0]:g}."


def _tails(axes: Axes, rows: pd.DataFrame, title: str) -> None:
    curves(axes, rows, "deviation", "quantity", {"proved_tail": _ORABONA, "sharp_tail": _SHARP})
    measured = where(rows, quantity="upper_tail")
    # k sightings have a standard error of about 1 / sqrt(k) of their share.
    curves(axes, measured[measured["value"] > 2.1 * measured["stderr"]], "deviation", "estimator", _MEASURED)
    axes.set(title=title, xlabel="deviation r (nats)", ylabel="tail probability", yscale="log", ylim=(_LOWEST_TAIL, 2))


def _tail_on_a_grid(axes: Axes, rows: pd.DataFrame) -> str:
    samples = rows["samples"].iloc[0]
    _tails(axes, rows, f"Tail, M = {samples:g}")
    return f"The upper tail on an attractive spin glass of {rows['variables'].iloc[0]:g} variables, at M = {samples:g}."


def _tail_of_one_variable(axes: Axes, rows: pd.DataFrame) -> str:
    _tails(axes, rows, "One variable, M = 1")
    curve(axes, where(rows, quantity="normal_tail"), "deviation", Series("normal tail, which is no bound", GREY, ":"))
    return "One variable, whose tail is too heavy for the bound on a normal variable of the same variance."


def _tail_of_the_star(axes: Axes, rows: pd.DataFrame) -> str:
    _tails(axes, rows, "Two far modes, M = 1")
    return (
        f"A model of {rows['variables'].iloc[0]:g} variables with two far modes, the attractive star of the methods "
        "page. The noise on the maximiser jumps between them, and breaks the bound."
    )


def _variance(axes: Axes, rows: pd.DataFrame) -> str:
    count = rows["side"] ** 2
    ends = [rows["coupling"].min(), rows["coupling"].max()]
    for limit, series in (
        (4, _ORABONA),
        (math.pi**2 / 6, _SHARP),
        (1, Series("limit as printed in the talk", GREY, ":")),
    ):
        marks(axes, ends, [limit, limit], series)
    curve(axes, rows.assign(value=rows["value"] / count), "coupling", _MEASURED["maximum"])
    axes.set(title="Variance", xlabel=COUPLING, ylabel="Var V / n", ylim=(0, 4.3))
    return (
        f"The variance of V for each variable, over {rows['instance'].nunique()} mixed spin glasses of {square(rows)}. "
        "The sharp bound is π²/6, which independent variables reach."
    )


def _relative_rmse(axes: Axes, rows: pd.DataFrame) -> str:
    classical = where(rows, estimator="independence").set_index(["instance", "samples"])["value"]
    both = rows.join(classical.rename("classical"), on=["instance", "samples"])
    curves(
        axes, both.assign(value=both["value"] / both["classical"]), "samples", "estimator", _ESTIMATORS, geometric=True
    )
    axes.set(yscale="log")
    axes.set_ylim(min(0.4, axes.get_ylim()[0]), max(3, axes.get_ylim()[1]))
    coupling = rows["coupling"].iloc[0]
    axes.set(title=f"RMSE, C = {coupling:g}", xscale="log", xlabel="samples M", ylabel="RMSE ratio")
    return f"That ratio at C = {coupling:g}."


def _bias(axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "samples", "estimator", _ESTIMATORS)
    level(axes)
    coupling = rows["coupling"].iloc[0]
    axes.set(title=f"Bias, C = {coupling:g}", xscale="log", xlabel="samples M", ylabel="bias (nats)")
    return f"The bias at C = {coupling:g}."


def _mean_error(axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "samples", "estimator", _MEASURED)
    axes.set(title=f"A {square(rows)} grid", xscale="log", yscale="log")
    axes.set(xlabel="samples M", ylabel="mean absolute error (nats)")
    return f"For V and for the noise on the maximiser, on {square(rows)} at C = {rows['coupling'].iloc[0]:g}."


def _large_grid(axes: Axes, table: pd.DataFrame) -> str:
    series = {
        "mean_absolute_error": _MEASURED["maximum"],
        "published_error": Series("read off the figure of Orabona et al.", BLACK, ":"),
    }
    for samples, rows in table.groupby("samples"):
        curves(axes, rows, "coupling", "quantity", series)
        last = where(rows, quantity="mean_absolute_error", coupling=rows["coupling"].max()).iloc[0]
        place = (last["coupling"], last["value"])
        axes.annotate(f"M = {samples:g}", place, (5, 0), textcoords="offset points", va="center")
    axes.set(title=f"A {square(table)} grid", xlabel=COUPLING, ylabel="mean absolute error (nats)", ylim=(0, None))
    return f"The experiment of Orabona et al. (2014): {square(table)}, with fields from U[-1, 1]."
