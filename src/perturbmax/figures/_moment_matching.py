"""How well a fitted perturb-max model imitates Yeast's label sets."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax._core import Integers
from perturbmax.figures._plots import diagonal, panels
from perturbmax.rows import where

_BAR_WIDTH = 0.4
_DIVIDER_SHADE = 0.3


def draw(table: pd.DataFrame) -> Figure:
    """The course of training, then the moments, whole label sets and single rows beside the data's."""
    figure, (steps, moments, patterns, examples) = panels(1, 4, "A perturb-max model of Yeast's label sets")
    _steps(steps, where(table, quantity="largest_moment_error"))
    _moments(moments, where(table, quantity="moment"))
    _patterns(patterns, where(table, quantity="pattern_share"))
    _examples(examples, where(table, quantity="labels_in_example"))
    return figure


def _steps(axes: Axes, errors: pd.DataFrame) -> None:
    axes.semilogy(errors["step"], errors["value"])
    axes.set(title="Largest moment error of each step's samples", xlabel="step")


def _moments(axes: Axes, rows: pd.DataFrame) -> None:
    shares = rows.pivot(index="item", columns="source", values="value")
    diagonal(axes, shares["data"].max())
    axes.plot(shares["data"], shares["model"], "o")
    axes.set(title="Unary and pair moments", xlabel="in the data", ylabel="in samples of the fitted model")


def _patterns(axes: Axes, shares: pd.DataFrame) -> None:
    offsets = (-_BAR_WIDTH / 2, _BAR_WIDTH / 2)
    for offset, (source, rows) in zip(offsets, shares.groupby("source"), strict=True):
        ranks = np.arange(len(rows)) + 1
        axes.bar(ranks + offset, rows["value"], _BAR_WIDTH, label=str(source))
    axes.set(title="Whole label sets, which were not fitted", xlabel="rank in the data", ylabel="share")
    axes.legend()


def _examples(axes: Axes, rows: pd.DataFrame) -> None:
    data = _label_matrix(where(rows, source="data"))
    samples = _label_matrix(where(rows, source="model"))
    divider = np.full((len(data), 1), _DIVIDER_SHADE)
    axes.imshow(np.hstack([data, divider, samples]), cmap="Greys", aspect="auto")
    axes.set(title="Random rows: data (left), samples (right)", xticks=[], yticks=[])


def _label_matrix(rows: pd.DataFrame) -> Integers:
    """From items such as "y0110"."""
    return np.array([[int(digit) for digit in item.removeprefix("y")] for item in sorted(rows["item"])])
