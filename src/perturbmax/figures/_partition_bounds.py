"""Our ln Z and our bound's gap, beside those that Balog et al. published."""

import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._plots import COUPLING, curve, panels
from perturbmax.figures._style import COLOURS
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    """Ours are lines, and theirs are rings around them."""
    figure, (log_z, gap) = panels(1, 2, "The 10\N{MULTIPLICATION SIGN}10 spin glasses of Balog et al. 2017")
    for colour, (sign, rows) in zip(COLOURS, table.groupby("sign"), strict=False):
        for axes, quantity in ((log_z, "log_z"), (gap, "gap")):
            ours = where(rows, quantity=quantity)
            theirs = where(rows, quantity=f"published_{quantity}")
            curve(axes, ours, "coupling", f"{sign}, ours", ".-", color=colour)
            curve(axes, theirs, "coupling", f"{sign}, published", "o", color=colour, fillstyle="none", markersize=8)
    log_z.set(title="Exact ln Z", xlabel=COUPLING, ylabel="nats")
    gap.set(title="Perturb-max bound less ln Z (sampled)", xlabel=COUPLING, ylabel="nats")
    log_z.legend()
    return figure
