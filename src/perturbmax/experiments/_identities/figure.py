"""The law of the perturbed maximum, its gradient, and the entropy bound's peak."""

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.figures import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    Panel,
    Plate,
    Series,
    curves,
    less,
    level,
    marks,
    plate,
    where,
)

_NOISES = {
    "full": Series("noise on every joint state", SKY, ".-"),
    "unary": Series("unary noise, rescaled", GREY, ".--"),
}
_MARGINALS = {
    "gibbs_marginal": Series("Gibbs marginal", ORANGE, "s"),
    "perturb_max_marginal": Series("perturb-max marginal", BLUE, "o"),
}
_SCORES = {"fields": Series("fields alone", GREEN, "^-"), "couplings": Series("couplings alone", PURPLE, "v-")}


def plot(table: pd.DataFrame) -> Plate:
    """One panel for each."""
    return plate(
        "Three statements of Hazan's talk, on mixed spin glasses of 2\N{MULTIPLICATION SIGN}3. V is the maximum of "
        "the score under Gumbel noise.",
        Panel(_law, where(table, quantity="share_below_less_gumbel_law")),
        Panel(_gradient, where(table, panel="gradient")),
        Panel(_peak, where(table, panel="near_uniform")),
        note="Bars are two standard errors: over samples in the first two panels, and over models in the last.",
    )


def _law(axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "point", "noise", _NOISES)
    level(axes)
    axes.set(title="The law of V", xlabel="t (nats)", ylabel="P[V - ln Z ≤ t] less Gumbel's")
    return (
        "With noise on every joint state, V follows the Gumbel law of mean ln Z. With unary noise it does not, even "
        "when it is given that law's mean and variance."
    )


def _gradient(axes: Axes, table: pd.DataFrame) -> str:
    for quantity, series in _MARGINALS.items():
        excess = less(where(table, quantity=quantity), where(table, quantity="slope"), ["instance", "entry"])
        marks(axes, excess["value_second"], excess["value"], series, y_error=2 * excess["stderr"])
    level(axes)
    axes.set(title="The gradient of E V", xlabel="slope of E V in one entry", ylabel="marginal less slope")
    return (
        "The slope of E V in an entry of a unary or pair table is that entry's perturb-max marginal, not its Gibbs one."
    )


def _peak(axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "strength", "scores", _SCORES)
    level(axes)
    axes.set(title="The entropy bound's peak", xlabel="strength of the scores", ylabel="bound less n ln 2 (nats)")
    return "The entropy bound is n ln 2 with no scores, and falls as they grow."
