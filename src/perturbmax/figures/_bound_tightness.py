"""How far the bounds on ln Z are from it."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from perturbmax.figures._plots import COUPLING, curve, panels, square, zero_line
from perturbmax.figures._style import COLOURS
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    """By block size, by alpha, from below, and as the rejection sampler's acceptance rate."""
    figure, (blocks, alphas, lower, rejection) = panels(1, 4, "Bound less ln Z (bands of two standard errors)")
    _upper_bounds(blocks, alphas, table)
    _lower_bound(lower, where(table, quantity="lower_gap"))
    _rejection(rejection, where(table, panel="rejection"))
    return figure


def _upper_bounds(blocks: Axes, alphas: Axes, table: pd.DataFrame) -> None:
    """An instance has the same colour in both panels."""
    for colour, (instance, rows) in zip(COLOURS * 2, table.groupby("instance"), strict=False):
        curve(blocks, where(rows, panel="blocks"), "block_size", str(instance), color=colour)
        curve(alphas, where(rows, panel="alphas", quantity="gap"), "alpha", color=colour)
        curve(alphas, where(rows, quantity="gap_of_approximation"), "alpha", style="x", color=colour)
    blocks.set(title="Blocks, on the instances of Balog et al.", xlabel="variables in a block", ylabel="nats")
    alphas.set(title="U(alpha); crosses are too noisy to be bounds", xlabel="alpha")
    zero_line(blocks)
    zero_line(alphas)
    blocks.legend()


def _lower_bound(axes: Axes, gaps: pd.DataFrame) -> None:
    for sign, rows in gaps.groupby("sign"):
        curve(axes, rows, "coupling", str(sign))
    axes.set(title="The lower bound", xlabel=COUPLING)
    zero_line(axes)
    axes.legend()


def _rejection(axes: Axes, rates: pd.DataFrame) -> None:
    curve(axes, where(rates, quantity="acceptance_rate"), "coupling", "measured", "o")
    curve(axes, where(rates, quantity="predicted_rate"), "coupling", "predicted", "-")
    curve(axes, where(rates, quantity="rate_without_slack"), "coupling", "exp(ln Z - E V), with no slack", "--")
    axes.set(title=f"Rejection sampling, {square(rates)}", xlabel=COUPLING, ylabel="acceptance rate", ylim=(0, 1.05))
    axes.legend()
