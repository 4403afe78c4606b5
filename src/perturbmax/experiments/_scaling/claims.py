"""Claims about the cost of a sample."""

import pandas as pd

from perturbmax.claims import PROJECT, Finding, claim, rows_of


@claim(
    "A sample of a large grid costs no more than finding its most likely labelling.",
    PROJECT,  # the talk only sets it as a challenge
    test="on the largest grid and at every coupling, one more sample takes at most the time of one PyMaxflow MAP.",
    is_timed=True,
)
def _cost_of_a_sample(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, quantity="seconds", side=table["side"].max())
    seconds = rows.pivot(index="coupling", columns="method", values="value")
    shares = seconds["ours"] / seconds["pymaxflow_map"]
    listed = ", ".join(f"{share:.2f} at C = {coupling:g}" for coupling, share in shares.items())
    return Finding(bool(shares.max() <= 1), f"At {rows['side'].iloc[0] ** 2:,} pixels its share of that is {listed}.")
