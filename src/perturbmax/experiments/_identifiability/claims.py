"""Claims about the supplement of Sontag et al. Their tests are exact, to 1e-6, so they lack no statistical power."""

import pandas as pd

from perturbmax.claims import SUPPLEMENT, Finding, all_of, claim, compare, controlled, rows_of


@claim(
    "Every pairwise model has a canonical form whose scores differ from its own by a constant.",
    SUPPLEMENT,
    test="over all labellings the difference is constant, and all reference entries are zero, to 1e-6.",
)
def _canonical_form(table: pd.DataFrame) -> Finding:
    residuals = compare(rows_of(table, panel="canonical"), 0.0)
    return Finding(residuals.equal(), f"Of {residuals.count} residuals, {residuals.clear} are larger.")


@claim(
    "Figure 1 shows the canonical form of its edge table.",
    SUPPLEMENT,
    test="on one edge at n = 3, each of our entries equals the printed one, to 1e-6.",
)
def _figure_1(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="figure_1")
    offset = compare(rows_of(rows, quantity="canonical"), rows_of(rows, quantity="printed"), ["term", "parameter"])
    return Finding(offset.equal(), f"Of {offset.count} entries, {offset.clear} differ.")


@claim(
    "In Figure 1, a variable's canonical scores are -|N(i)| n^2, where |N(i)| is its degree.",
    SUPPLEMENT,
    test="with that table on every edge of whole graphs, each variable's scores are as printed, to 1e-6. "
    "The formula without |N(i)| must fail.",
)
def _degree_factor(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="figure_1_on_graphs")
    entry = ["graph", "parameter"]
    ours = rows_of(rows, quantity="canonical_unary")
    offset = compare(ours, rows_of(rows, quantity="printed_unary"), entry)
    control = compare(ours, rows_of(rows, quantity="unary_without_degree"), entry)
    return Finding(
        controlled(offset.equal(), not control.equal()),
        f"Of {offset.count} entries at degrees up to {rows['degree'].max():g}, {offset.clear} differ; "
        f"without the factor, {control.clear}.",
    )


@claim(
    "The construction has 2|V|(k-1) + 2|E|(k-1)^2 examples.",
    SUPPLEMENT,
    test="the count equals the formula for every graph and k.",
)
def _example_count(table: pd.DataFrame) -> Finding:
    built = rows_of(table, panel="recovery", quantity="examples", clamp="corrected")
    offset = compare(built, rows_of(table, quantity="claimed_examples"), ["graph", "states"])
    return Finding(offset.equal(), f"Of {offset.count} counts, {offset.clear} differ.")


@claim(
    "Printed: the input Max_j + 1 forces any label. Corrected: a label other than the reference needs 2 Max_j + 1.",
    SUPPLEMENT,
    test="exact MAP gives every example its intended labels.",
    correction="finding",
)
def _clamp(table: pd.DataFrame) -> Finding:
    missed = table[table["quantity"].isin(["mislabelled_examples", "share_of_models_mislabelled"])]
    printed = rows_of(missed, clamp="printed")["value"]
    corrected = rows_of(missed, clamp="corrected")["value"]
    shares = rows_of(missed, clamp="printed", quantity="share_of_models_mislabelled").set_index("states")["value"]
    by_states = ", ".join(f"{share:.0%} at k = {states:g}" for states, share in shares.items())
    return Finding(
        not printed.any(),
        f"Printed: fails in {(printed > 0).sum()} of {len(printed)} settings (random cycles: {by_states}). "
        f"Corrected: fails in {(corrected > 0).sum()}.",
        corrected=not corrected.any(),
    )


@claim(
    "Some examples confine all pseudo-max consistent canonical parameters to within epsilon of the truth.",
    SUPPLEMENT,
    test="with the corrected clamp, linear programs find no error above epsilon/2 (unary) or epsilon (pairs). "
    "With some examples dropped, they must.",
)
def _identifiability(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="recovery", clamp="corrected")
    rows = rows.assign(value=rows["value"] / rows["epsilon"])
    unary = compare(rows_of(rows, quantity="worst_unary_error"), 0.5)
    pair = compare(rows_of(rows, quantity="worst_pair_error"), 1.0)
    loose = rows_of(table, quantity="share_beyond_epsilon")["value"].max()
    return Finding(
        controlled(all_of(unary.never_above(), pair.never_above()), loose > 0),
        f"On {pair.count} models the worst are {0.5 + unary.difference.max():.3f} and "
        f"{1 + pair.difference.max():.3f} epsilon. Dropping examples frees up to {loose:.0%} of the parameters.",
    )
