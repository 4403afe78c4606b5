"""The marks that panels are made of: means with error bars, and guides for the eye."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from perturbmax.figures._style import GREY, Series, hue
from perturbmax.rows import where

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_HOLLOW_SIZE = 6
_LINES = ("-", "--", ":", "-.")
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
    """Points in a series' look.

    Args:
        axes: to draw on.
        x, y: the points. With none, nothing is added to the legend. A line of one point is drawn as a cross.
        series: their look.
        x_error, y_error: the lengths of their error bars, on each side.
    """
    if np.size(x) == 0:
        return
    colour = hue(series.colour)
    is_unseen = np.size(x) == 1 and series.style in _LINES
    style = f"x{series.style}" if is_unseen else series.style
    hollow = {"fillstyle": "none", "markersize": _HOLLOW_SIZE, "markeredgewidth": 0.8} if series.is_hollow else {}
    axes.plot(x, y, style, color=colour, label=series.label, **hollow)  # type: ignore[arg-type]
    if any(np.nansum(error) > 0 for error in (x_error, y_error) if error is not None):
        axes.errorbar(x, y, y_error, x_error, fmt="none", ecolor=colour, elinewidth=0.7)


def means(rows: pd.DataFrame, by: str, *, sort: bool = True) -> tuple[pd.Series, pd.Series]:
    """The mean value for each value of a column, and two standard errors.

    Where several rows share that value, such as random instances, the error is that of their mean.
    """
    groups = rows.groupby(by, sort=sort)
    stderr = groups["value"].sem().fillna(groups["stderr"].mean())
    return groups["value"].mean(), 2 * stderr.replace(np.inf, np.nan)


def curve(axes: Axes, rows: pd.DataFrame, x: str, series: Series, *, geometric: bool = False) -> None:
    """The mean value against a column, with two standard errors: of that mean, or a single row's own.

    Args:
        axes, series: as for `marks`.
        rows: with none it draws nothing, and adds nothing to the legend.
        x: the column.
        geometric: take the mean and its error among the logs, so that no bar runs off a log axis.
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
    """A `curve` for each of some values of a column.

    Args:
        axes, rows, x, geometric: as for `curve`.
        by: that column.
        series: the look of each value that is to be drawn.
    """
    for value, look in series.items():
        curve(axes, where(rows, **{by: value}), x, look, geometric=geometric)


def listed(axes: Axes, rows: pd.DataFrame, by: str, colour: str, *, each: bool = False) -> None:
    """Means along the x axis, with two standard errors, each on a named line.

    Args:
        axes, rows: as for `curve`.
        by: the column that names the lines.
        colour: of the points.
        each: whether to add a tick for each single row.
    """
    mean, error = means(rows, by, sort=False)
    places = {name: place for place, name in enumerate(mean.index)}
    if each:
        axes.plot(rows["value"], rows[by].map(places) + 0.25, "|", color=hue(colour), markersize=4, markeredgewidth=0.5)
    marks(axes, mean, range(len(mean)), Series("", colour, "o"), x_error=error)
    axes.set(yticks=range(len(mean)), yticklabels=list(mean.index), ylim=(len(mean) - 0.4, -0.6))


def level(axes: Axes, value: float = 0.0) -> None:
    """Mark a `value` of y on the `axes`, such as where the values change sign."""
    axes.axhline(value, color=GREY, linewidth=0.5, zorder=0)


def upright(axes: Axes, value: float = 0.0) -> None:
    """Mark a `value` of x on the `axes`."""
    axes.axvline(value, color=GREY, linewidth=0.5, zorder=0)


def diagonal(axes: Axes, end: float) -> None:
    """Mark where x and y agree on the `axes`, from zero to `end`."""
    axes.plot([0, end], [0, end], color=GREY, linewidth=0.5, zorder=0)


def less(first: pd.DataFrame, second: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    """Differences, as rows whose standard errors take the two for independent.

    Args:
        first: some rows.
        second: those whose values are taken off.
        on: the columns by which the two are matched.
    """
    if first.empty or second.empty:
        return first.iloc[:0]
    both = first.merge(second[[*on, "value", "stderr"]], on=on, suffixes=("", "_second"))
    return both.assign(
        value=both["value"] - both["value_second"], stderr=np.hypot(both["stderr"], both["stderr_second"])
    )
