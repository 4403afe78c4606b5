"""The talk's spin-glass figure: two bounds on the entropy, against the coupling strength."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plates import Panel, plate
from perturbmax.figures._plots import COUPLING, curve, curves, less, level, square
from perturbmax.figures._style import BLACK, BLUE, GREEN, ORANGE, PURPLE, Series
from perturbmax.rows import where

_SERIES = {
    "independence_bound": Series("independence bound", ORANGE, "s-"),
    "perturb_max_bound": Series("perturb-max bound", BLUE),
    "plug_in_entropy_biased_low": Series("plug-in entropy (reads low)", GREEN, "v--"),
    "gibbs_entropy": Series("exact Gibbs entropy", BLACK, ":"),
}
_LAWS = {"attractive": "U[0, C]", "mixed": "U[-C, C]"}


def draw(table: pd.DataFrame) -> Figure:
    """One panel for each sign of the couplings, and one for the plug-in entropy as the samples grow."""
    return plate(
        "Two upper bounds on the entropy of the perturb-max distribution, on spin glasses with N(0, 1) fields. The "
        "plug-in entropy is that of the samples' own frequencies. The Gibbs entropy is another distribution's, and is "
        "drawn only for comparison.",
        *(Panel(_bounds, where(table, panel="bounds", sign=sign)) for sign in _LAWS),
        Panel(_plug_in, where(table, panel="plug_in")),
        note="Points are means over the grids, and bars are two standard errors of those means.",
    )


def _bounds(axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "coupling", "quantity", _SERIES)
    sign = rows["sign"].iloc[0]
    axes.set(title=f"{sign.capitalize()} couplings", xlabel=COUPLING, ylabel="entropy (nats)", ylim=(0, None))
    grids = f"{rows['instance'].nunique()} grids of {square(rows)}"
    return f"Couplings from {_LAWS[sign]}: {grids}, with {rows['samples'].iloc[0]:,.0f} samples each."


def _plug_in(axes: Axes, table: pd.DataFrame) -> str:
    counted = where(table, quantity="plug_in_entropy_biased_low")
    excess = less(counted, where(table, quantity="perturb_max_bound"), ["coupling", "instance"])
    for coupling, rows in excess.assign(value=-excess["value"]).groupby("coupling"):
        curve(axes, rows, "samples", Series(f"gap, C = {coupling:g}", PURPLE, "D-" if coupling else "^--"))
    level(axes)
    axes.set(title="The plug-in's gap", xscale="log", xlabel="samples", ylabel="bound less plug-in (nats)")
    return (
        f"The gap between the perturb-max bound and the plug-in, on {table['instance'].nunique()} grids of "
        f"{square(table)}. At C = 0 the bound is exact and the gap closes; otherwise the bound's slack remains."
    )
