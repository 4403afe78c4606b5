"""The cost of a sample against the size of the grid, ours beside PyMaxflow's."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.figures import BLUE, ORANGE, Panel, Plate, Series, curves, plate, where

_METHODS = {
    "pymaxflow_map": Series("PyMaxflow, one MAP with its graph", ORANGE, "s--"),
    "pymaxflow": Series("PyMaxflow, one more sample", ORANGE),
    "ours": Series("perturbmax, one more sample", BLUE),
}


def plot(table: pd.DataFrame) -> Plate:
    """One panel for each coupling strength, all on the same scale."""
    timings = where(table, quantity="seconds")
    pixels = timings["side"] ** 2
    timings = timings.assign(pixels=pixels, value=1e9 * timings["value"] / pixels)
    scale = (timings["value"].min() / 2, timings["value"].max() * 2)
    return plate(
        "The time for one perturb-max sample of a square attractive spin glass, on one thread, with couplings from "
        "U[0, C]. PyMaxflow builds its graph once, and copies it for each sample.",
        *(Panel(partial(_cost, scale), rows) for _, rows in timings.groupby("coupling")),
        note="Each point is from one grid, and has no error bar. It is the fastest of a few rounds, or one cut where "
        "that takes seconds.",
        height=1.9,
    )


def _cost(scale: tuple[float, float], axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "pixels", "method", _METHODS)
    title = f"C = {rows['coupling'].iloc[0]:g}"
    axes.set(title=title, xscale="log", yscale="log", xlabel="pixels", ylabel="nanoseconds a pixel", ylim=scale)
    return f"{title}."
