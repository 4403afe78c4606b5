"""The talk's spin-glass figure: two bounds on the entropy, against the coupling strength."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plots import COUPLING, curve, panels, square, zero_line
from perturbmax.figures._style import BLUE, GREEN, GREY, ORANGE
from perturbmax.rows import where

_CURVES = {
    "independence_bound": ("independence bound", "s-", ORANGE),
    "perturb_max_bound": ("perturb-max bound", "o-", BLUE),
    "plug_in_entropy_biased_low": ("plug-in entropy (biased low)", "v--", GREEN),
    "gibbs_entropy": ("exact Gibbs entropy (another distribution)", ":", GREY),
}


def draw(table: pd.DataFrame) -> Figure:
    """One panel for each sign of the couplings, and one for the plug-in entropy as the samples grow."""
    by_sign = where(table, panel="bounds").groupby("sign")
    title = "Entropy of the perturb-max distribution (means over random grids, bands of two standard errors)"
    figure, axes = panels(1, by_sign.ngroups + 1, title)
    for panel, (sign, rows) in zip(axes, by_sign, strict=False):
        _bounds(panel, rows, str(sign))
    _plug_in(axes[-1], where(table, panel="plug_in"))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(_CURVES), fontsize=9)
    return figure


def _bounds(axes: Axes, rows: pd.DataFrame, sign: str) -> None:
    for quantity, (label, style, colour) in _CURVES.items():
        curve(axes, where(rows, quantity=quantity), "coupling", label, style, color=colour)
    grids = rows["instance"].nunique()
    samples = rows["samples"].iloc[0]
    axes.set_title(f"{square(rows)} {sign}: {grids} grids, {samples:,.0f} samples each")
    axes.set(xlabel=COUPLING, ylabel="nats", ylim=(0, None))


def _plug_in(axes: Axes, table: pd.DataFrame) -> None:
    bounds = where(table, quantity="perturb_max_bound")[["coupling", "instance", "value"]]
    counted = where(table, quantity="plug_in_entropy_biased_low")
    gaps = counted.merge(bounds, on=["coupling", "instance"], suffixes=("_counted", "_bound"))
    gaps["value"] = gaps["value_bound"] - gaps["value_counted"]
    for coupling, rows in gaps.groupby("coupling"):
        meaning = "what remains is the bound's slack" if coupling else "the bound is exact"
        style = "v-" if coupling else "v--"
        curve(axes, rows, "samples", f"C = {coupling:g}: {meaning}", style, color=GREEN)
    zero_line(axes)
    axes.set(title=f"{square(table)}: the plug-in gap closes", xscale="log", xlabel="samples")
    axes.set_ylabel("perturb-max bound less plug-in entropy")
    axes.legend()
