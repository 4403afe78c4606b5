"""How near perturb-max marginals are to Gibbs marginals."""

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.experiments._looks import COUPLING, NO_EDGES, SIGNS, departures, square
from perturbmax.figures import BLUE, GREY, Panel, Plate, Series, curves, level, plate, where

_METHODS = {
    "perturb-max": Series("perturb-max", BLUE),
    "no edges": NO_EDGES,
    "MAP labels": Series("MAP labels", GREY, "v:"),
}
_FAMILIES = {
    "yeast": "pseudo-max models of Yeast's test rows",
    "digits": "Ising grids of handwritten digits",
    "photographs": "patches of segmentation models around an object's boundary",
}
_CLOSE = 0.05
_METHOD_SPACING = 0.18


def plot(table: pd.DataFrame) -> Plate:
    """On spin glasses of each sign, and on fitted models."""
    return plate(
        f"The mean absolute error of marginals from {table['samples'].iloc[0]:,} perturb-max samples, against exact "
        "Gibbs marginals. Two baselines need no samples: the same model without its edges, and its most likely labels. "
        f"The thin line is at {_CLOSE}, up to which the claims call an approximation good.{departures(table)}",
        *(Panel(_spin_glasses, where(table, sign=sign)) for sign in SIGNS),
        Panel(_fitted, where(table, panel="fitted")),
        note=f"Points are means over {table['instance'].nunique()} models, and bars are two standard errors of those.",
    )


def _spin_glasses(axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "coupling", "method", _METHODS)
    level(axes, _CLOSE)
    sign = rows["sign"].iloc[0].capitalize()
    axes.set(title=f"{sign} couplings", xlabel=COUPLING, ylabel="mean marginal error", ylim=(0, None))
    return f"{sign} spin glasses of {square(rows)}."


def _fitted(axes: Axes, rows: pd.DataFrame) -> str:
    families = list(rows["family"].unique())
    offsets = (rows["method"].map(list(_METHODS).index) - 1) * _METHOD_SPACING
    points = {method: series._replace(style=series.style[0]) for method, series in _METHODS.items()}
    curves(axes, rows.assign(place=rows["family"].map(families.index) + offsets), "place", "method", points)
    level(axes, _CLOSE)
    axes.set_xticks(range(len(families)), families)
    axes.set(title="Fitted to real data", xlabel="data", ylabel="mean marginal error", ylim=(0, None))
    return f"Models fitted to real data: {'; '.join(_FAMILIES[family] for family in families)}."
