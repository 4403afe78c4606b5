"""Any sweep: each quantity's mean against the first swept key, with a line for each value of the others."""

from functools import partial
from typing import TYPE_CHECKING

from perturbmax._core import LazyModule

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

_plates = LazyModule("._plates", __package__)

_MOST_PANELS = 24


def draw_sweep(table: "DataFrame", swept: list[str]) -> "Figure":
    """From the jobs' merged table, in which the `swept` keys are columns."""
    keys = [key for key in swept if key != "seed"] or swept  # seeds are averaged, unless nothing else varies
    table = table.dropna(subset="value")
    if not keys:
        table = table.assign(job="the only job")
        keys = ["job"]
    groups = [rows for _, rows in table.groupby(["panel", "quantity"], sort=False)][:_MOST_PANELS]
    panels = [_plates.Panel(partial(_means, keys[0], keys[1:]), rows) for rows in groups]
    return _plates.plate("Each quantity's mean over all the rows of each job of a sweep.", *panels, columns=2)


def _means(across: str, others: list[str], axes: "Axes", table: "DataFrame") -> str:
    lines = table.groupby(others, dropna=False) if others else [((), table)]
    for values, rows in lines:
        means = rows.groupby(across)["value"].mean()
        label = ", ".join(f"{key} = {value}" for key, value in zip(others, values, strict=True))
        axes.plot(means.index, means, "o-", label=label)
    panel, quantity = table.iloc[0][["panel", "quantity"]]
    axes.set(title=panel, xlabel=across, ylabel=quantity)
    return f"{quantity} in {panel}."
