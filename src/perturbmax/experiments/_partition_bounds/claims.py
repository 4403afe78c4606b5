"""Claims about the bound on ln Z."""

import pandas as pd

from perturbmax.claims import TALK, Finding, claim, compare, rows_of


@claim(
    "ln Z is at most the expected maximum under unary Gumbel noise.",
    TALK,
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
