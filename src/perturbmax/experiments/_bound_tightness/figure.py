"""How far the bounds on ln Z are from it."""

import itertools
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.experiments._looks import COUPLING, SIGNS, square
from perturbmax.figures import BLACK, BLUE, GREY, Panel, Plate, Series, curve, curves, level, plate, where

_ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
_GAP = "bound less ln Z (nats)"
_RATES = {
    "predicted_rate": Series("rate predicted", BLACK, "-"),
    "acceptance_rate": Series("rate measured", BLUE, "o"),
    "rate_without_slack": Series("rate with no slack", GREY, "--"),
}


def plot(table: pd.DataFrame) -> Plate:
    """By block size, by alpha, from below, and as the rejection sampler's acceptance rate."""
    return plate(
        "How far perturb-max bounds lie from the exact ln Z, on the 10\N{MULTIPLICATION SIGN}10 spin glasses of Balog "
        "et al. (2017) with coupling strength C.",
        Panel(_blocks, where(table, panel="blocks")),
        Panel(_alphas, where(table, panel="alphas")),
        Panel(_lower_bound, where(table, quantity="lower_gap")),
        Panel(_rejection, where(table, panel="rejection")),
        note="Bars are two standard errors over samples.",
    )


def _by_instance(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Series]]:
    """The colour tells the sign, and the marker the strength."""
    markers = dict(zip(sorted(table["coupling"].unique()), itertools.cycle("os^Dv<")))
    for _, rows in table.groupby("instance"):
        sign, coupling = rows.iloc[0][["sign", "coupling"]]
        yield rows, Series(f"{sign}, C = {coupling:.3g}", SIGNS[sign].colour, f"{markers[coupling]}-")


def _blocks(axes: Axes, table: pd.DataFrame) -> str:
    for rows, series in _by_instance(table):
        curve(axes, rows, "block_size", series)
    axes.set(title="Noise on blocks", xlabel="variables in a block", ylabel=_GAP, ylim=(0, None))
    return "The upper bound with one Gumbel draw for each joint state of each tile of the grid."


def _alphas(axes: Axes, table: pd.DataFrame) -> str:
    for rows, series in _by_instance(table):
        curve(axes, where(rows, quantity="gap"), "alpha", series)
        hollow = series._replace(label="", style=series.style[0], is_hollow=True)
        curve(axes, where(rows, quantity="gap_of_approximation"), "alpha", hollow)
    axes.set(title=f"The family U({_ALPHA})", xlabel=_ALPHA, ylabel=_GAP, ylim=(0, None))
    return f"Their bounds U({_ALPHA}). Hollow points rest on a few samples, so they are approximations and not bounds."


def _lower_bound(axes: Axes, table: pd.DataFrame) -> str:
    for rows, series in _by_instance(table):
        curve(axes, rows, "coupling", series)
    level(axes)
    axes.set(title="The lower bound", xlabel=COUPLING, ylabel=_GAP)
    return "The lower bound from noise divided by the number of variables."


def _rejection(axes: Axes, rates: pd.DataFrame) -> str:
    curves(axes, rates, "coupling", "quantity", _RATES)
    axes.set(title="Rejection sampling", xlabel=COUPLING, ylabel="acceptance rate", ylim=(0, 1.05))
    return (
        f"The rejection sampler on attractive grids of {square(rates)} accepts at the rate exp(ln Z - bound). It adds "
        "slack to its bound, to stay exact."
    )
