"""Any sweep: each quantity's mean against the first swept key, with a line for each value of the others."""

import math

import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._style import panels

_COLUMNS, _MOST_PANELS = 4, 24


def draw(table: pd.DataFrame, swept: list[str]) -> Figure:
    keys = [key for key in swept if key != "seed"] or swept  # seeds are averaged, unless nothing else varies
    table = table.dropna(subset="value").assign(job="the only job")
    groups = list(table.groupby(["panel", "quantity"], sort=False))[:_MOST_PANELS]
    columns = max(1, min(_COLUMNS, len(groups)))
    figure, axes = panels(max(1, math.ceil(len(groups) / columns)), columns, "Means over each job's rows")
    across, *others = keys or ["job"]
    for panel, (name, rows) in zip(axes, groups, strict=False):
        for values, line in rows.groupby(others, dropna=False) if others else [((), rows)]:
            means = line.groupby(across)["value"].mean()
            panel.plot(means.index, means, "o-", label=", ".join(map(str, values)))
        panel.set_title(": ".join(map(str, name)), parse_math=False)
        panel.set_xlabel(across)
        if others:
            panel.legend(title=", ".join(others))
    for unused in axes[len(groups) :]:
        unused.set_axis_off()
    return figure
