"""Errors against the number of training examples, for each learner and each kind of input."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plots import curve, panels
from perturbmax.figures._style import GREY
from perturbmax.rows import where

_INPUTS = {"gaussian": "Gaussian inputs", "filtered": "inputs near a tie dropped", "weak": "inputs too weak for a tie"}


def draw(table: pd.DataFrame) -> Figure:
    """Parameter error above and test error below, with recovery from identifying examples at the side."""
    figure, axes = panels(2, 4, "Learning a known model (bands of two standard errors)")
    _by_input(axes[:3], where(table, quantity="parameter_error"), "parameter error, between unit vectors")
    axes[0].legend()
    _recovery(axes[3], where(table, panel="recovery"))
    _by_input(axes[4:7], where(table, quantity="test_error"), "test Hamming loss")
    axes[7].set_axis_off()
    return figure


def _by_input(axes: list[Axes], errors: pd.DataFrame, measure: str) -> None:
    for panel, (inputs, title) in zip(axes, _INPUTS.items(), strict=True):
        for method, rows in where(errors, inputs=inputs).groupby("method", sort=False):
            curve(panel, rows, "size", str(method))
        panel.set(title=title, xscale="log", xlabel="training examples", ylabel=measure, ylim=(0, None))


def _recovery(axes: Axes, rows: pd.DataFrame) -> None:
    axes.plot(rows["epsilon"], rows["epsilon"], "v", color=GREY, label="guaranteed")
    axes.plot(rows["epsilon"], rows["value"], "o", label="found")
    axes.set_title(f"From {rows['size'].iloc[0]:g} identifying examples alone")
    axes.set(xlabel="epsilon", xscale="log", ylabel="largest parameter error")
    axes.legend()
