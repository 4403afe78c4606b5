"""Claims about learning."""

from collections.abc import Iterator

from perturbmax.claims._tests import PSEUDO_MAX, SUPPLEMENT, TALK, Claim, Tables, all_of, compare, paired, verdict
from perturbmax.rows import TIMED_TEST, where

_CLOSE = 0.01  # in Hamming loss, and in a moment
_MUCH_FASTER = 10


def judge(tables: Tables) -> Iterator[Claim]:
    for claim in (_approaches_exact, _needs_ties, _recovery, _speed, _real_data, _moments):
        yield claim(tables)


def _approaches_exact(tables: Tables) -> Claim:
    rows = where(tables["learning_curves"], inputs="gaussian", quantity="test_error")
    errors = rows.pivot_table(index="size", columns="method", values="value")
    excess = errors["pseudo-max"] - errors["exact"]
    return Claim(
        "Pseudo-max training approaches the accuracy of exact training as the data grow.",
        PSEUDO_MAX,
        verdict(True if excess.iloc[-1] <= _CLOSE else None if excess.iloc[-1] < excess.iloc[0] / 2 else False),
        f"Test: on Gaussian inputs its mean Hamming loss at the largest size is within {_CLOSE} of exact training's; "
        "a larger excess that has at least halved is inconclusive. "
        f"It is {excess.iloc[0]:+.3f} off at {excess.index[0]:g} examples "
        f"and {excess.iloc[-1]:+.3f} at {excess.index[-1]:g}.",
    )


def _needs_ties(tables: Tables) -> Claim:
    rows = where(tables["learning_curves"], quantity="parameter_error", method="pseudo-max")
    rows = where(rows, size=rows["size"].max())
    near, filtered, far = (where(rows, inputs=inputs) for inputs in ("gaussian", "filtered", "weak"))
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
    seconds = where(tables["multilabel"], panel="accuracy", quantity="training_seconds").set_index("method")["value"]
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
    ours, exact = (where(rows, method=method) for method in ("pseudo-max", "exact max-margin"))
    excess = compare(ours, exact, ["data"])
    return Claim(
        "On real data, pseudo-max is about as accurate as exact training.",
        PSEUDO_MAX,
        verdict(all_of(excess.never_above(), True if excess.difference.max() <= _CLOSE else None)),
        f"Test: its test Hamming loss is at most {_CLOSE} above exact training's. "
        f"They are {ours['value'].iloc[0]:.3f} and {exact['value'].iloc[0]:.3f}.",
    )


def _moments(tables: Tables) -> Claim:
    shares = where(tables["moment_matching"], quantity="moment").pivot(index="item", columns="source", values="value")
    worst = float((shares["data"] - shares["model"]).abs().max())
    return Claim(
        "Steps along the gradient of the expected maximum fit a perturb-max model to real moments.",
        TALK,
        verdict(True if worst <= _CLOSE else None),
        f"Test: fresh samples have all {len(shares)} moments of Yeast's labels within {_CLOSE}. "
        f"The largest error is {worst:.4f}.",
    )
