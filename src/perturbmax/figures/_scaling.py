"""The cost of a sample against the size of the grid, ours beside PyMaxflow's."""

import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._plots import curve, panels
from perturbmax.figures._style import BLUE, GREY, ORANGE
from perturbmax.rows import where

_METHODS = {
    "pymaxflow_map": ("PyMaxflow: one MAP, with graph building", GREY),
    "pymaxflow": ("PyMaxflow: one sample", ORANGE),
    "ours": ("ours: one sample", BLUE),
}


def draw(table: pd.DataFrame) -> Figure:
    """One panel for each coupling strength, all on the same scale."""
    timings = where(table, quantity="seconds")
    pixels = timings["side"] ** 2
    timings = timings.assign(pixels=pixels, value=1e9 * timings["value"] / pixels)
    by_coupling = timings.groupby("coupling")
    figure, axes = panels(1, by_coupling.ngroups, "Cost on attractive spin glasses (one thread, timed)")
    for panel, (coupling, rows) in zip(axes, by_coupling, strict=True):
        for method, (label, colour) in _METHODS.items():
            curve(panel, where(rows, method=method), "pixels", label, color=colour)
        panel.set(title=f"C = {coupling:g}", xscale="log", yscale="log", xlabel="pixels", ylabel="nanoseconds a pixel")
        panel.set_ylim(timings["value"].min() / 2, timings["value"].max() * 2)
    axes[0].legend()
    return figure
