"""A figure from its panels: their layout and letters, one legend for all, and the caption."""

import math
import string
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from perturbmax.figures._style import WIDTH

_LEGEND_LETTERS = 125  # that fit across the figure
_HANDLE_LETTERS = 9  # the room that a legend's entry takes beside its label
_LEGEND_ROW_HEIGHT = 0.16  # inches
_SHORT_LOG_AXIS = 90  # from end to end; powers of ten alone might give it a single label
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Panel(NamedTuple):
    """`draw(axes, rows)` returns the panel's sentence of the caption. A panel with no rows is left out."""

    draw: Callable[[Axes, pd.DataFrame], str]
    rows: pd.DataFrame


def plate(subject: str, *panels: Panel, note: str = "", columns: int = 0, height: float = 2.2) -> Figure:
    """A figure of some panels.

    Args:
        subject: the caption's opening, which says what is shown.
        note: its close, which says what the error bars mean.
        columns: by default two for an even number of panels, and otherwise three.
        height: of one row of panels, in inches.
    """
    shown = [panel for panel in panels if not panel.rows.empty]
    if not shown:
        return blank(subject)
    columns = min(len(shown), columns or 2 + len(shown) % 2)
    rows = math.ceil(len(shown) / columns)
    figure = Figure(figsize=(WIDTH, rows * height), layout="constrained")
    places = figure.add_gridspec(rows, columns)
    sentences = [subject]
    for number, (letter, panel) in enumerate(zip(string.ascii_lowercase, shown, strict=False)):
        axes = figure.add_subplot(places[number])
        sentences.append(f"({letter})\N{NO-BREAK SPACE}{panel.draw(axes, panel.rows)}")
        axes.set_title(f"({letter}) {axes.get_title('left')}", parse_math=False)
        _write_powers_plainly(axes)
    _add_legend(figure)
    figure.set_label(" ".join([*sentences, note]).strip())
    return figure


def blank(subject: str) -> Figure:
    """What stands for a figure none of whose rows are in the table."""
    figure = Figure(figsize=(WIDTH, 0.5))
    figure.text(0.5, 0.5, "This run measured nothing for this figure.", ha="center", va="center")
    figure.set_label(subject)
    return figure


def _write_powers_plainly(axes: Axes) -> None:
    """Matplotlib's own exponents would be under 7 points."""
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            low, high = sorted(axis.get_view_interval())
            if high < _SHORT_LOG_AXIS * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(_plain_power)
            axis.set_minor_formatter(NullFormatter())


def _plain_power(value: float, position: float) -> str:
    if 1e-3 <= value < 1e4:
        return f"{value:g}"
    mantissa, exponent = f"{value:.1e}".split("e")
    factor = "" if mantissa == "1.0" else f"{float(mantissa):g}\N{MULTIPLICATION SIGN}"
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def _add_legend(figure: Figure) -> None:
    """Below the panels, where it hides no data."""
    handles: dict[str, Artist] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            handles.setdefault(label, handle)
    if not handles:
        return
    most_columns = max(1, _LEGEND_LETTERS // (max(map(len, handles)) + _HANDLE_LETTERS))
    rows = math.ceil(len(handles) / most_columns)
    columns = math.ceil(len(handles) / rows)
    figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=columns, handlelength=2.6)
    figure.set_figheight(figure.get_figheight() + rows * _LEGEND_ROW_HEIGHT)
