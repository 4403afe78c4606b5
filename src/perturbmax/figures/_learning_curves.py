import pandas as pd
from matplotlib.figure import Figure

from perturbmax._rows import where
from perturbmax.figures._style import COLOURS, GREY, curve, panels

_INPUTS = {"gaussian": ("Gaussian inputs", "o-"), "far_from_ties": ("inputs far from any tie", "s--")}


def draw(table: pd.DataFrame) -> Figure:
    figure, (parameters, test, recovery) = panels(1, 3, "Learning a known model (bands of two standard errors)")
    for axes, quantity in ((parameters, "parameter_error"), (test, "test_error")):
        for colour, (method, rows) in zip(
            COLOURS, where(table, quantity=quantity).groupby("method", sort=False), strict=False
        ):
            for inputs, (name, style) in _INPUTS.items():
                curve(axes, where(rows, inputs=inputs), "size", f"{method}, {name}", style, color=colour)
        axes.set(xscale="log", xlabel="training examples", ylim=(0, None))
    parameters.set(title="Parameter error", ylabel="distance between unit vectors")
    test.set(title="Test error", ylabel="Hamming loss")
    test.legend()
    rows = where(table, panel="recovery")
    recovery.plot(rows["epsilon"], rows["epsilon"], "v", color=GREY, label="guaranteed")
    recovery.plot(rows["epsilon"], rows["value"], "o", label="found")
    recovery.set(title=f"From {rows['size'].iloc[0]:g} identifying examples alone", xlabel="epsilon", xscale="log")
    recovery.set_ylabel("largest parameter error")
    recovery.legend()
    return figure
