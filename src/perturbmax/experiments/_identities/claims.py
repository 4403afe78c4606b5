"""Claims about the law of the maximum, its gradient, and the largest entropy bound."""

import pandas as pd

from perturbmax.claims import FALSE_ALARM, TALK, Finding, all_of, claim, compare, controlled, rows_of


@claim(
    "With one Gumbel draw for every joint state, the maximum is itself Gumbel distributed.",
    TALK,
    test=f"Kolmogorov and Smirnov's test against the Gumbel law of mean ln Z has p > {FALSE_ALARM:g}, pooled over "
    "spin glasses. Maxima under unary noise, moved to the same mean and variance, must fail it.",
)
def _gumbel_law(table: pd.DataFrame) -> Finding:
    full = rows_of(table, quantity="p_value", noise="full").iloc[0]
    unary = rows_of(table, quantity="p_value", noise="unary").iloc[0]
    figures = f"From {full['samples']:,.0f} maxima, p = {full['value']:.2g}; for unary noise, p = {unary['value']:.2g}."
    return Finding(controlled(bool(full["value"] > FALSE_ALARM), unary["value"] < FALSE_ALARM), figures)


@claim(
    "The entropy bound is largest for the uniform distribution.",
    TALK,
    test="with no scores it does not clearly differ from n ln 2. With faint fields or faint couplings it is never "
    "clearly above that, singly or pooled, and is clearly below somewhere.",
)
def _uniform(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, quantity="bound_less_n_ln_2")
    uniform = compare(rows_of(rows, strength=0), 0.0).with_their_mean()
    others = rows[rows["strength"] > 0]
    single = compare(others, 0.0)
    pooled = compare(others, 0.0, cells=["scores", "strength"])
    return Finding(
        all_of(uniform.equal(), single.never_above(), pooled.lower()),
        f"With no scores it is off by {uniform.interval()} nats. The others, pooled: {pooled.tally()}; "
        f"a rise of {min(pooled.room, single.room):.3f} would have failed.",
    )


@claim(
    "The gradient of the expected maximum is the unary and pair marginals of the perturb-max distribution.",
    TALK,
    test="central differences of E V do not clearly differ from the frequencies in independent samples, singly or "
    "pooled for each kind of entry. The Gibbs marginals must fail the same test.",
)
def _gradient(table: pd.DataFrame) -> Finding:
    entry = ["instance", "term", "entry"]
    slopes = rows_of(table, quantity="slope")
    sampled = rows_of(table, quantity="perturb_max_marginal")
    single = compare(slopes, sampled, entry)
    pooled = compare(slopes, sampled, entry, cells=["term"])
    gibbs = compare(slopes, rows_of(table, quantity="gibbs_marginal"), entry)
    return Finding(
        controlled(all_of(single.equal(), pooled.equal()), not gibbs.equal()),
        f"{single.tally().capitalize()}; they differ by at most {abs(single.difference).max():.3f}. Against the Gibbs "
        f"marginals, {gibbs.clear} differ, by up to {abs(gibbs.difference).max():.3f}.",
    )
