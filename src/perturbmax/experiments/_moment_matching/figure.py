"""How well a fitted perturb-max model imitates Yeast's label sets."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from perturbmax._core import Floats
from perturbmax.experiments._looks import NO_EDGES
from perturbmax.figures import BLACK, BLUE, Panel, Plate, Series, curve, hue, less, level, marks, plate, where

_SOURCES = {"data": Series("data", BLACK, "s"), "model": Series("perturb-max model", BLUE, "o")}
_SOURCE_SPACING = 0.12


def plot(table: pd.DataFrame) -> Plate:
    """The course of training, then the moments, whole label sets and single rows beside the data's."""
    return plate(
        "A pairwise perturb-max model of the label sets in Yeast's training data. It is fitted by matching moments: "
        "how often each label, and each pair of labels, is on.",
        Panel(_steps, where(table, quantity="largest_moment_error")),
        Panel(_moments, table),
        Panel(_patterns, where(table, quantity="pattern_share")),
        Panel(_examples, where(table, quantity="labels_in_example")),
    )


def _steps(axes: Axes, errors: pd.DataFrame) -> str:
    axes.plot(errors["step"], errors["value"], color=hue(BLUE), linewidth=0.6)
    axes.set(title="Training", xlabel="step", ylabel="largest moment error", ylim=(0, None))
    return "Each step's largest error, which ends as mostly the noise of its own few samples."


def _moments(axes: Axes, table: pd.DataFrame) -> str:
    data = where(table, quantity="moment", source="data")
    edgeless = where(table, quantity="moment_with_no_edges")
    fitted = where(table, quantity="moment", source="model")
    for rows, series in ((edgeless, NO_EDGES._replace(style="x")), (fitted, _SOURCES["model"])):
        if not rows.empty:
            errors = less(rows, data, ["item"])
            marks(axes, errors["value_second"], errors["value"], series)
    level(axes)
    axes.set(title="Moments", xlabel="moment in the data", ylabel="model's less the data's")
    return "The error in each moment of the model that averages the last steps, and of independent labels."


def _patterns(axes: Axes, shares: pd.DataFrame) -> str:
    for offset, (source, series) in zip((-_SOURCE_SPACING, _SOURCE_SPACING), _SOURCES.items(), strict=True):
        rows = where(shares, source=source)
        curve(axes, rows.assign(rank=np.arange(len(rows)) + 1 + offset), "rank", series)
    axes.locator_params("x", integer=True)
    axes.set(title="Whole label sets", xlabel="rank in the data", ylabel="share of rows", ylim=(0, None))
    return "The commonest label sets, which were not fitted. Bars are two standard errors over rows."


def _examples(axes: Axes, rows: pd.DataFrame) -> str:
    data, samples = (_raster(where(rows, source=source), series.colour) for source, series in _SOURCES.items())
    height, width, _ = data.shape
    axes.imshow(np.hstack([data, np.ones((height, 2, 3)), samples]), aspect="auto", interpolation="nearest")
    axes.set_xticks([(width - 1) / 2, width + 2 + (width - 1) / 2], ["data", "samples"])
    axes.set(title="Single rows, sorted", xlabel="label", ylabel="row")
    return f"{height} rows drawn at random from each and then sorted, with a mark where a label is on."


def _raster(rows: pd.DataFrame, colour: str) -> Floats:
    """From items such as "y0110"."""
    is_on = np.array([[digit == "1" for digit in item.removeprefix("y")] for item in sorted(rows["item"])])
    return np.where(is_on[..., None], to_rgb(hue(colour)), 0.94)
