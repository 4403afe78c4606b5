"""Whether the samples find wrong disparities better than maps that need none. Both are paired over tiles."""

import pandas as pd

from perturbmax.claims import PROJECT, Finding, all_of, claim, paired, rows_of

_TEST = "the AUROC of the samples' mean distance from the MAP disparity is clearly above that of {}, paired over tiles."


@claim(
    "Perturb-max samples find wrong disparities better than the unary costs do.",
    PROJECT,
    test=_TEST.format("the MAP label's cost, of its mean nearby, and of the entropy of a pixel's own costs"),
)
def _against_costs(table: pd.DataFrame) -> Finding:
    return _beats(table, "matching cost", "matching cost nearby", "entropy of the costs")


@claim(
    "Perturb-max samples find wrong disparities better than distance to a depth edge does.",
    PROJECT,
    test=_TEST.format("nearness to a jump in the MAP disparities"),
)
def _against_distance(table: pd.DataFrame) -> Finding:
    return _beats(table, "distance to an edge")


def _beats(table: pd.DataFrame, *methods: str) -> Finding:
    ours = rows_of(table, quantity="auroc", method="spread of samples")
    outcomes, sentences = [], [f"Over {len(ours)} tiles of one pair, the samples have {ours['value'].mean():.3f}."]
    for method in methods:
        theirs = rows_of(table, quantity="auroc", method=method)
        outcomes.append(paired(theirs, ours, cells=["pair"], unit=["tile"]).lower())
        lead = paired(ours, theirs, cells=["pair"], unit=["tile"]).interval()
        sentences.append(f"The {method} has {theirs['value'].mean():.3f}; their lead is {lead}.")
    return Finding(all_of(*outcomes), " ".join(sentences))
