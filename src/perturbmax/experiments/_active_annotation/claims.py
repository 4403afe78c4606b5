"""Claims about the effort of annotation. All are paired over photographs."""

import pandas as pd

from perturbmax.claims import PROJECT, TALK, Comparison, Finding, claim, paired, rows_of
from perturbmax.rows import as_share_of_first

_LESS_ERROR = (
    "at equal cost in polygon vertices, windows chosen by {} leave a clearly smaller share of the first error than "
    "windows chosen by {}. Shares are averaged over the budgets, and paired over photographs."
)
_TALKS_MEASURE = "the talk's measure, the expected noise on each pixel's label,"


def _by_photograph(first: pd.DataFrame, second: pd.DataFrame | float) -> Comparison:
    return paired(first, second, cells=["panel"], unit=["photograph"])


@claim(
    "Annotating where the model is uncertain saves effort.",
    TALK,
    test=_LESS_ERROR.format(_TALKS_MEASURE, "random points of the boundary"),
)
def _against_random(table: pd.DataFrame) -> Finding:
    return _saves_effort(table, "expected_noise", "random_boundary")


@claim(
    "The talk's measure guides annotation better than the entropy of the marginals does.",
    PROJECT,
    test=_LESS_ERROR.format("that measure", "the marginals' entropy under the same kind of noise"),
)
def _against_entropy(table: pd.DataFrame) -> Finding:
    return _saves_effort(table, "expected_noise", "marginal_entropy")


@claim(
    "The talk's measure guides annotation better than distance to the boundary does.",
    PROJECT,
    test=_LESS_ERROR.format("that measure", "distance alone"),
)
def _against_distance(table: pd.DataFrame) -> Finding:
    return _saves_effort(table, "expected_noise", "distance_alone")


@claim(
    "The window that our page suggests guides annotation better than distance to the boundary does.",
    PROJECT,
    test=_LESS_ERROR.format("our uncertainty map", "distance alone"),
)
def _page_against_distance(table: pd.DataFrame) -> Finding:
    return _saves_effort(table, "most_uncertain", "distance_alone")


def _saves_effort(table: pd.DataFrame, rule: str, rival: str) -> Finding:
    shares = as_share_of_first(rows_of(table, quantity="wrong_pixels_within_budget"), ["rule", "photograph"])
    after_spending = shares[shares["budget"] > 0].groupby(["panel", "rule", "photograph"], as_index=False)
    means = after_spending[["value", "stderr"]].mean()
    ours = rows_of(means, rule=rule)
    theirs = rows_of(means, rule=rival)
    excess = _by_photograph(ours, theirs)
    figures = f"They leave {ours['value'].mean():.2f} against {theirs['value'].mean():.2f}"
    return Finding(excess.lower(), f"{figures}, a difference of {excess.interval(2)}.")
