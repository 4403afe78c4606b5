"""One look for every figure, and files that are the same bytes on every run."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.io import atomic_writer

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#555555",
)
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, "black")
_PANEL_INCHES = (4.3, 3.4)
_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 130,
}


def styled() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)


def panels(rows: int, columns: int, title: str) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(columns * _PANEL_INCHES[0], rows * _PANEL_INCHES[1] + 0.3), layout="constrained")
    figure.suptitle(title)
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def curve(axes: Axes, rows: pd.DataFrame, x: str, label: str | None = None, style: str = "o-", **options: Any) -> None:
    """The mean value against `x`, in a band of two standard errors.

    Where several rows share an x, such as random instances, the error is that of their mean. On a log axis
    a band that would reach zero is cut off.
    """
    groups = rows.groupby(x)
    mean = groups["value"].mean()
    spread = 2 * groups["value"].sem().fillna(groups["stderr"].mean())
    (line,) = axes.plot(mean.index, mean, style, label=label, **options)
    low = (mean - spread).clip(lower=mean / 3) if axes.get_yscale() == "log" else mean - spread
    axes.fill_between(mean.index, low, mean + spread, color=line.get_color(), alpha=0.18, linewidth=0)


def square(rows: pd.DataFrame) -> str:
    side = int(rows["side"].iloc[0])
    return f"{side}\N{MULTIPLICATION SIGN}{side}"


def save(figure: Figure, stem: Path) -> None:
    for axes in figure.axes:
        axes.tick_params("x", which="minor", labelbottom=False)  # on a short log axis they collide
    for extension, undated in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
        with atomic_writer(stem.with_suffix(f".{extension}")) as file:
            figure.savefig(file, format=extension, metadata=undated)
