import base64
import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from perturbmax.figures._style import GREY
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    pictures = where(table, quantity="picture")
    rows = pictures["photograph"].nunique()
    figure = Figure(figsize=(14, 4 + 2.3 * rows), layout="constrained")
    top, bottom = figure.subfigures(2, 1, height_ratios=[2.3 * rows + 0.01, 4], squeeze=False).flat
    for number, (_, picture) in enumerate(pictures.iterrows(), 1):
        axes = top.add_subplot(rows, len(pictures) // rows, number)
        colours = "magma" if picture["region"] == "uncertainty" else "gray"
        axes.imshow(np.asarray(Image.open(io.BytesIO(base64.b64decode(picture["picture"])))), colours, vmin=0, vmax=255)
        axes.set_title(picture["region"] if number <= len(pictures) // rows else "")
        axes.set_axis_off()
    overlap, calibration, errors, doubts = bottom.subplots(1, 4, width_ratios=[1.5, 1, 1, 1])
    for method, own in where(table, quantity="iou").groupby("method", sort=False):
        overlap.plot(
            own["value"], own["photograph"].astype(str), "o", label=f"{method}: {own['value'].mean():.3f}", alpha=0.8
        )
    overlap.set_title("Intersection over union")
    overlap.legend()
    _calibration(calibration, table)
    for axes, quantity, title in (
        (errors, "error_rate", "MAP error rate"),
        (doubts, "mean_uncertainty", "Uncertainty, in bits"),
    ):
        by_region = where(table, quantity=quantity).groupby("region", sort=False)["value"]
        axes.bar(list(by_region.mean().index), by_region.mean(), yerr=2 * by_region.sem().fillna(0))
        axes.set_title(title)
        axes.set_xlabel("near the true boundary")
        axes.tick_params("x", labelsize=8)
    return figure


def _calibration(axes: Axes, table: pd.DataFrame) -> None:
    totals = table.pivot_table(index="bin", columns="quantity", values="value", aggfunc="sum")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    axes.plot(totals["predicted_object"] / totals["pixels"], totals["true_object"] / totals["pixels"], "o-")
    axes.set_title(f"Calibration (AUROC {where(table, quantity='auroc')['value'].mean():.2f})")
    axes.set(xlabel="probability of object", ylabel="share that is object")
