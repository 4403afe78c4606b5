import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._style import GREY, panels
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 4, f"Multi-label classification on {table['data'].iloc[0]} (95% bootstrap intervals)")
    rows = where(table, panel="accuracy")
    titles = {"hamming_loss": "Hamming loss (lower is better)", "exact_match": "Exact match (higher is better)"}
    for panel, (quantity, title) in zip(axes, titles.items(), strict=False):
        own = where(rows, quantity=quantity)
        panel.errorbar(
            own["value"], own["method"], xerr=[own["value"] - own["low"], own["high"] - own["value"]], fmt="o"
        )
        panel.set_title(title)
    seconds = where(rows, quantity="training_seconds")
    axes[2].plot(seconds["value"], seconds["method"], "o")
    axes[2].set(title="One fit, at the chosen penalties (timed)", xlabel="seconds", xlim=(0, None))
    for panel in axes[1:3]:
        panel.tick_params(labelleft=False)
    grown = where(table, panel="growth")
    axes[3].loglog(
        grown["rows"], grown["rows"] * (grown["value"] / grown["rows"]).iloc[0], color=GREY, label="linear growth"
    )
    axes[3].loglog(grown["rows"], grown["value"], "o", label="pseudo-max")
    axes[3].set(title="Training time against rows (timed)", xlabel="rows", ylabel="seconds")
    axes[3].legend()
    return figure
