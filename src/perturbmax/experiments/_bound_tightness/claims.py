"""Claims about noise of higher dimension."""

import pandas as pd

from perturbmax.claims import PROJECT, TALK, Finding, all_of, claim, compare, controlled, rows_of


@claim(
    "With one Gumbel draw for every joint state, the maximum has mean ln Z.",
    TALK,
    test="on small spin glasses, singly and pooled, the mean maximum does not clearly differ from ln Z. "
    "Unary noise must fail the same test.",
)
def _max_stability(table: pd.DataFrame) -> Finding:
    full = compare(rows_of(table, quantity="full_noise_gap"), 0.0).with_their_mean()
    unary = compare(rows_of(table, quantity="unary_noise_gap"), 0.0).with_their_mean()
    figures = f"Pooled, it is off by {full.interval()}; with unary noise, by {unary.interval()}."
    return Finding(controlled(full.equal(), not unary.equal()), figures)


@claim(
    "Perturbations of higher dimension tighten the bound on ln Z.",
    PROJECT,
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
