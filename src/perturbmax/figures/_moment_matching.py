import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from perturbmax.figures._style import GREY, panels
from perturbmax.rows import where


def draw(table: pd.DataFrame) -> Figure:
    figure, (steps, moments, patterns, examples) = panels(1, 4, "A perturb-max model of Yeast's label sets")
    errors = where(table, quantity="largest_moment_error")
    steps.semilogy(errors["step"], errors["value"])
    steps.set(title="Largest moment error of each step's samples", xlabel="step")
    shares = where(table, quantity="moment").pivot(index="item", columns="source", values="value")
    moments.plot([0, shares["data"].max()], [0, shares["data"].max()], color=GREY, linewidth=0.6)
    moments.plot(shares["data"], shares["model"], "o")
    moments.set(title="Unary and pair moments", xlabel="in the data", ylabel="in samples of the fitted model")
    for offset, (source, rows) in zip(
        (-0.2, 0.2), where(table, quantity="pattern_share").groupby("source"), strict=True
    ):
        patterns.bar(np.arange(len(rows)) + 1 + offset, rows["value"], 0.4, label=str(source))
    patterns.set(title="Whole label sets, which were not fitted", xlabel="rank in the data", ylabel="share")
    patterns.legend()
    by_source = where(table, quantity="labels_in_example").groupby("source")
    data, model = (np.array([list(map(int, item[1:])) for item in sorted(rows["item"])]) for _, rows in by_source)
    examples.imshow(np.hstack([data, np.full((len(data), 1), 0.3), model]), cmap="Greys", aspect="auto")
    examples.set(title="Random rows: data (left), samples (right)", xticks=[], yticks=[])
    return figure
