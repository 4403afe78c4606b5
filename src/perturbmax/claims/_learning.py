"""Claims about learning."""

import numpy as np
import pandas as pd

from perturbmax.claims._claim import ABSTRACT, PROJECT, Finding, claim, rows_of
from perturbmax.claims._comparisons import Comparison, controlled, paired, unless_in_doubt

_CLOSE = 0.01  # in Hamming loss, and in a moment
_MUCH_FASTER = 10
_MUCH_WORSE = 2


@claim(
    "Pseudo-max training approaches the accuracy of exact training as the data grow.",
    ABSTRACT,
    "learning_curves",
    test=f"on Gaussian inputs and at the largest size, its Hamming loss is clearly within {_CLOSE} of exact "
    "training's, paired over models. A model with no edges must fail. A larger excess could still be falling, so it "
    "refutes the claim only if it has not halved since the smallest size.",
)
def _approaches_exact(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, inputs="gaussian", quantity="test_error")

    def excess(method: str, size: float) -> Comparison:
        ours = rows_of(rows, method=method, size=size)
        return paired(ours, rows_of(rows, method="exact", size=size), cells=["size"], unit=["instance"])

    smallest = rows["size"].min()
    largest = rows["size"].max()
    first = excess("pseudo-max", smallest)
    last = excess("pseudo-max", largest)
    edgeless = excess("no edges", largest)
    outcome = last.at_most(_CLOSE)
    if outcome is False and last.difference[0] < first.difference[0] / 2:
        outcome = None
    return Finding(
        controlled(outcome, edgeless.at_most(_CLOSE) is False),
        f"The excess is {first.interval()} at {smallest:g} examples and {last.interval()} at {largest:g}. "
        f"With no edges it ends at {edgeless.interval()}.",
    )


@claim(
    "Identification rests on inputs that bring variables near a tie.",
    PROJECT,  # the supplement builds such inputs, and does not say that they are needed
    "learning_curves",
    test=f"at the largest size, dropping the inputs near a tie multiplies pseudo-max's parameter error by clearly "
    f"more than {_MUCH_WORSE}, paired over models. Clearly less refutes it.",
)
def _needs_ties(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, quantity="parameter_error", method="pseudo-max")
    rows = rows_of(rows, size=rows["size"].max())
    logs = rows.assign(value=np.log(rows["value"]))
    fall = paired(rows_of(logs, inputs="gaussian"), rows_of(logs, inputs="filtered"), cells=["size"], unit=["instance"])
    means = rows.groupby("inputs")["value"].mean()
    return Finding(
        fall.at_most(-np.log(_MUCH_WORSE)),
        f"The error is {means['gaussian']:.3f} with them and {means['filtered']:.3f} without, a factor of "
        f"{np.exp(-fall.highest[0]):.2f} to {np.exp(-fall.lowest[0]):.2f}. It is {means['weak']:.3f} on weak inputs, "
        "which also never outweigh a neighbour.",
    )


@claim(
    "Pseudo-max trains much faster than exact max-margin training.",
    PROJECT,
    "multilabel",
    test=f"each at its own tuned penalties, to the same relative gap, it is at least {_MUCH_FASTER} times faster.",
    is_timed=True,
)
def _speed(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="accuracy", quantity="training_seconds")
    exact = rows_of(rows, method="exact max-margin")["value"].iloc[0]
    ratio = exact / rows_of(rows, method="pseudo-max")["value"].iloc[0]
    return Finding(bool(ratio >= _MUCH_FASTER), f"It is {ratio:.0f} times faster.")


def _by_example(rows: pd.DataFrame, method: str, rival: str) -> Comparison:
    return paired(rows_of(rows, method=method), rows_of(rows, method=rival), cells=["data"], unit=["example"])


def _with_any_wrong(rows: pd.DataFrame) -> pd.DataFrame:
    """One less the exact match, for each example."""
    return rows.assign(value=(rows["value"] > 0).astype(float))


@claim(
    "On real data, pseudo-max is about as accurate as exact training.",
    PROJECT,
    "multilabel",
    test=f"its test Hamming loss is clearly within {_CLOSE} of exact training's, paired by example. "
    "A model with no edges must clearly fail.",
)
def _real_data(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, quantity="share_of_labels_wrong")
    excess = _by_example(rows, "pseudo-max", "exact max-margin")
    edgeless = _by_example(rows, "no edges", "exact max-margin")
    figures = f"The excess is {excess.interval(4)}. With no edges it is {edgeless.interval(4)}."
    return Finding(controlled(excess.at_most(_CLOSE), edgeless.at_most(_CLOSE) is False), figures)


@claim(
    "On real data, the edges that pseudo-max learns get more whole label sets right.",
    PROJECT,
    "multilabel",
    test="its exact match is clearly above that of the same learner with no edges, paired by example.",
)
def _edges_help(table: pd.DataFrame) -> Finding:
    misses = _with_any_wrong(rows_of(table, quantity="share_of_labels_wrong"))
    gain = _by_example(misses, "no edges", "pseudo-max")
    return Finding(_by_example(misses, "pseudo-max", "no edges").lower(), f"The gain is {gain.interval()}.")


@claim(
    "Steps along the gradient of the expected maximum fit a perturb-max model to real moments.",
    PROJECT,
    "moment_matching",
    test=f"fresh samples have every unary and pair moment of Yeast's labels within {_CLOSE}. "
    "A model with no edges must fail.",
)
def _moments(table: pd.DataFrame) -> Finding:
    shares = rows_of(table, quantity="moment").pivot(index="item", columns="source", values="value")
    independent = rows_of(table, quantity="moment_with_no_edges").set_index("item")["value"]
    worst = float((shares["data"] - shares["model"]).abs().max())
    edgeless = float((shares["data"] - independent).abs().max())
    figures = f"The largest of {len(shares)} errors is {worst:.4f}; with no edges, {edgeless:.3f}."
    return Finding(controlled(unless_in_doubt(worst <= _CLOSE), edgeless > _CLOSE), figures)
