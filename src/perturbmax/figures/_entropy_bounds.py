import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._style import BLUE, GREEN, GREY, ORANGE, curve, panels, square
from perturbmax.rows import where

_CURVES = {
    "independence_bound": ("independence bound", "s-", ORANGE),
    "perturb_max_bound": ("perturb-max bound", "o-", BLUE),
    "plug_in_entropy_biased_low": ("plug-in entropy (biased low)", "v--", GREEN),
    "gibbs_entropy": ("exact Gibbs entropy (another distribution)", ":", GREY),
}


def draw(table: pd.DataFrame) -> Figure:
    by_sign = where(table, panel="bounds").groupby("sign")
    title = "Entropy of the perturb-max distribution (means over random grids, bands of two standard errors)"
    figure, axes = panels(1, by_sign.ngroups + 1, title)
    for panel, (sign, rows) in zip(axes, by_sign, strict=False):
        for quantity, (label, style, colour) in _CURVES.items():
            curve(panel, where(rows, quantity=quantity), "coupling", label, style, color=colour)
        heading = (
            f"{square(rows)} {sign}: {rows['instance'].nunique()} grids, {rows['samples'].iloc[0]:,.0f} samples each"
        )
        panel.set(title=heading, xlabel="coupling strength C", ylabel="nats", ylim=(0, None))
    _plug_in(axes[-1], where(table, panel="plug_in"))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(_CURVES), fontsize=9)
    return figure


def _plug_in(axes: Axes, table: pd.DataFrame) -> None:
    bounds = where(table, quantity="perturb_max_bound")[["coupling", "instance", "value"]]
    gaps = where(table, quantity="plug_in_entropy_biased_low").merge(bounds, on=["coupling", "instance"])
    gaps["value"] = gaps["value_y"] - gaps["value_x"]
    for coupling, rows in gaps.groupby("coupling"):
        meaning = "what remains is the bound's slack" if coupling else "the bound is exact"
        curve(axes, rows, "samples", f"C = {coupling:g}: {meaning}", "v-" if coupling else "v--", color=GREEN)
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set(title=f"{square(table)}: the plug-in gap closes", xscale="log", xlabel="samples")
    axes.set_ylabel("perturb-max bound less plug-in entropy")
    axes.legend()
