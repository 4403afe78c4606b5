"""Claims about how sample means concentrate, and how many samples they need."""

import math

import numpy as np
import pandas as pd

from perturbmax.claims import (
    PROJECT,
    TALK,
    Comparison,
    Finding,
    all_of,
    claim,
    compare,
    controlled,
    paired,
    rows_of,
)

_POINCARE_CONSTANT = 4
_GUMBEL_VARIANCE = math.pi**2 / 6
_POINT = ["panel", "samples", "deviation"]
_FEWER_SAMPLES = (
    "at each coupling and sample count M, the log of its RMSE over the independence bound's is paired over spin "
    "glasses. It must be clearly lower somewhere, and clearly higher nowhere."
)


@claim(
    "Printed: exp(-exp(-t)) is the zero-mean Gumbel law. Corrected: subtract Euler's constant.",
    TALK,
    test="for one variable, the mean maximum does not clearly differ from ln Z.",
    correction="slip",
)
def _gumbel_mean(table: pd.DataFrame) -> Finding:
    printed = compare(rows_of(table, quantity="maximum_less_log_z", estimator="printed_law"), 0.0)
    shifted = compare(rows_of(table, quantity="maximum_less_log_z", estimator="zero_mean_law"), 0.0)
    figures = f"It is off by {printed.interval(4)} as printed, and by {shifted.interval(4)} corrected."
    return Finding(printed.equal(), figures, corrected=shifted.equal())


@claim(
    "The perturb-max entropy bound needs fewer samples than the independence bound.",
    TALK,
    test=f"for the talk's plain average, {_FEWER_SAMPLES}",
)
def _plain_cost(table: pd.DataFrame) -> Finding:
    return _cost(table, "plain")


@claim(
    "Our centred estimator of that bound needs fewer samples than the independence bound.",
    PROJECT,
    test=_FEWER_SAMPLES,
)
def _centred_cost(table: pd.DataFrame) -> Finding:
    return _cost(table, "centred")


def _cost(table: pd.DataFrame, estimator: str) -> Finding:
    rows = rows_of(table, quantity="rmse")
    logs = rows.assign(value=np.log(rows["value"].clip(lower=np.finfo(float).tiny)))
    ours = rows_of(logs, estimator=estimator)
    classical = rows_of(logs, estimator="independence")
    ratios = paired(ours, classical, cells=["coupling", "samples"], unit=["instance"])
    outcomes = {"wins": ratios.highest < 0, "loses": ratios.lowest > 0, "ratio": np.exp(ratios.difference)}
    by_coupling = pd.DataFrame(outcomes, index=ratios.cells).reset_index().groupby("coupling")
    return Finding(ratios.lower(), " ".join(_where_each_wins(cells) for _, cells in by_coupling))


def _where_each_wins(cells: pd.DataFrame) -> str:
    def counts(outcome: str) -> str:
        listed = ", ".join(f"{samples:g}" for samples in cells.loc[cells[outcome], "samples"])
        return f"at M = {listed}" if listed else "nowhere"

    last = cells.iloc[-1]
    return (
        f"At C = {last['coupling']:g} it wins {counts('wins')} and loses {counts('loses')}; "
        f"the ratio at M = {last['samples']:g} is {last['ratio']:.2f}."
    )


def _past_bound(rows: pd.DataFrame, event: str, estimator: str, bound: str = "proved_tail") -> Comparison:
    """How often an event was seen, less a bound on the tail."""
    return compare(rows_of(rows, quantity=event, estimator=estimator), rows_of(rows, quantity=bound), _POINT)


def _largest_share(rows: pd.DataFrame, bound: str) -> float:
    """How near the tail of V comes to a bound, where it was seen often enough to be known within a fifth."""
    measured = rows_of(rows, quantity="upper_tail", estimator="maximum")
    known = measured[measured["value"] > 5 * measured["stderr"]]
    both = known.merge(rows_of(rows, quantity=bound), on=_POINT, suffixes=("", "_bound"))
    return float((both["value"] / both["value_bound"]).max())


@claim(
    "The mean of M perturbed maxima has an exponential tail, exp(-(M/20) min(r, r^2/n)).",
    TALK,
    test="on a spin glass and on one variable, no measured tail is clearly above the bound. A normal tail of "
    "V's largest variance, exp(-3 M r^2 / (pi^2 n)), must fail the same test.",
)
def _exponential_tail(table: pd.DataFrame) -> Finding:
    return _tail_holds(table, "proved_tail")


@claim(
    "That mean has a tail within Chernoff's bound for n independent Gumbel variables, which gives sharp_radius.",
    PROJECT,
    test="as for the exponential tail, with this smaller bound.",
)
def _sharp_tail(table: pd.DataFrame) -> Finding:
    return _tail_holds(table, "sharp_tail")


def _tail_holds(table: pd.DataFrame, bound: str) -> Finding:
    rows = pd.concat([rows_of(table, panel="tails"), rows_of(table, panel="one_variable_tails")])
    excess = _past_bound(rows, "upper_tail", "maximum", bound)
    control = _past_bound(rows, "upper_tail", "maximum", "normal_tail")
    return Finding(
        controlled(excess.never_above(), control.above > 0),
        f"{excess.tally().capitalize()}; against the normal tail, {control.above} above. Measured tails reach "
        f"{_largest_share(rows, bound):.2f} of the bound, so the test could not show it to be tight.",
    )


@claim(
    "Printed: P[average <= expectation + r] is small. Corrected: P[average >= expectation + r] is small.",
    TALK,
    test="the event's frequency is never clearly above the bound.",
    correction="slip",
)
def _tail_direction(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="tails")
    printed = _past_bound(rows, "printed_event", "maximum")
    flipped = _past_bound(rows, "upper_tail", "maximum")
    figures = f"Printed: {printed.tally()}. Corrected: {flipped.tally()}."
    return Finding(printed.never_above(), figures, corrected=flipped.never_above())


@claim(
    "Printed: the tail bound holds for the noise on the maximiser. Corrected: it holds for the perturbed maximum.",
    TALK,
    test="on an attractive star, run through the sampler, no measured tail is clearly above the bound.",
    correction="finding",
)
def _tail_of_entropy(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="spike_tails")
    printed = _past_bound(rows, "upper_tail", "entropy")
    maximum = _past_bound(rows, "upper_tail", "maximum")
    return Finding(
        printed.never_above(),
        f"Printed: {printed.tally()}, by up to {printed.difference.max():.2f} in probability. "
        f"Corrected: {maximum.tally()}.",
        corrected=maximum.never_above(),
    )


def _variance_of_each(table: pd.DataFrame) -> pd.DataFrame:
    """Var V / n, wherever it was measured."""
    rows = rows_of(table, quantity="variance")
    variables = rows["variables"].fillna(rows["side"] ** 2)
    return rows.assign(value=rows["value"] / variables, stderr=rows["stderr"] / variables)


@claim(
    "Printed: the variance equals the sum of the coordinates' variances, each at most its perturb-max "
    "probability. Corrected: for the perturbed maximum it is at most that sum, and at most 4n.",
    TALK,
    test="for a fair coin, the sum must equal the variance and be at most 1. The correction needs the variance to be "
    "at most the sum, and clearly under 4n on every model.",
    correction="slip",
)
def _variance(table: pd.DataFrame) -> Finding:
    past_probabilities = compare(rows_of(table, quantity="coordinate_variances"), 1.0)
    slack = compare(rows_of(table, quantity="coordinate_variances_less_variance"), 0.0)
    variances = compare(_variance_of_each(table), 0.0)
    return Finding(
        all_of(past_probabilities.never_above(), slack.equal()),
        f"The sum is {1 + past_probabilities.difference[0]:.3f}, which is {slack.interval()} above the variance. "
        f"The largest of {variances.count} variances is {variances.difference.max():.2f} n.",
        corrected=all_of(slack.below == 0, variances.at_most(_POINCARE_CONSTANT)),
    )


@claim(
    "The variance of the perturbed maximum is at most n pi^2/6.",
    PROJECT,
    test="pooled over the spin glasses of each coupling, and on one variable, Var V / n is never clearly above "
    "pi^2/6. A limit 5% lower must fail.",
)
def _sharp_variance(table: pd.DataFrame) -> Finding:
    rows = pd.concat([rows_of(table, panel="variance_by_coupling"), rows_of(table, panel="one_variable")])
    variances = _variance_of_each(rows)
    excess = compare(variances, _GUMBEL_VARIANCE, cells=["panel", "coupling"])
    control = compare(variances, 0.95 * _GUMBEL_VARIANCE, cells=["panel", "coupling"])
    figures = f"{excess.tally().capitalize()}. A limit {excess.room / _GUMBEL_VARIANCE:.1%} lower would have failed."
    return Finding(controlled(excess.never_above(), control.above > 0), figures)
