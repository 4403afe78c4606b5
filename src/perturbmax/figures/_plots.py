"""The marks that panels are made of: means with error bars, and guides for the eye."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from perturbmax.figures._style import GREY, Series

COUPLING = "coupling strength C"  # the label of many an axis
_HOLLOW_SIZE = 6
_TINY = 1e-12


def marks(
    axes: Axes,
    x: ArrayLike,
    y: ArrayLike,
    series: Series,
    *,
    x_error: ArrayLike | None = None,
    y_error: ArrayLike | None = None,
) -> None:
    """Points in a series' look, with error bars if their lengths are given."""
    hollow = {"fillstyle": "none", "markersize": _HOLLOW_SIZE, "markeredgewidth": 0.8} if series.is_hollow else {}
    axes.plot(x, y, series.style, color=series.colour, label=series.label, **hollow)  # type: ignore[arg-type]
    if any(np.nansum(error) > 0 for error in (x_error, y_error) if error is not None):
        axes.errorbar(x, y, y_error, x_error, fmt="none", ecolor=series.colour, elinewidth=0.7)


def means(rows: pd.DataFrame, by: str, *, sort: bool = True) -> tuple[pd.Series, pd.Series]:
    """The mean value for each value of a column, and two standard errors.

    Where several rows share that value, such as random instances, the error is that of their mean.
    """
    groups = rows.groupby(by, sort=sort)
    stderr = groups["value"].sem().fillna(groups["stderr"].mean())
    return groups["value"].mean(), 2 * stderr.replace(np.inf, np.nan)


def curve(axes: Axes, rows: pd.DataFrame, x: str, series: Series, *, geometric: bool = False) -> None:
    """`means` against the column `x`. With no rows it draws nothing, and adds nothing to the legend.

    `geometric` takes the mean and its error among the logs, so that no bar runs off a log axis.
    """
    if rows.empty:
        return
    if geometric:
        log_mean, log_error = means(rows.assign(value=np.log(rows["value"].clip(lower=_TINY)), stderr=np.nan), x)
        mean = np.exp(log_mean)
        marks(axes, log_mean.index, mean, series, y_error=[-mean * np.expm1(-log_error), mean * np.expm1(log_error)])
    else:
        mean, error = means(rows, x)
        marks(axes, mean.index, mean, series, y_error=error)


def curves(
    axes: Axes, rows: pd.DataFrame, x: str, by: str, series: Mapping[str, Series], *, geometric: bool = False
) -> None:
    """A `curve` for each value of the column `by` that has a series."""
    for value, look in series.items():
        curve(axes, rows[rows[by] == value], x, look, geometric=geometric)


def listed(axes: Axes, rows: pd.DataFrame, by: str, colour: str, *, each: bool = False) -> None:
    """`means` along the x axis, with a named line for each value of the column `by`. `each` adds the single rows."""
    mean, error = means(rows, by, sort=False)
    places = {name: place for place, name in enumerate(mean.index)}
    if each:
        axes.plot(rows["value"], rows[by].map(places) + 0.25, "|", color=colour, markersize=4, markeredgewidth=0.5)
    marks(axes, mean, range(len(mean)), Series("", colour, "o"), x_error=error)
    axes.set(yticks=range(len(mean)), yticklabels=list(mean.index), ylim=(len(mean) - 0.4, -0.6))


def level(axes: Axes, value: float = 0.0) -> None:
    """Mark a value of y, such as where the values change sign."""
    axes.axhline(value, color=GREY, linewidth=0.5, zorder=0)


def upright(axes: Axes, value: float = 0.0) -> None:
    """Mark a value of x."""
    axes.axvline(value, color=GREY, linewidth=0.5, zorder=0)


def diagonal(axes: Axes, end: float) -> None:
    """Mark where the two axes agree, from zero to `end`."""
    axes.plot([0, end], [0, end], color=GREY, linewidth=0.5, zorder=0)


def less(first: pd.DataFrame, second: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    """The first rows, each less the value of the second's row that matches it `on` some columns."""
    if first.empty or second.empty:
        return first.iloc[:0]
    both = first.merge(second[[*on, "value", "stderr"]], on=on, suffixes=("", "_second"))
    return both.assign(
        value=both["value"] - both["value_second"], stderr=np.hypot(both["stderr"], both["stderr_second"])
    )


def square(rows: pd.DataFrame) -> str:
    """The size of the rows' grid, for a title or a caption."""
    side = int(rows["side"].iloc[0])
    return f"{side}\N{MULTIPLICATION SIGN}{side}"
