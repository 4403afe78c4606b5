"""Claims about the bounds on the entropy."""

import pandas as pd

from perturbmax.claims import PROJECT, TALK, Finding, all_of, claim, compare, controlled, rows_of


@claim(
    "The expected noise on the maximiser bounds the entropy of the perturb-max distribution.",
    TALK,
    test="the plug-in entropy is never clearly above the bound, on single grids or pooled over those of one kind.",
)
def _entropy(table: pd.DataFrame) -> Finding:
    counted = rows_of(table, quantity="plug_in_entropy_biased_low")
    bounds = rows_of(table, quantity="perturb_max_bound", kind="upper_bound")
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
    test="the talk's plain average does not clearly differ from 0. With no scores in place of the point mass, it must.",
)
def _point_mass(table: pd.DataFrame) -> Finding:
    offset = compare(rows_of(table, model="point_mass", quantity="perturb_max_bound"), 0.0)
    uniform = compare(rows_of(table, model="uniform", quantity="perturb_max_bound"), 0.0)
    figures = f"It is {offset.interval()} nats; with no scores, {uniform.interval()}."
    return Finding(controlled(offset.equal(), not uniform.equal()), figures)


@claim(
    "The perturb-max entropy bound is tighter than the independence bound.",
    PROJECT,
    test="pooled over the spin glasses of each sign and coupling, it is clearly below somewhere and clearly above "
    "nowhere. Nor is it clearly above on any one grid.",
)
def _lead(table: pd.DataFrame) -> Finding:
    ours = rows_of(table, panel="bounds", quantity="perturb_max_bound", kind="upper_bound")
    classical = rows_of(table, panel="bounds", quantity="independence_bound")
    grid = ["sign", "coupling", "instance"]
    single = compare(ours, classical, grid)
    pooled = compare(ours, classical, grid, cells=["sign", "coupling"])
    return Finding(
        all_of(pooled.lower(), single.never_above()),
        f"Pooled: {pooled.tally()}; a bound {min(pooled.room, single.room):.3f} nats higher would have failed. "
        f"The mean lead is {-single.difference.mean():.2f} nats.",
    )
