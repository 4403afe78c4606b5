"""Claims about exact samplers, hard models and the marginal polytope."""

import pandas as pd

from perturbmax.claims import FALSE_ALARM, TALK, Finding, all_of, claim, controlled, paired, rows_of, unless_in_doubt

_CLOSE = 0.05  # the mean marginal error up to which we call an approximation good
_REACHED = 0.01  # the largest error in a moment
_PEARSON = f"Pearson's test against enumeration has p > {FALSE_ALARM:g}. Unary noise must fail it."


@claim(
    "With one Gumbel draw for every joint state, the maximiser follows the Gibbs distribution.",
    TALK,
    test=_PEARSON,
)
def _full_noise(table: pd.DataFrame) -> Finding:
    return _exact_sampler(table, "gumbel-max")


@claim("On a tree, perturb-max can sample the Gibbs distribution exactly.", TALK, test=_PEARSON)
def _tree(table: pd.DataFrame) -> Finding:
    return _exact_sampler(table, "tree")


@claim(
    "Perturb-max with rejections samples the Gibbs distribution on general graphs.",
    TALK,
    test=_PEARSON,
)
def _rejection(table: pd.DataFrame) -> Finding:
    return _exact_sampler(table, "rejection")


def _exact_sampler(table: pd.DataFrame, method: str) -> Finding:
    own = float(rows_of(table, quantity="p_value", method=method)["value"].min())
    unary = float(rows_of(table, quantity="p_value", method="perturb-max")["value"].min())
    figures = f"p = {own:.2g}; for unary noise, p = {unary:.2g}."
    return Finding(controlled(own > FALSE_ALARM, unary < FALSE_ALARM), figures)


@claim(
    "Attractive Ising models are easy to sample, and data terms make them much harder.",
    TALK,
    test=f"at the strongest coupling and with no data terms, Swendsen-Wang's error in the pair marginals is clearly "
    f"under {_CLOSE}, which coin flips must fail. With data terms it is clearly higher, paired over grids. "
    "The talk is about hardness in general, and this tests one sampler.",
)
def _data_terms(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="data_terms", quantity="pair_marginal_error")
    rows = rows_of(rows, coupling=rows["coupling"].max())
    ising = rows_of(rows, fields="none", method="swendsen-wang")
    data = rows_of(rows, fields="data", method="swendsen-wang")
    coins = rows_of(rows, fields="none", method="coin flips")
    is_easy = paired(ising, 0.0, cells=["coupling"], unit=["instance"]).at_most(_CLOSE)
    coins_pass = paired(coins, 0.0, cells=["coupling"], unit=["instance"]).at_most(_CLOSE)
    is_easier = paired(ising, data, cells=["coupling"], unit=["instance"]).lower()
    with_data = rows_of(rows, fields="data").groupby("method")["value"].mean()
    return Finding(
        all_of(controlled(is_easy, coins_pass is False), is_easier),
        f"It is {ising['value'].mean():.3f} without them, where coin flips have {coins['value'].mean():.3f}, and "
        f"{data['value'].mean():.3f} with them. With them {with_data.idxmin()} is best, with {with_data.min():.3f}.",
    )


@claim(
    "Perturb-max models reach every interior point of the marginal polytope.",
    TALK,
    test=f"for random interior points, fitted parameters give every moment within {_REACHED}. A model with no edges "
    "must miss each point. A miss of our own could be the optimiser's, so it would refute nothing.",
)
def _polytope(table: pd.DataFrame) -> Finding:
    errors = rows_of(table, quantity="largest_moment_error")["value"]
    edgeless = rows_of(table, quantity="largest_moment_error_with_no_edges")["value"]
    return Finding(
        controlled(unless_in_doubt(errors.max() <= _REACHED), edgeless.min() > _REACHED),
        f"Over {len(errors)} points the largest error is {errors.max():.4f}; with no edges the least is "
        f"{edgeless.min():.3f}.",
    )
