"""Claims about the perturbed maximum, and the bounds on ln Z and on the entropy."""

import pandas as pd

from perturbmax.claims._claim import PROJECT, TALK, Finding, claim, rows_of
from perturbmax.claims._comparisons import FALSE_ALARM, all_of, compare, controlled


@claim(
    "Printed: exp(-exp(-t)) is the zero-mean Gumbel law. Corrected: subtract Euler's constant.",
    TALK,
    "sample_complexity",
    test="for one variable, the mean maximum does not clearly differ from ln Z.",
    correction="slip",
)
def _gumbel_mean(table: pd.DataFrame) -> Finding:
    printed = compare(rows_of(table, quantity="maximum_less_log_z", estimator="printed_law"), 0.0)
    shifted = compare(rows_of(table, quantity="maximum_less_log_z", estimator="zero_mean_law"), 0.0)
    figures = f"It is off by {printed.interval(4)} as printed, and by {shifted.interval(4)} corrected."
    return Finding(printed.equal(), figures, corrected=shifted.equal())


@claim(
    "With one Gumbel draw for every joint state, the maximum has mean ln Z.",
    TALK,
    "bound_tightness",
    test="on small spin glasses, singly and pooled, the mean maximum does not clearly differ from ln Z. "
    "Unary noise must fail the same test.",
)
def _max_stability(table: pd.DataFrame) -> Finding:
    full = compare(rows_of(table, quantity="full_noise_gap"), 0.0).with_their_mean()
    unary = compare(rows_of(table, quantity="unary_noise_gap"), 0.0).with_their_mean()
    figures = f"Pooled, it is off by {full.interval()}; with unary noise, by {unary.interval()}."
    return Finding(controlled(full.equal(), not unary.equal()), figures)


@claim(
    "With one Gumbel draw for every joint state, the maximum is itself Gumbel distributed.",
    TALK,
    "identities",
    test=f"Kolmogorov and Smirnov's test against the Gumbel law of mean ln Z has p > {FALSE_ALARM:g}, pooled over "
    "spin glasses. Maxima under unary noise, moved to the same mean and variance, must fail it.",
)
def _gumbel_law(table: pd.DataFrame) -> Finding:
    full = rows_of(table, quantity="p_value", noise="full").iloc[0]
    unary = rows_of(table, quantity="p_value", noise="unary").iloc[0]
    figures = f"From {full['samples']:,.0f} maxima, p = {full['value']:.2g}; for unary noise, p = {unary['value']:.2g}."
    return Finding(controlled(bool(full["value"] > FALSE_ALARM), unary["value"] < FALSE_ALARM), figures)


@claim(
    "ln Z is at most the expected maximum under unary Gumbel noise.",
    TALK,
    "partition_bounds",
    test="exact ln Z is never clearly above the bound, on the instances of Balog et al.",
)
def _log_partition(table: pd.DataFrame) -> Finding:
    excess = compare(rows_of(table, quantity="log_z"), rows_of(table, quantity="perturb_max_bound"), ["instance"])
    gaps = -excess.difference
    return Finding(
        excess.never_above(),
        f"{excess.tally().capitalize()}. The gap runs from {gaps.min():z.2f} to {gaps.max():.1f} nats, so the "
        f"test's power lies where it is least: a bound {excess.room:.2f} lower would have failed.",
    )


@claim(
    "Perturbations of higher dimension tighten the bound on ln Z.",
    PROJECT,
    "bound_tightness",
    test="the largest blocks give a clearly smaller gap than unary noise, and no gap is clearly negative.",
)
def _blocks(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="blocks", quantity="gap")
    largest = rows_of(rows, block_size=rows["block_size"].max())
    unary = rows_of(rows, block_size=1)
    tighter = compare(largest, unary, ["instance"])
    share = largest["value"].sum() / unary["value"].sum()
    figures = f"{tighter.tally('larger', 'smaller').capitalize()}. They leave {share:.2f} of the gap."
    return Finding(all_of(tighter.lower(), compare(rows, 0.0).below == 0), figures)


@claim(
    "The expected noise on the maximiser bounds the entropy of the perturb-max distribution.",
    TALK,
    "entropy_bounds",
    test="the plug-in entropy is never clearly above the bound, on single grids or pooled over those of one kind.",
)
def _entropy(table: pd.DataFrame) -> Finding:
    counted = rows_of(table, quantity="plug_in_entropy_biased_low")
    bounds = rows_of(table, quantity="perturb_max_bound")
    kind = ["panel", "sign", "coupling", "samples"]
    single = compare(counted, bounds, [*kind, "instance"])
    pooled = compare(counted, bounds, [*kind, "instance"], cells=kind)
    return Finding(
        all_of(single.never_above(), pooled.never_above()),
        f"Pooled: {pooled.tally()}. Singly: {single.tally()}. The plug-in reads low, so the test's power lies "
        f"in grids small enough to count: a bound {min(pooled.room, single.room):.3f} nats lower would have failed.",
    )


@claim(
    "The entropy bound is zero for a point mass.",
    TALK,
    "entropy_bounds",
    test="the talk's plain average does not clearly differ from 0. With no scores in place of the point mass, it must.",
)
def _point_mass(table: pd.DataFrame) -> Finding:
    offset = compare(rows_of(table, model="point_mass", quantity="perturb_max_bound"), 0.0)
    uniform = compare(rows_of(table, model="uniform", quantity="perturb_max_bound"), 0.0)
    figures = f"It is {offset.interval()} nats; with no scores, {uniform.interval()}."
    return Finding(controlled(offset.equal(), not uniform.equal()), figures)


@claim(
    "The entropy bound is largest for the uniform distribution.",
    TALK,
    "identities",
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
    "The perturb-max entropy bound is tighter than the independence bound.",
    PROJECT,
    "entropy_bounds",
    test="pooled over the spin glasses of each sign and coupling, it is clearly below somewhere and clearly above "
    "nowhere. Nor is it clearly above on any one grid.",
)
def _lead(table: pd.DataFrame) -> Finding:
    ours = rows_of(table, panel="bounds", quantity="perturb_max_bound")
    classical = rows_of(table, panel="bounds", quantity="independence_bound")
    grid = ["sign", "coupling", "instance"]
    single = compare(ours, classical, grid)
    pooled = compare(ours, classical, grid, cells=["sign", "coupling"])
    return Finding(
        all_of(pooled.lower(), single.never_above()),
        f"Pooled: {pooled.tally()}; a bound {min(pooled.room, single.room):.3f} nats higher would have failed. "
        f"The mean lead is {-single.difference.mean():.2f} nats.",
    )
