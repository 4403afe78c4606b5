"""The claims of the pseudo-max supplement."""

from collections.abc import Iterator

from perturbmax.claims._tests import SUPPLEMENT, Claim, Tables, all_of, compare, verdict
from perturbmax.rows import where


def judge(tables: Tables) -> Iterator[Claim]:
    """These claims, with their verdicts."""
    for claim in (_canonical_form, _figure_1, _example_count, _clamp, _identifiability):
        yield claim(tables)


def _canonical_form(tables: Tables) -> Claim:
    residuals = compare(where(tables["identifiability"], panel="canonical"), 0.0)
    return Claim(
        "Every pairwise model has a canonical form whose scores differ from its own by a constant.",
        SUPPLEMENT,
        verdict(residuals.equal()),
        "Test: over all labellings the difference is constant, and all reference entries are zero, to 1e-6; "
        f"{residuals.tally()}.",
    )


def _figure_1(tables: Tables) -> Claim:
    rows = where(tables["identifiability"], panel="figure_1")
    offset = compare(where(rows, quantity="canonical"), where(rows, quantity="printed"), ["term", "parameter"])
    return Claim(
        "Figure 1 shows the canonical form of its edge table.",
        SUPPLEMENT,
        verdict(offset.equal()),
        f"Test: at n = 3, each of our entries equals the printed one; {offset.tally()}.",
    )


def _example_count(tables: Tables) -> Claim:
    rows = where(tables["identifiability"], panel="recovery")
    built = where(rows, quantity="examples", clamp="corrected")
    offset = compare(built, where(rows, quantity="claimed_examples"), ["graph", "states"])
    return Claim(
        "The construction has 2|V|(k-1) + 2|E|(k-1)^2 examples.",
        SUPPLEMENT,
        verdict(offset.equal()),
        f"Test: the count equals the formula for every graph and k; {offset.tally()}.",
    )


def _clamp(tables: Tables) -> Claim:
    table = tables["identifiability"]
    missed = table[table["quantity"].isin(["mislabelled_examples", "share_of_models_mislabelled"])]
    printed = where(missed, clamp="printed")["value"]
    corrected = where(missed, clamp="corrected")["value"]
    shares = where(missed, clamp="printed", quantity="share_of_models_mislabelled")
    share_by_states = shares.set_index("states")["value"]
    by_states = ", ".join(f"{share:.0%} at k = {states:g}" for states, share in share_by_states.items())
    return Claim(
        "Printed: the input Max_j + 1 forces any label. Corrected: a label other than the reference needs 2 Max_j + 1.",
        SUPPLEMENT,
        verdict(not printed.any(), not corrected.any()),
        f"Test: exact MAP gives every example its intended labels. Printed: fails in {(printed > 0).sum()} of "
        f"{len(printed)} settings (random cycles: {by_states}). Corrected: fails in {(corrected > 0).sum()}.",
    )


def _identifiability(tables: Tables) -> Claim:
    rows = where(tables["identifiability"], panel="recovery", clamp="corrected")
    rows = rows.assign(value=rows["value"] / rows["epsilon"])
    unary = compare(where(rows, quantity="worst_unary_error"), 0.5)
    pair = compare(where(rows, quantity="worst_pair_error"), 1.0)
    return Claim(
        "Some examples confine all pseudo-max consistent canonical parameters to within epsilon of the truth.",
        SUPPLEMENT,
        verdict(all_of(unary.never_above(), pair.never_above())),
        f"Test: with the corrected clamp, linear programs on {pair.count} models find no error above "
        f"epsilon/2 (unary) or epsilon (pairs). The worst are {0.5 + unary.difference.max():.3f} and "
        f"{1 + pair.difference.max():.3f} epsilon.",
    )
