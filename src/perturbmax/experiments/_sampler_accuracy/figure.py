"""The samplers' errors against exact truth."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.experiments._looks import COUPLING, NO_EDGES, square
from perturbmax.figures import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    Panel,
    Plate,
    Series,
    curves,
    plate,
    where,
)

_METHODS = {
    "perturb-max": Series("perturb-max", BLUE),
    "block perturb-max": Series("block perturb-max", SKY, "s-"),
    "gibbs": Series("Gibbs chains", ORANGE, "^-"),
    "metropolis": Series("Metropolis chains", RED, "v-"),
    "swendsen-wang": Series("Swendsen-Wang chains", PURPLE, "D-"),
    "smc": Series("SMC", GREEN, "P-"),
    "exact": Series("exact samples", BLACK, ":"),
    "coin flips": Series("coin flips", GREY, "+--"),
}
_POLYTOPE = {
    "largest_moment_error": Series("perturb-max", BLUE, "o"),
    "largest_moment_error_with_no_edges": NO_EDGES._replace(style="x"),
}
_BARS = "Lines join geometric means over grids, and bars are two standard errors of those means."


def plot(table: pd.DataFrame) -> Plate:
    """By coupling and by time, and for the marginal polytope."""
    by_time = where(table, panel="by_time")
    return plate(
        f"Samplers against exact truth, on attractive spin glasses. {_unequal_work(table)}",
        Panel(_by_coupling, where(table, panel="by_coupling", quantity="marginal_error")),
        Panel(_total_variation, where(table, panel="total_variation")),
        Panel(_by_time, by_time),
        Panel(_polytope, where(table, panel="polytope")),
        note=_BARS,
    )


def plot_data_terms(table: pd.DataFrame) -> Plate:
    """What fields do to each sampler, in pair marginals; and why unary marginals cannot show it."""
    rows = where(table, panel="data_terms")
    pairs = where(rows, quantity="pair_marginal_error")
    unary = where(rows, quantity="marginal_error", fields="none")
    total_variation = "The total variation from the exact pair marginals, averaged over the edges, with no fields."
    symmetry = "With no fields every unary marginal is 1/2, so that measure cannot tell a sampler from coin flips."
    return plate(
        f"Samplers on {rows['instance'].nunique()} attractive grids of {square(rows)}, with and without data terms. "
        f"{_unequal_work(table)}",
        Panel(partial(_data_terms, "No data terms", "pair", total_variation), where(pairs, fields="none")),
        Panel(
            partial(_data_terms, "With data terms", "pair", "The same with N(0, 1) fields."),
            where(pairs, fields="data"),
        ),
        Panel(partial(_data_terms, "No data terms", "unary", symmetry), unary),
        note=_BARS,
    )


def _unequal_work(table: pd.DataFrame) -> str:
    sweeps = where(table, quantity="sweeps").groupby("method")["value"].mean()
    if "smc" not in sweeps or len(sweeps) == 1:
        return ""
    ratio = sweeps["smc"] / sweeps.drop("smc").mean()
    return f"The curves over C are at unequal work: for marginals, SMC makes {ratio:.0f} times the chains' sweeps."


def _errors(axes: Axes, rows: pd.DataFrame, x: str, **labels: str) -> None:
    curves(axes, rows, x, "method", _METHODS, geometric=True)
    axes.set(yscale="log", ylim=(5e-4, 1), **labels)


def _by_coupling(axes: Axes, rows: pd.DataFrame) -> str:
    _errors(axes, rows, "coupling", title="Marginals", xlabel=COUPLING, ylabel="mean marginal error")
    return f"The error of the marginals on {rows['instance'].nunique()} grids of {square(rows)}."


def _total_variation(axes: Axes, rows: pd.DataFrame) -> str:
    _errors(axes, rows, "coupling", title="The whole distribution", xlabel=COUPLING, ylabel="total variation")
    return (
        f"The distance of the histogram of {rows['samples'].iloc[0]:,.0f} samples from the Gibbs distribution, on "
        f"{square(rows)}. Exact samples show what chance alone contributes."
    )


def _by_time(axes: Axes, table: pd.DataFrame) -> str:
    seconds = where(table, quantity="seconds").groupby(["method", "time_limit"])["value"].mean()
    rows = where(table, quantity="marginal_error").join(seconds.rename("seconds"), on=["method", "time_limit"])
    _errors(axes, rows, "seconds", title="At equal time", xlabel="seconds", ylabel="mean marginal error", xscale="log")
    return f"The error of the marginals at C = {rows['coupling'].iloc[0]:g}, timed on one thread beside other jobs."


def _polytope(axes: Axes, points: pd.DataFrame) -> str:
    curves(axes, points.assign(instance=points["instance"] + 1), "instance", "quantity", _POLYTOPE, geometric=True)
    axes.locator_params("x", integer=True)
    axes.set(title="The marginal polytope", xlabel="random interior point", ylabel="largest moment error")
    axes.set(yscale="log", ylim=(1e-4, 1))
    return "Single fits to interior points of the marginal polytope of four binary variables."


def _data_terms(title: str, marginals: str, sentence: str, axes: Axes, rows: pd.DataFrame) -> str:
    _errors(axes, rows, "coupling", title=title, xlabel=COUPLING, ylabel=f"error of the {marginals} marginals")
    return sentence
