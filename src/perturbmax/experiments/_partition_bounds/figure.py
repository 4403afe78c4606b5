"""Our ln Z and our bound's gap, beside those that Balog et al. published."""

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.experiments._looks import COUPLING, SIGNS
from perturbmax.figures import BLACK, Panel, Plate, Series, curves, marks, plate, where

_PUBLISHED = Series("published", BLACK, "o", is_hollow=True)


def plot(table: pd.DataFrame) -> Plate:
    """Ours are lines, and theirs are rings around them."""
    return plate(
        "The 10\N{MULTIPLICATION SIGN}10 spin glasses of Balog et al. (2017), with our values as lines and their "
        "published ones as rings.",
        Panel(_log_z, table),
        Panel(_gap, table),
        note="Bars of two standard errors are smaller than the points.",
    )


def _log_z(axes: Axes, table: pd.DataFrame) -> str:
    _beside_published(axes, table, "log_z")
    axes.set(title="Exact ln Z", ylabel="ln Z (nats)")
    return "The log partition function, by exact elimination."


def _gap(axes: Axes, table: pd.DataFrame) -> str:
    _beside_published(axes, table, "gap")
    axes.set(title="The perturb-max bound's gap", ylabel="bound less ln Z (nats)")
    return f"How far above it lies the mean of {table['samples'].max():,.0f} maxima under unary Gumbel noise."


def _beside_published(axes: Axes, table: pd.DataFrame, quantity: str) -> None:
    curves(axes, where(table, quantity=quantity), "coupling", "sign", SIGNS)
    theirs = where(table, quantity=f"published_{quantity}")
    marks(axes, theirs["coupling"], theirs["value"], _PUBLISHED)
    axes.set_xlabel(COUPLING)
