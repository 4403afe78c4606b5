"""Claims about training with weights that all variables and edges share."""

import pandas as pd

from perturbmax.claims import PROJECT, Comparison, Finding, claim, controlled, paired, rows_of

_CLOSE = 0.01  # in Hamming loss
_FASTER = 3
_WITH_INFERENCE = ("max-margin", "perturb-max")
_AS_ACCURATE = (
    f"at the largest size, its test Hamming loss is clearly within {_CLOSE} of max-margin's on each kind of graph, "
    "paired by example. A model with no edges must clearly fail."
)


def _at_largest_size(table: pd.DataFrame, quantity: str) -> pd.DataFrame:
    return rows_of(table, quantity=quantity, size=table["size"].max())


def _excess(table: pd.DataFrame, method: str, rival: str) -> Comparison:
    """One difference for each kind of graph."""
    rows = _at_largest_size(table, "share_of_labels_wrong")
    return paired(rows_of(rows, method=method), rows_of(rows, method=rival), cells=["graph"], unit=["example"])


def _by_graph(excess: Comparison) -> str:
    assert excess.cells is not None
    limits = zip(excess.cells, excess.difference, excess.lowest, excess.highest, strict=True)
    return " and ".join(f"{mean:+z.3f} ({low:+z.3f} to {high:+z.3f}) on {graph}" for graph, mean, low, high in limits)


def _as_accurate_as_max_margin(table: pd.DataFrame, method: str) -> Finding:
    excess = _excess(table, method, "max-margin")
    edgeless = _excess(table, "no edges", "max-margin")
    return Finding(
        controlled(excess.at_most(_CLOSE), bool((edgeless.lowest > _CLOSE).all())),
        f"The excess is {_by_graph(excess)}. With no edges it is {_by_graph(edgeless)}.",
    )


@claim(
    "With tied weights, the edges that pseudo-max learns get more labels right.",
    PROJECT,
    test="at the largest size, its test Hamming loss is clearly below that of the same learner with no edges on each "
    "kind of graph, paired by example.",
)
def _edges_help(table: pd.DataFrame) -> Finding:
    change = _excess(table, "pseudo-max", "no edges")
    return Finding(change.at_most(0), f"The change is {_by_graph(change)}.")


@claim("With tied weights, pseudo-max is about as accurate as max-margin training.", PROJECT, test=_AS_ACCURATE)
def _pseudo_max(table: pd.DataFrame) -> Finding:
    return _as_accurate_as_max_margin(table, "pseudo-max")


@claim("With tied weights, perturb-max is about as accurate as max-margin training.", PROJECT, test=_AS_ACCURATE)
def _perturb_max(table: pd.DataFrame) -> Finding:
    return _as_accurate_as_max_margin(table, "perturb-max")


@claim(
    "With tied weights, pseudo-max trains faster than the methods that need a solver.",
    PROJECT,
    test=f"at the largest size, it is at least {_FASTER} times faster than both of them on each kind of graph.",
    is_timed=True,
)
def _speed(table: pd.DataFrame) -> Finding:
    rows = _at_largest_size(table, "training_seconds")
    seconds = {method: rows_of(rows, method=method).set_index("graph")["value"] for method in _WITH_INFERENCE}
    ratios = pd.DataFrame(seconds).min(axis=1) / rows_of(rows, method="pseudo-max").set_index("graph")["value"]
    figures = " and ".join(f"{ratio:.1f} on {graph}" for graph, ratio in ratios.items())
    return Finding(bool(ratios.min() >= _FASTER), f"The factor over the faster of them is {figures}.")
