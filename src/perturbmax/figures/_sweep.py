"""Any sweep: each quantity's mean against the first swept key, with a line for each value of the others."""

import math
from typing import TYPE_CHECKING

from perturbmax._core import LazyModule

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

_plots = LazyModule("._plots", __package__)

_MOST_COLUMNS = 4
_MOST_PANELS = 24


def draw_sweep(table: "DataFrame", swept: list[str]) -> "Figure":
    """From the jobs' merged table, in which the `swept` keys are columns."""
    keys = [key for key in swept if key != "seed"] or swept  # seeds are averaged, unless nothing else varies
    table = table.dropna(subset="value")
    if not keys:
        table = table.assign(job="the only job")
        keys = ["job"]
    groups = list(table.groupby(["panel", "quantity"], sort=False))[:_MOST_PANELS]
    columns = max(1, min(_MOST_COLUMNS, len(groups)))
    figure, axes = _plots.panels(max(1, math.ceil(len(groups) / columns)), columns, "Means over each job's rows")
    for panel, (names, rows) in zip(axes, groups, strict=False):
        _means(panel, rows, keys[0], keys[1:])
        panel.set_title(": ".join(map(str, names)), parse_math=False)
    for unused in axes[len(groups) :]:
        unused.set_axis_off()
    return figure


def _means(axes: "Axes", table: "DataFrame", across: str, others: list[str]) -> None:
    lines = table.groupby(others, dropna=False) if others else [((), table)]
    for values, rows in lines:
        means = rows.groupby(across)["value"].mean()
        axes.plot(means.index, means, "o-", label=", ".join(map(str, values)))
    axes.set_xlabel(across)
    if others:
        axes.legend(title=", ".join(others))
