import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._style import GREY, curve, panels
from perturbmax.rows import where

_INPUTS = {"gaussian": "Gaussian inputs", "filtered": "inputs near a tie dropped", "weak": "inputs too weak for a tie"}


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 4, "Learning a known model (bands of two standard errors)")
    measures = (("parameter_error", "parameter error, between unit vectors"), ("test_error", "test Hamming loss"))
    for row, (quantity, name) in zip((axes[:3], axes[4:7]), measures, strict=True):
        for panel, (inputs, title) in zip(row, _INPUTS.items(), strict=True):
            for method, rows in where(table, quantity=quantity, inputs=inputs).groupby("method", sort=False):
                curve(panel, rows, "size", str(method))
            panel.set(title=title, xscale="log", xlabel="training examples", ylabel=name, ylim=(0, None))
    axes[0].legend()
    axes[7].set_axis_off()
    recovery = axes[3]
    rows = where(table, panel="recovery")
    recovery.plot(rows["epsilon"], rows["epsilon"], "v", color=GREY, label="guaranteed")
    recovery.plot(rows["epsilon"], rows["value"], "o", label="found")
    recovery.set(title=f"From {rows['size'].iloc[0]:g} identifying examples alone", xlabel="epsilon", xscale="log")
    recovery.set_ylabel("largest parameter error")
    recovery.legend()
    return figure
