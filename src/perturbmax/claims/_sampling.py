"""The talk's claims about sampling."""

from collections.abc import Iterator

from perturbmax.claims._tests import FALSE_ALARM, TALK, Claim, Tables, all_of, compare, paired, unless_in_doubt, verdict
from perturbmax.rows import TIMED_TEST, where

_EXACT_SAMPLERS = {
    "gumbel-max": "With one Gumbel draw for every joint state, the maximiser follows the Gibbs distribution.",
    "tree": "On a tree, perturb-max can sample the Gibbs distribution exactly.",
    "rejection": "Perturb-max with rejections samples the Gibbs distribution on general graphs.",
}
_CLOSE = 0.05  # the mean marginal error up to which we call an approximation good
_REACHED = 0.01  # the largest error in a moment


def judge(tables: Tables) -> Iterator[Claim]:
    """These claims, with their verdicts."""
    for claim in (_cost_of_a_sample, _max_stability, _close_marginals, _data_terms, _polytope, _blocks):
        yield claim(tables)
    for method, claim_text in _EXACT_SAMPLERS.items():
        yield _exact_sampler(tables, method, claim_text)


def _cost_of_a_sample(tables: Tables) -> Claim:
    table = tables["scaling"]
    rows = where(table, quantity="seconds", side=table["side"].max())
    seconds = rows.pivot(index="coupling", columns="method", values="value")
    worst = float((seconds["ours"] / seconds["pymaxflow_map"]).max())
    return Claim(
        "A sample of a large grid costs no more than finding its most likely labelling.",
        TALK,
        verdict(worst <= 1),
        f"{TIMED_TEST}: at {rows['side'].iloc[0] ** 2:,} pixels and every coupling, one more sample takes at most "
        f"the time of one PyMaxflow MAP. It takes up to {worst:.2f} of it.",
    )


def _exact_sampler(tables: Tables, method: str, claim: str) -> Claim:
    rows = where(tables["sampler_accuracy"], quantity="p_value")
    own = float(where(rows, method=method)["value"].min())
    unary = float(where(rows, method="perturb-max")["value"].min())
    has_power = unary < FALSE_ALARM
    return Claim(
        claim,
        TALK,
        verdict(own > FALSE_ALARM if has_power else None),
        f"Test: Pearson's test against enumeration has p > {FALSE_ALARM:g}, and the power to reject unary noise. "
        f"p = {own:.2g}; for unary noise p = {unary:.2g}.",
    )


def _max_stability(tables: Tables) -> Claim:
    offset = compare(where(tables["bound_tightness"], quantity="full_noise_gap"), 0.0)
    return Claim(
        "With one Gumbel draw for every joint state, the maximum has mean ln Z.",
        TALK,
        verdict(offset.equal()),
        f"Test: on small spin glasses the mean maximum is ln Z; {offset.tally()}.",
    )


def _close_marginals(tables: Tables) -> Claim:
    rows = where(tables["sampler_accuracy"], panel="by_coupling", method="perturb-max", quantity="marginal_error")
    errors = rows.groupby("coupling")["value"].mean()
    listed = ", ".join(f"{error:.3f} at C = {coupling:g}" for coupling, error in errors.items())
    return Claim(
        "In practice, perturb-max marginals approximate the Gibbs marginals.",
        TALK,
        verdict(bool(errors.max() <= _CLOSE)),
        f"Test: on spin glasses the mean marginal error stays within {_CLOSE}. It is {listed}.",
    )


def _data_terms(tables: Tables) -> Claim:
    rows = where(tables["sampler_accuracy"], panel="data_terms", quantity="marginal_error")
    rows = where(rows, coupling=rows["coupling"].max())
    errors = rows.groupby(["fields", "method"])["value"].mean()
    ising = where(rows, fields="none", method="swendsen-wang")
    data = where(rows, fields="data", method="swendsen-wang")
    easier = paired(ising, data, cells=["coupling"], unit=["instance"])
    winner = errors["data"].idxmin()
    return Claim(
        "Attractive Ising models are easy to sample, and data terms make them much harder.",
        TALK,
        verdict(easier.lower()),
        "Test: at the strongest coupling, Swendsen-Wang's marginal error is clearly lower without data terms. It is "
        f"{errors['none', 'swendsen-wang']:.3f} without and {errors['data', 'swendsen-wang']:.3f} with. "
        f"With them, Gibbs has {errors['data', 'gibbs']:.3f} "
        f"and perturb-max {errors['data', 'perturb-max']:.3f}; {winner} wins, with {errors['data', winner]:.3f}.",
    )


def _polytope(tables: Tables) -> Claim:
    errors = where(tables["sampler_accuracy"], quantity="largest_moment_error")["value"]
    return Claim(
        "Perturb-max models reach every interior point of the marginal polytope.",
        TALK,
        verdict(unless_in_doubt(errors.max() <= _REACHED)),
        f"Test: for {len(errors)} random interior points, fitted parameters give every moment within {_REACHED}. "
        f"The largest error is {errors.max():.4f}. A miss could be the optimiser's, so it would refute nothing.",
    )


def _blocks(tables: Tables) -> Claim:
    rows = where(tables["bound_tightness"], panel="blocks", quantity="gap")
    largest = where(rows, block_size=rows["block_size"].max())
    unary = where(rows, block_size=1)
    tighter = compare(largest, unary, ["instance"])
    gaps = compare(rows, 0.0)
    return Claim(
        "Perturbations of higher dimension tighten the bound on ln Z (an open problem of the talk).",
        TALK,
        verdict(all_of(tighter.lower(), gaps.below == 0)),
        f"Test: the largest blocks give a smaller gap than unary noise, and no gap is negative; {tighter.tally()}. "
        f"They leave {largest['value'].sum() / unary['value'].sum():.2f} of the gap.",
    )
