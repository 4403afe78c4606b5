"""Every verb with every method and solver, built from the package's own tables so that a new one is tested too."""

from functools import partial

import perturbmax as pm
from perturbmax.inference import methods_for
from perturbmax.method import VERBS
from perturbmax.solvers import SOLVER_NAMES


def _maximize(solver, model, *, effort, **limits):
    return pm.maximize(model, solver, **limits)


def _bound(solver, model, *, effort, **limits):
    return pm.log_partition(model, pm.Perturbed(samples=effort, solver=solver), rng=0, **limits)


def _ask(verb, method, model, *, effort, **limits):
    """`effort` is the size of a sample, and the value of each count that the method takes for this verb."""
    kind = methods_for(verb).get(method)
    counts = {option.keyword for option in kind.options().values() if verb in option.verbs} if kind else set()
    options = dict.fromkeys(counts & {"samples", "steps"}, effort)
    if verb == "sample":
        options.pop("samples", None)
        options["size"] = min(effort, 8) if method == "top-k" and effort < 1000 else effort
    return getattr(pm, verb)(model, method=method, rng=0, **options, **limits)


# Each takes a model, `effort`, and the limits.
CALLS = {
    **{f"maximize {solver}": partial(_maximize, solver) for solver in SOLVER_NAMES},
    **{f"bound by {solver}": partial(_bound, solver) for solver in SOLVER_NAMES if solver not in ("auto", "exact")},
    **{f"{verb} {method}": partial(_ask, verb, method) for verb in VERBS for method in ("auto", *methods_for(verb))},
}
