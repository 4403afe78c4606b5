"""Claims about sampling and marginals."""

import pandas as pd

from perturbmax.claims._claim import PROJECT, TALK, Finding, claim, rows_of
from perturbmax.claims._comparisons import FALSE_ALARM, all_of, compare, controlled, paired, unless_in_doubt

_CLOSE = 0.05  # the mean marginal error up to which we call an approximation good
_REACHED = 0.01  # the largest error in a moment
_PEARSON = f"Pearson's test against enumeration has p > {FALSE_ALARM:g}. Unary noise must fail it."


@claim(
    "A sample of a large grid costs no more than finding its most likely labelling.",
    PROJECT,  # the talk only sets it as a challenge
    "scaling",
    test="on the largest grid and at every coupling, one more sample takes at most the time of one PyMaxflow MAP.",
    is_timed=True,
)
def _cost_of_a_sample(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, quantity="seconds", side=table["side"].max())
    seconds = rows.pivot(index="coupling", columns="method", values="value")
    shares = seconds["ours"] / seconds["pymaxflow_map"]
    listed = ", ".join(f"{share:.2f} at C = {coupling:g}" for coupling, share in shares.items())
    return Finding(bool(shares.max() <= 1), f"At {rows['side'].iloc[0] ** 2:,} pixels its share of that is {listed}.")


@claim(
    "With one Gumbel draw for every joint state, the maximiser follows the Gibbs distribution.",
    TALK,
    "sampler_accuracy",
    test=_PEARSON,
)
def _full_noise(table: pd.DataFrame) -> Finding:
    return _exact_sampler(table, "gumbel-max")


@claim("On a tree, perturb-max can sample the Gibbs distribution exactly.", TALK, "sampler_accuracy", test=_PEARSON)
def _tree(table: pd.DataFrame) -> Finding:
    return _exact_sampler(table, "tree")


@claim(
    "Perturb-max with rejections samples the Gibbs distribution on general graphs.",
    TALK,
    "sampler_accuracy",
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
    "In practice, perturb-max marginals approximate the Gibbs marginals.",
    TALK,
    "marginal_accuracy",
    test=f"on spin glasses of each sign and coupling, the mean marginal error is clearly under {_CLOSE}, and clearly "
    "lower than that of the same fields with no edges, paired over grids.",
)
def _close_on_spin_glasses(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="spin_glasses")
    names = rows["sign"] + rows["coupling"].map(" C = {:g}".format)
    return _close_marginals(rows.assign(family=names))


@claim(
    "On models fitted to real data, perturb-max marginals approximate the Gibbs marginals.",
    TALK,
    "marginal_accuracy",
    test="as on spin glasses, for each family of fitted models.",
)
def _close_on_real_data(table: pd.DataFrame) -> Finding:
    return _close_marginals(rows_of(table, panel="fitted"))


def _close_marginals(rows: pd.DataFrame) -> Finding:
    ours = rows_of(rows, quantity="marginal_error", method="perturb-max")
    edgeless = rows_of(rows, quantity="marginal_error", method="no edges")
    errors = paired(ours, 0.0, cells=["family"], unit=["instance"])
    lead = paired(ours, edgeless, cells=["family"], unit=["instance"])
    means = rows.pivot_table(index="family", columns="method", values="value", sort=False)
    listed = "; ".join(f"{name}, {row['perturb-max']:.3f} ({row['no edges']:.3f})" for name, row in means.iterrows())
    figures = f"The errors are, with no edges in brackets: {listed}."
    return Finding(controlled(errors.at_most(_CLOSE), lead.below == lead.count), figures)


@claim(
    "Attractive Ising models are easy to sample, and data terms make them much harder.",
    TALK,
    "sampler_accuracy",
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
    "The gradient of the expected maximum is the unary and pair marginals of the perturb-max distribution.",
    TALK,
    "identities",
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


@claim(
    "Perturb-max models reach every interior point of the marginal polytope.",
    TALK,
    "sampler_accuracy",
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
