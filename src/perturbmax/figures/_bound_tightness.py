import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._style import COLOURS, GREY, curve, panels, square
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    figure, (blocks, alphas, lower, rejection) = panels(1, 4, "Bound less ln Z (bands of two standard errors)")
    for colour, (instance, rows) in zip(COLOURS * 2, table.groupby("instance"), strict=False):
        curve(blocks, where(rows, panel="blocks"), "block_size", str(instance), color=colour)
        curve(alphas, where(rows, panel="alphas", quantity="gap"), "alpha", color=colour)
        curve(alphas, where(rows, quantity="gap_of_approximation"), "alpha", None, "x", color=colour)
    for sign, rows in where(table, quantity="lower_gap").groupby("sign"):
        curve(lower, rows, "coupling", str(sign))
    rates = where(table, panel="rejection")
    curve(rejection, where(rates, quantity="acceptance_rate"), "coupling", "measured", "o")
    curve(rejection, where(rates, quantity="predicted_rate"), "coupling", "predicted", "-")
    curve(rejection, where(rates, quantity="rate_without_slack"), "coupling", "exp(ln Z - E V), with no slack", "--")
    blocks.set(title="Blocks, on the instances of Balog et al.", xlabel="variables in a block", ylabel="nats")
    alphas.set(title="U(alpha); crosses are too noisy to be bounds", xlabel="alpha")
    lower.set(title="The lower bound", xlabel="coupling strength C")
    rejection.set(
        title=f"Rejection sampling, {square(rates)}",
        xlabel="coupling strength C",
        ylabel="acceptance rate",
        ylim=(0, 1.05),
    )
    for axes in (blocks, alphas, lower):
        axes.axhline(0, color=GREY, linewidth=0.6)
    for axes in (blocks, lower, rejection):
        axes.legend()
    return figure
