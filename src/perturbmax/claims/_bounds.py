"""The talk's claims about the bounds on ln Z and on the entropy."""

from collections.abc import Iterator

from perturbmax.claims._tests import TALK, Claim, Tables, all_of, compare, verdict
from perturbmax.rows import where


def judge(tables: Tables) -> Iterator[Claim]:
    """These claims, with their verdicts."""
    for claim in (_gumbel_mean, _log_partition, _entropy, _point_mass, _uniform, _lead, _sample_cost):
        yield claim(tables)


def _gumbel_mean(tables: Tables) -> Claim:
    rows = where(tables["sample_complexity"], quantity="maximum_less_log_z")
    printed = compare(where(rows, estimator="printed_law"), 0.0)
    shifted = compare(where(rows, estimator="zero_mean_law"), 0.0)
    return Claim(
        "Printed: exp(-exp(-t)) is the zero-mean Gumbel law. Corrected: subtract Euler's constant.",
        TALK,
        verdict(printed.equal(), shifted.equal()),
        f"Test: for one variable, the mean maximum is within {printed.threshold:.1f} standard errors of ln Z. "
        f"It is off by {printed.difference[0]:.4f} as printed and by {shifted.difference[0]:.4f} corrected "
        f"(standard error {shifted.stderr[0]:.4f}).",
    )


def _log_partition(tables: Tables) -> Claim:
    table = tables["partition_bounds"]
    excess = compare(where(table, quantity="log_z"), where(table, quantity="perturb_max_bound"), ["instance"])
    return Claim(
        "ln Z is at most the expected maximum under unary Gumbel noise.",
        TALK,
        verdict(excess.never_above()),
        f"Test: exact ln Z is never above the bound on the instances of Balog et al.; {excess.tally()}. "
        f"The largest gap is {-excess.difference.min():.1f}.",
    )


def _entropy(tables: Tables) -> Claim:
    table = tables["entropy_bounds"]
    counted = where(table, quantity="plug_in_entropy_biased_low")
    bounds = where(table, quantity="perturb_max_bound")
    excess = compare(counted, bounds, ["panel", "sign", "coupling", "instance", "samples"])
    return Claim(
        "The expected noise on the maximiser bounds the entropy of the perturb-max distribution.",
        TALK,
        verdict(excess.never_above()),
        f"Test: the plug-in entropy is never above the bound; {excess.tally()}. The plug-in is biased low, so "
        "the power of this test lies in the grids small enough to count.",
    )


def _point_mass(tables: Tables) -> Claim:
    rows = where(tables["entropy_bounds"], model="point_mass", quantity="perturb_max_bound")
    offset = compare(rows, 0.0)
    return Claim(
        "The entropy bound is zero for a point mass.",
        TALK,
        verdict(offset.equal()),
        f"Test: the plain average is within {offset.threshold:.1f} standard errors of 0. "
        f"It is {offset.difference[0]:.3f} (standard error {offset.stderr[0]:.3f}).",
    )


def _uniform(tables: Tables) -> Claim:
    table = tables["entropy_bounds"]
    most = float(where(table, model="uniform", quantity="gibbs_entropy")["value"].iloc[0])
    offset = compare(where(table, model="uniform", quantity="perturb_max_bound"), most)
    others = compare(where(table, panel="bounds", quantity="perturb_max_bound"), most)
    return Claim(
        "The entropy bound is largest for the uniform distribution.",
        TALK,
        verdict(all_of(offset.equal(), others.never_above())),
        f"Test: with no scores it equals n ln 2 = {most:.3f}, and no spin glass is above that. It is "
        f"{most + offset.difference[0]:.3f} (standard error {offset.stderr[0]:.3f}); {others.tally()}.",
    )


def _lead(tables: Tables) -> Claim:
    rows = where(tables["entropy_bounds"], panel="bounds")
    ours = where(rows, quantity="perturb_max_bound")
    classical = where(rows, quantity="independence_bound")
    excess = compare(ours, classical, ["sign", "coupling", "instance"])
    return Claim(
        "The perturb-max entropy bound is tighter than the independence bound.",
        TALK,
        verdict(excess.lower()),
        f"Test: it is below on some spin glass and above on none; {excess.tally()}. "
        f"The mean lead is {-excess.difference.mean():.2f} nats.",
    )


def _sample_cost(tables: Tables) -> Claim:
    rows = where(tables["sample_complexity"], quantity="rmse")
    classical = where(rows, estimator="independence")
    keys = ["coupling", "instance", "samples"]
    plain = compare(where(rows, estimator="plain"), classical, keys)
    centred = compare(where(rows, estimator="centred"), classical, keys)
    return Claim(
        "The perturb-max entropy bound needs fewer samples than the independence bound.",
        TALK,
        verdict(plain.lower(), centred.lower()),
        "Test: for the same grid and sample count, its RMSE is sometimes lower and never higher. "
        f"The talk's plain average: {plain.tally('higher', 'lower')}. "
        f"Our centred estimator: {centred.tally('higher', 'lower')}.",
    )
