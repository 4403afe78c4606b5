"""The parts that figures are made of: a grid of panels, and curves with error bands."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._style import GREY

COUPLING = "coupling strength C"  # the label of many an axis

# In inches.
_PANEL_WIDTH = 4.3
_PANEL_HEIGHT = 3.4
_TITLE_HEIGHT = 0.3


def panels(rows: int, columns: int, title: str) -> tuple[Figure, list[Axes]]:
    """A figure, and its panels row by row."""
    figure = Figure(figsize=(columns * _PANEL_WIDTH, rows * _PANEL_HEIGHT + _TITLE_HEIGHT), layout="constrained")
    figure.suptitle(title)
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def curve(axes: Axes, rows: pd.DataFrame, x: str, label: str | None = None, style: str = "o-", **options: Any) -> None:
    """The mean value against the column `x`, in a band of two standard errors. The rest is as for `axes.plot`.

    Where several rows share an x, such as random instances, the error is that of their mean. On a log axis
    a band that would reach zero is cut off.
    """
    groups = rows.groupby(x)
    mean = groups["value"].mean()
    stderr = groups["value"].sem().fillna(groups["stderr"].mean())
    low = mean - 2 * stderr
    high = mean + 2 * stderr
    if axes.get_yscale() == "log":
        low = low.clip(lower=mean / 3)
    (line,) = axes.plot(mean.index, mean, style, label=label, **options)
    axes.fill_between(mean.index, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def zero_line(axes: Axes) -> None:
    """Mark where the values change sign."""
    axes.axhline(0, color=GREY, linewidth=0.6)


def diagonal(axes: Axes, end: float) -> None:
    """Mark where the two axes agree, from zero to `end`."""
    axes.plot([0, end], [0, end], color=GREY, linewidth=0.6)


def square(rows: pd.DataFrame) -> str:
    """The size of the rows' grid, for a title."""
    side = int(rows["side"].iloc[0])
    return f"{side}\N{MULTIPLICATION SIGN}{side}"
