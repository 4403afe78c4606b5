"""A labeler's test error and training time against the number of training examples."""

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.experiments._looks import NO_EDGES
from perturbmax.figures import BLUE, GREEN, ORANGE, Panel, Plate, Series, curves, less, plate, where

_METHODS = {
    "pseudo-max": Series("pseudo-max", BLUE),
    "max-margin": Series("max-margin", ORANGE, "s-"),
    "perturb-max": Series("perturb-max", GREEN, "^-"),
    "no edges": NO_EDGES,
}


def plot(table: pd.DataFrame) -> Plate:
    """One row for each kind of graph."""
    panels = []
    for _, rows in table.groupby("graph"):
        wrong = where(rows, quantity="share_of_labels_wrong")
        with_edges = wrong[wrong["method"].isin(["pseudo-max", "perturb-max"])]
        panels += [
            Panel(_errors, where(rows, quantity="test_error")),
            Panel(_paired, less(with_edges, where(wrong, method="max-margin"), ["size", "example"])),
            Panel(_seconds, where(rows, quantity="training_seconds")),
        ]
    return plate(
        "Labelling random chains and grids of varying size from noisy features, with tied weights. All methods get the "
        "same training sets and test examples, and choose from the same penalties on a part of the training set. "
        '"No edges" is the pseudo-max learner on independent variables.',
        *panels,
        note="Bars are two standard errors over the test examples. Times are taken beside other jobs.",
        columns=3,
        height=1.9,
    )


def _by_size(axes: Axes, rows: pd.DataFrame, title: str, measure: str) -> str:
    """Returns the kind of graph."""
    graph = rows["graph"].iloc[0]
    curves(axes, rows, "size", "method", _METHODS)
    axes.set(title=f"{graph.capitalize()}, {title}", xscale="log", xlabel="training examples", ylabel=measure)
    return graph


def _errors(axes: Axes, rows: pd.DataFrame) -> str:
    graph = _by_size(axes, rows, "error", "test Hamming loss")
    axes.set_ylim(0, None)
    return f"The share of test labels that are wrong, on {graph}."


def _paired(axes: Axes, rows: pd.DataFrame) -> str:
    axes.axhline(0, color=ORANGE, linewidth=0.8)
    graph = _by_size(axes, rows, "paired", "excess over max-margin")
    return f"That share less max-margin's on {graph}, paired by example."


def _seconds(axes: Axes, rows: pd.DataFrame) -> str:
    graph = _by_size(axes, rows, "one fit", "seconds")
    axes.set_yscale("log")
    return f"The time for one fit on {graph}, at the chosen penalties."
