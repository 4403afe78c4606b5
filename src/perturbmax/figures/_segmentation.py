"""Some segmentations as pictures, and the quality of all of them."""

import base64
import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from PIL import Image

from perturbmax.figures._plots import diagonal
from perturbmax.rows import where

# In inches.
_WIDTH = 14
_PICTURE_HEIGHT = 2.3
_CHART_HEIGHT = 4


def draw(table: pd.DataFrame) -> Figure:
    """A row of pictures for each photograph that has them, above a row of charts."""
    pictures = where(table, quantity="picture")
    photographs = pictures["photograph"].nunique()
    pictures_height = _PICTURE_HEIGHT * photographs
    figure = Figure(figsize=(_WIDTH, _CHART_HEIGHT + pictures_height), layout="constrained")
    heights = [pictures_height + 0.01, _CHART_HEIGHT]  # neither may be zero
    top, bottom = figure.subfigures(2, 1, height_ratios=heights, squeeze=False).flat
    if photographs > 0:
        _pictures(top, pictures, photographs)
    overlap, calibration, errors, doubts = bottom.subplots(1, 4, width_ratios=[1.5, 1, 1, 1])
    _overlap(overlap, where(table, quantity="iou"))
    _calibration(calibration, table)
    _by_region(errors, where(table, quantity="error_rate"), "MAP error rate")
    _by_region(doubts, where(table, quantity="mean_uncertainty"), "Uncertainty, in bits")
    return figure


def _pictures(figure: SubFigure, pictures: pd.DataFrame, rows: int) -> None:
    columns = len(pictures) // rows
    for number, (name, encoded) in enumerate(zip(pictures["region"], pictures["picture"], strict=True)):
        axes = figure.add_subplot(rows, columns, number + 1)
        image = Image.open(io.BytesIO(base64.b64decode(encoded)))
        colours = "magma" if name == "uncertainty" else "gray"
        axes.imshow(np.asarray(image), colours, vmin=0, vmax=255)
        if number < columns:
            axes.set_title(name)
        axes.set_axis_off()


def _overlap(axes: Axes, overlaps: pd.DataFrame) -> None:
    for method, rows in overlaps.groupby("method", sort=False):
        label = f"{method}: {rows['value'].mean():.3f}"
        axes.plot(rows["value"], rows["photograph"].astype(str), "o", label=label, alpha=0.8)
    axes.set_title("Intersection over union")
    axes.legend()


def _calibration(axes: Axes, table: pd.DataFrame) -> None:
    totals = table.pivot_table(index="bin", columns="quantity", values="value", aggfunc="sum")
    diagonal(axes, 1)
    axes.plot(totals["predicted_object"] / totals["pixels"], totals["true_object"] / totals["pixels"], "o-")
    auroc = where(table, quantity="auroc")["value"].mean()
    axes.set(title=f"Calibration (AUROC {auroc:.2f})", xlabel="probability of object", ylabel="share that is object")


def _by_region(axes: Axes, rows: pd.DataFrame, title: str) -> None:
    values = rows.groupby("region", sort=False)["value"]
    means = values.mean()
    axes.bar(list(means.index), means, yerr=2 * values.sem().fillna(0))
    axes.set(title=title, xlabel="near the true boundary")
    axes.tick_params("x", labelsize=8)
