import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._style import COLOURS, curve, panels
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    figure, (log_z, gap) = panels(1, 2, "The 10\N{MULTIPLICATION SIGN}10 spin glasses of Balog et al. 2017")
    for colour, (sign, rows) in zip(COLOURS, table.groupby("sign"), strict=False):
        for axes, quantity in ((log_z, "log_z"), (gap, "gap")):
            curve(axes, where(rows, quantity=quantity), "coupling", f"{sign}, ours", ".-", color=colour)
            theirs = where(rows, quantity=f"published_{quantity}")
            rings = {"color": colour, "fillstyle": "none", "markersize": 8}
            curve(axes, theirs, "coupling", f"{sign}, published", "o", **rings)
    log_z.set(title="Exact ln Z", xlabel="coupling strength C", ylabel="nats")
    gap.set(title="Perturb-max bound less ln Z (sampled)", xlabel="coupling strength C", ylabel="nats")
    log_z.legend()
    return figure
