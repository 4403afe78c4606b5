"""Claims about learning."""

from collections.abc import Iterator

from perturbmax.claims._tests import (
    PSEUDO_MAX,
    SUPPLEMENT,
    TALK,
    Claim,
    Outcome,
    Tables,
    all_of,
    compare,
    paired,
    unless_in_doubt,
    verdict,
)
from perturbmax.rows import TIMED_TEST, where

_CLOSE = 0.01  # in Hamming loss, and in a moment
_MUCH_FASTER = 10


def judge(tables: Tables) -> Iterator[Claim]:
    """These claims, with their verdicts."""
    for claim in (_approaches_exact, _needs_ties, _recovery, _speed, _real_data, _moments):
        yield claim(tables)


def _approaches_exact(tables: Tables) -> Claim:
    rows = where(tables["learning_curves"], inputs="gaussian", quantity="test_error")
    errors = rows.pivot_table(index="size", columns="method", values="value")
    excess = errors["pseudo-max"] - errors["exact"]
    first = excess.iloc[0]
    last = excess.iloc[-1]
    outcome: Outcome
    if last <= _CLOSE:
        outcome = True
    elif last < first / 2:
        outcome = None
    else:
        outcome = False
    return Claim(
        "Pseudo-max training approaches the accuracy of exact training as the data grow.",
        PSEUDO_MAX,
        verdict(outcome),
        f"Test: on Gaussian inputs its mean Hamming loss at the largest size is within {_CLOSE} of exact training's; "
        "a larger excess that has at least halved is inconclusive. "
        f"It is {first:+.3f} off at {excess.index[0]:g} examples and {last:+.3f} at {excess.index[-1]:g}.",
    )


def _needs_ties(tables: Tables) -> Claim:
    rows = where(tables["learning_curves"], quantity="parameter_error", method="pseudo-max")
    rows = where(rows, size=rows["size"].max())
    near = where(rows, inputs="gaussian")
    filtered = where(rows, inputs="filtered")
    far = where(rows, inputs="weak")
    return Claim(
        "Identification rests on inputs that bring variables near a tie.",
        SUPPLEMENT,
        verdict(paired(near, far, cells=["size"], unit=["instance"]).lower()),
        "Test: at the largest size, pseudo-max's parameter error is clearly lower on Gaussian inputs than on inputs "
        f"too weak to reach a tie, paired over models. It is {near['value'].mean():.3f} against "
        f"{far['value'].mean():.3f}; with strong inputs from which near ties are dropped, "
        f"{filtered['value'].mean():.3f}.",
    )


def _recovery(tables: Tables) -> Claim:
    rows = where(tables["learning_curves"], panel="recovery")
    excess = compare(rows.assign(value=rows["value"] - rows["epsilon"]), 0.0)
    return Claim(
        "A model can be learnt from its identifying examples alone, under the constraints (7).",
        SUPPLEMENT,
        verdict(excess.never_above()),
        f"Test: no parameter of the learnt model is more than epsilon off; {excess.tally()}.",
    )


def _speed(tables: Tables) -> Claim:
    rows = where(tables["multilabel"], panel="accuracy", quantity="training_seconds")
    seconds = rows.set_index("method")["value"]
    ratio = seconds["exact max-margin"] / seconds["pseudo-max"]
    return Claim(
        "Pseudo-max trains much faster than exact max-margin training.",
        PSEUDO_MAX,
        verdict(bool(ratio >= _MUCH_FASTER)),
        f"{TIMED_TEST}: each at its own tuned penalties, to the same relative gap, it is at least {_MUCH_FASTER} "
        f"times faster. It is {ratio:.0f} times faster.",
    )


def _real_data(tables: Tables) -> Claim:
    rows = where(tables["multilabel"], quantity="hamming_loss")
    ours = where(rows, method="pseudo-max")
    exact = where(rows, method="exact max-margin")
    excess = compare(ours, exact, ["data"])
    return Claim(
        "On real data, pseudo-max is about as accurate as exact training.",
        PSEUDO_MAX,
        verdict(all_of(excess.never_above(), unless_in_doubt(excess.difference.max() <= _CLOSE))),
        f"Test: its test Hamming loss is at most {_CLOSE} above exact training's. "
        f"They are {ours['value'].iloc[0]:.3f} and {exact['value'].iloc[0]:.3f}.",
    )


def _moments(tables: Tables) -> Claim:
    rows = where(tables["moment_matching"], quantity="moment")
    shares = rows.pivot(index="item", columns="source", values="value")
    worst = float((shares["data"] - shares["model"]).abs().max())
    return Claim(
        "Steps along the gradient of the expected maximum fit a perturb-max model to real moments.",
        TALK,
        verdict(unless_in_doubt(worst <= _CLOSE)),
        f"Test: fresh samples have all {len(shares)} moments of Yeast's labels within {_CLOSE}. "
        f"The largest error is {worst:.4f}.",
    )
