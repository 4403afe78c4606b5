"""Errors against the number of training examples, for each learner and each kind of input."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.experiments._looks import NO_EDGES
from perturbmax.figures import BLACK, BLUE, GREEN, GREY, ORANGE, Panel, Plate, Series, curves, marks, plate, where

_METHODS = {
    "pseudo-max": Series("pseudo-max", BLUE),
    "exact": Series("exact max-margin", ORANGE, "s-"),
    "lp": Series("LP max-margin", GREEN, "o", is_hollow=True),  # it mostly coincides with exact training
    "no edges": NO_EDGES,
}
_INPUTS = {
    "gaussian": ("Gaussian inputs", "N(0, 1) inputs"),
    "filtered": ("Near ties dropped", "those that leave no variable near a tie"),
    "weak": ("Weak inputs", "inputs too weak to outweigh a neighbour"),
}
_MEASURES = {"parameter_error": "parameter error", "test_error": "test Hamming loss"}
_RECOVERY = {
    "largest_error": Series("identifying examples", BLUE),
    "largest_error_from_random_inputs": Series("as many random examples", GREY, "x--"),
}


def plot(table: pd.DataFrame) -> Plate:
    """Parameter error above, and test error below."""
    return plate(
        "Learning attractive spins on a complete graph, from examples whose inputs are fields and whose labels are the "
        "true model's best. The parameter error is the distance between the learnt and the true weights, both scaled "
        "to length 1. LP training is run only on the smaller sizes.",
        *(Panel(_curves, where(table, quantity=measure, inputs=inputs)) for measure in _MEASURES for inputs in _INPUTS),
        note=f"Points are means over {table['instance'].nunique()} models, and bars are two standard errors of those.",
        columns=len(_INPUTS),
        height=1.9,
    )


def plot_recovery(table: pd.DataFrame) -> Plate:
    """From the supplement's examples alone."""
    rows = where(table, panel="recovery")
    return plate(
        f"Learning one model from {rows['size'].iloc[0]:g} examples under the pseudo-max constraints, by a linear "
        "program. The identifying examples are those of Sontag et al., each within ε/2 of a tie.",
        Panel(partial(_recovery, False), rows),
        Panel(partial(_recovery, True), where(rows, quantity="largest_error")),
        note="The errors are exact.",
    )


def _curves(axes: Axes, rows: pd.DataFrame) -> str:
    title, inputs = _INPUTS[rows["inputs"].iloc[0]]
    measure = _MEASURES[rows["quantity"].iloc[0]]
    curves(axes, rows, "size", "method", _METHODS)
    axes.set(title=title, xscale="log", xlabel="training examples", ylabel=measure)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1] + 1e-3)  # room for the rings
    return f"The {measure} on {inputs}."


def _recovery(is_relative: bool, axes: Axes, rows: pd.DataFrame) -> str:
    unit = rows["epsilon"] if is_relative else 1.0
    marks(axes, rows["epsilon"], rows["epsilon"] / unit, Series("guaranteed limit, ε", BLACK, "-"))
    curves(axes, rows.assign(value=rows["value"] / unit), "epsilon", "quantity", _RECOVERY)
    axes.set(xscale="log", xlabel="ε")
    if is_relative:
        axes.set(title="As a share of ε", ylabel="largest parameter error / ε", ylim=(0, 1.05))
        return "The error from identifying examples, as a share of the guarantee."
    axes.set(title="The largest error", ylabel="largest parameter error", yscale="log")
    return "The largest error in a canonical parameter, from those examples and from random ones."
