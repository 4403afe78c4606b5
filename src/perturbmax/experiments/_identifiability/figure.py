"""The construction in the supplement of Sontag et al."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from perturbmax.experiments._looks import departures, stated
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
    curve,
    curves,
    marks,
    plate,
    where,
)

_CLAMPS = {
    "printed": Series("printed clamp, Max + 1", RED, "x-"),
    "corrected": Series("corrected clamp, 2 Max + 1", BLUE),
}
_DROPPED = {
    "share_beyond_epsilon": Series("parameters not within ε", ORANGE, "s-"),
    "share_unbounded": Series("parameters with no limit", SKY, "^-"),
}
_FORMULA = Series("the supplement's formula", BLACK, "-")
_GRAPHS_WIDTH = 0.64  # along the axis of k


def plot(table: pd.DataFrame) -> Plate:
    """How well the examples pin a model down."""
    exact = "The first panel is" if where(table, quantity="worst_pair_error").empty else "The first two panels are"
    repeats = "random choices of examples" if stated(table, "file") else "random models"
    return plate(
        "Proposition 2.1 in the supplement of Sontag et al.: two examples for each canonical parameter confine it to "
        "within ε. Each example holds a variable's neighbours still with a large input, the clamp. Linear programs "
        f"find how far each parameter can stray under the pseudo-max constraints.{departures(table)}",
        Panel(_ranges, where(table, panel="ranges")),
        Panel(_worst_errors, where(table, quantity="worst_pair_error")),
        Panel(_clamps, where(table, quantity="share_of_models_mislabelled")),
        Panel(_dropped, where(table, panel="dropped")),
        note=f"{exact} exact. Bars are two standard errors over {repeats}.",
    )


def plot_construction(table: pd.DataFrame) -> Plate:
    """The supplement's formulas, recomputed."""
    return plate(
        "Three formulas in the supplement of Sontag et al., recomputed.",
        Panel(_counts, where(table, panel="recovery")),
        Panel(_figure_1, where(table, panel="figure_1")),
        Panel(_degrees, where(table, panel="figure_1_on_graphs")),
        note="All values are exact.",
    )


def _ranges(axes: Axes, table: pd.DataFrame) -> str:
    wide = table.pivot(index=["term", "parameter", "epsilon"], columns="quantity", values="value").reset_index()
    wide["error"] = np.maximum(wide["true"] - wide["lowest"], wide["highest"] - wide["true"])
    epsilons = np.unique(wide["epsilon"])
    for term, share, name, colour, line in (("pair", 1.0, "ε", GREEN, "-"), ("unary", 0.5, "ε/2", PURPLE, "--")):
        rows = where(wide, term=term)
        marks(axes, epsilons, share * epsilons, Series(f"claimed limit, {name}", BLACK, line))
        marks(axes, rows["epsilon"], rows["error"], Series(f"{term} parameters", colour, "o"))
    axes.set(title="Each parameter's range", xlabel="ε", ylabel="largest distance from the truth")
    axes.set(xscale="log", yscale="log")
    model = stated(table, "file") or f"a cycle with k = {table['states'].iloc[0]:g} labels"
    return f"Every parameter of {model}, under the corrected clamp."


def _worst_errors(axes: Axes, table: pd.DataFrame) -> str:
    """An infinite error has no place on the scale, so it gets a band of its own above it."""
    graphs = list(table["graph"].unique())
    file = stated(table, "file")
    offsets = (table["graph"].map(graphs.index) - (len(graphs) - 1) / 2) * _GRAPHS_WIDTH / max(4, len(graphs))
    ratios = table["value"] / table["epsilon"]
    top = 1.3 * ratios[np.isfinite(ratios)].to_numpy().max(initial=1)
    ticks = [tick for tick in axes.yaxis.get_major_locator().tick_values(0, top / 1.2) if 0 <= tick < top]
    for clamp, series in _CLAMPS.items():
        rows = where(table, clamp=clamp).index
        look = series._replace(
            label=series.label if file else "", style=series.style[0], is_hollow=clamp == "corrected"
        )
        marks(axes, (table["states"] + offsets)[rows], ratios[rows].replace(np.inf, 1.15 * top), look)
    axes.axhspan(top, 1.3 * top, color=GREY, alpha=0.15, linewidth=0)
    axes.set_yticks([*ticks, 1.15 * top], [*(f"{tick:g}" for tick in ticks), "unbounded"])
    axes.spines["left"].set_bounds(0, top)
    axes.set(title="The worst pair parameter", xlabel="labels k", ylabel="error / ε", ylim=(0, 1.3 * top))
    axes.set_xticks(table["states"].unique())
    if file:
        return "The worst of that model, under each clamp."
    return f"The worst on one random model of each graph: from left to right, {', '.join(graphs)}."


def _clamps(axes: Axes, table: pd.DataFrame) -> str:
    curves(axes, table, "states", "clamp", _CLAMPS)
    axes.set(title="Failures of the clamp", xlabel="labels k", ylabel="share of models")
    axes.set_xticks(table["states"].unique())
    return "The share of random cycles in which exact MAP gives some example other labels than intended."


def _dropped(axes: Axes, table: pd.DataFrame) -> str:
    curves(axes, table, "share", "quantity", _DROPPED)
    axes.set(title="Dropping examples", xlabel="share of examples dropped", ylabel="share of parameters")
    return "The share of parameters that come loose when random examples are left out."


def _counts(axes: Axes, table: pd.DataFrame) -> str:
    formula = _FORMULA if table["states"].nunique() > 1 else _FORMULA._replace(style="o", is_hollow=True)
    for marker, (graph, rows) in zip(itertools.cycle("os^Dv<>ph*"), table.groupby("graph", sort=False), strict=False):
        curve(axes, where(rows, quantity="claimed_examples"), "states", formula)
        built = where(rows, quantity="examples", clamp="corrected")
        curve(axes, built, "states", Series(f"recomputed, {graph}", BLUE, marker))
    axes.set(title="The number of examples", xlabel="labels k", ylabel="examples", xticks=table["states"].unique())
    return "The examples that are built for each graph, beside 2|V|(k-1) + 2|E|(k-1)²."


def _figure_1(axes: Axes, table: pd.DataFrame) -> str:
    _matrix(axes, where(table, term="pair", quantity="original"), "edge table", left=0)
    _matrix(axes, where(table, term="pair", quantity="canonical"), "canonical", left=4)
    _matrix(axes, where(table, term="first", quantity="canonical"), "ends", left=8)
    axes.set(title="Figure 1, at n = 3", xlim=(-0.5, 8.5), ylim=(-4, 3))
    axes.set_axis_off()
    return "The edge table of its Figure 1, that table's canonical form, and the unary scores that each end gains."


def _matrix(axes: Axes, entries: pd.DataFrame, name: str, *, left: int) -> None:
    """Three rows of numbers, under their name."""
    values = entries["value"].to_numpy().reshape(3, -1)
    for (row, column), value in np.ndenumerate(values):
        axes.text(left + column, -row, f"{value:zg}", ha="center", va="center")  # z: no -0
    middle = left + (values.shape[1] - 1) / 2
    axes.text(middle, 1, name, ha="center")


def _degrees(axes: Axes, table: pd.DataFrame) -> str:
    first_labels = table[table["parameter"].str.endswith("=0")]
    series = {"printed_unary": _FORMULA, "canonical_unary": Series("recomputed, any graph", BLUE, "v")}
    for _, rows in first_labels.groupby(first_labels.get("variables", first_labels["panel"]), dropna=False):
        curves(axes, rows, "degree", "quantity", series)  # a line for each n
    axes.set(title="Figure 1, by degree", xlabel="degree |N(i)|", ylabel="canonical unary score")
    axes.set_xticks(table["degree"].unique())
    return "With that table on every edge of those graphs, each variable's score beside -|N(i)| n²."
