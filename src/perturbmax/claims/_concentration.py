"""The talk's claims about how sample means concentrate."""

from collections.abc import Iterator

from perturbmax.claims._tests import TALK, Claim, Comparison, Tables, all_of, compare, verdict
from perturbmax.rows import where

_POINCARE_CONSTANT = 4


def judge(tables: Tables) -> Iterator[Claim]:
    """These claims, with their verdicts."""
    for claim in (_exponential_tail, _tail_direction, _tail_of_entropy, _variance):
        yield claim(tables)


def _past_bound(tables: Tables, panel: str, quantity: str, estimator: str) -> Comparison:
    """How often an event was seen, less the proved bound on the tail."""
    rows = where(tables["sample_complexity"], panel=panel)
    measured = where(rows, quantity=quantity, estimator=estimator)
    return compare(measured, where(rows, quantity="proved_tail"), ["samples", "deviation"])


def _exponential_tail(tables: Tables) -> Claim:
    excess = _past_bound(tables, "tails", "upper_tail", "maximum")
    return Claim(
        "The mean of M perturbed maxima has an exponential tail, exp(-(M/20) min(r, r^2/n)).",
        TALK,
        verdict(excess.never_above()),
        f"Test: on a spin glass, no measured tail is above the bound; {excess.tally()}.",
    )


def _tail_direction(tables: Tables) -> Claim:
    printed = _past_bound(tables, "tails", "printed_event", "maximum")
    flipped = _past_bound(tables, "tails", "upper_tail", "maximum")
    return Claim(
        "Printed: P[average <= expectation + r] is small. Corrected: P[average >= expectation + r] is small.",
        TALK,
        verdict(printed.never_above(), flipped.never_above()),
        f"Test: the event's frequency is never above the bound. Printed: {printed.tally()}. "
        f"Corrected: {flipped.tally()}.",
    )


def _tail_of_entropy(tables: Tables) -> Claim:
    printed = _past_bound(tables, "spike_tails", "upper_tail", "entropy")
    maximum = _past_bound(tables, "spike_tails", "upper_tail", "maximum")
    return Claim(
        "Printed: the tail bound holds for the noise on the maximiser. Corrected: it holds for the perturbed maximum.",
        TALK,
        verdict(printed.never_above(), maximum.never_above()),
        "Test: where all zeros scores n ln 2 and all else 0, no measured tail is above the bound. "
        f"Printed: {printed.tally()}, by up to {printed.difference.max():.2f} in probability. "
        f"Corrected: {maximum.tally()}.",
    )


def _variance(tables: Tables) -> Claim:
    table = tables["sample_complexity"]
    coin = where(table, panel="one_variable")
    past_probabilities = compare(where(coin, quantity="coordinate_variances"), 1.0)
    slack = compare(where(coin, quantity="coordinate_variances_less_variance"), 0.0)
    variances = where(table, quantity="variance")
    variables = variances["variables"].fillna(variances["side"] ** 2)
    past_poincare = compare(variances.assign(value=variances["value"] - _POINCARE_CONSTANT * variables), 0.0)
    as_printed = all_of(past_probabilities.never_above(), slack.equal())
    corrected = all_of(slack.below == 0, past_poincare.never_above())
    return Claim(
        "Printed: the variance equals the sum of the coordinates' variances, each at most its perturb-max "
        "probability. Corrected: for the perturbed maximum it is at most that sum, and at most 4n.",
        TALK,
        verdict(as_printed, corrected),
        "Test: for a fair coin the sum must equal the variance and be at most 1. It is "
        f"{1 + past_probabilities.difference[0]:.3f}, which is {slack.difference[0]:.3f} above the variance "
        f"(standard error {slack.stderr[0]:.3f}). Variances against 4n: {past_poincare.tally()}.",
    )
