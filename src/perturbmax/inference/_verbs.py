"""The verbs. docs/choosing.md says which method suits which model.

Their options mean the same everywhere:

- `samples`: how many perturb-max samples, chain draws or SMC particles. Each method has its own default.
- `rng`: a seed or a Generator. `threads` never changes a result; a time limit may.
- `solver`: the MAP solver behind a perturb-max method.
- `blocks`: a tile shape such as (2, 5) on a grid, or lists of variables, for "perturb-max".
- `steps`: SMC's temperature steps. By default they grow until ln Z is within about 0.02, or for about 30 s.
- `thin`: sweeps between a chain's draws.
- `memory_limit` in bytes and `time_limit` in seconds bound the work.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import (
    DEFAULT_MEMORY_LIMIT,
    Estimate,
    FallbackWarning,
    Limits,
    MapResult,
    NotFoundError,
    RandomSource,
    Samples,
)
from perturbmax.inference import _methods
from perturbmax.inference._request import Request
from perturbmax.model._model import Model, as_pairs
from perturbmax.solvers._choice import prepare_within
from perturbmax.solvers._protocol import SolverChoice, checked_solutions, name_of


def maximize(
    model: Model,
    solver: SolverChoice = "auto",
    *,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    time_limit: float | None = None,
) -> MapResult:
    """The labels with the highest score, or the best that a search found, with its gap."""
    prepared = prepare_within(model, solver, 1, Limits.starting_now(memory_limit, time_limit))
    answer = checked_solutions(prepared, model, np.zeros((1, model.num_variables, model.max_cardinality)))
    score, optimal = float(model._score_rows(answer.labels)[0]), bool(np.all(answer.optimal))
    if score == -np.inf:
        raise NotFoundError(f"the solver {name_of(prepared)} found no feasible assignment, though there may be one")
    bound = score if optimal else np.inf if answer.upper_bounds is None else max(score, float(answer.upper_bounds[0]))
    if solver == "auto" and not optimal:
        message = f"no exact solver fits the limits; {name_of(prepared)} stopped with a gap of {bound - score:.4g}"
        warnings.warn(message, FallbackWarning, stacklevel=2)
    return MapResult(
        labels=answer.labels.reshape(model.shape),
        score=score,
        upper_bound=bound,
        gap=bound - score,
        optimal=optimal,
        kind="exact" if optimal else "lower_bound",
        method=name_of(prepared),
    )


def log_partition(
    model: Model,
    method: str = "auto",
    *,
    samples: int | None = None,
    rng: RandomSource = None,
    blocks: Sequence[Any] | None = None,
    alpha: float = 0.0,
    steps: int | None = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    time_limit: float | None = None,
) -> Estimate:
    """ln Z, by "exact", "smc", "gumbel-max", "perturb-max" (the upper bound U(alpha)) or "lower-bound"."""
    ask = Request(
        model, Limits.starting_now(memory_limit, time_limit), rng, samples, solver, threads, steps, blocks, alpha=alpha
    )
    return ask.answer(method, _methods.LOG_PARTITION)


def marginals(
    model: Model,
    method: str = "auto",
    *,
    samples: int | None = None,
    rng: RandomSource = None,
    blocks: Sequence[Any] | None = None,
    thin: int = 1,
    steps: int | None = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    time_limit: float | None = None,
) -> Estimate:
    """Each variable's label probabilities, shape (*shape, k), padded with zeros.

    By "exact", "smc", "perturb-max", "gibbs", "metropolis" or "swendsen-wang".
    """
    ask = Request(
        model, Limits.starting_now(memory_limit, time_limit), rng, samples, solver, threads, steps, blocks, thin
    )
    return ask.answer(method, _methods.MARGINALS)


def pair_marginals(
    model: Model,
    method: str = "auto",
    *,
    samples: int | None = None,
    rng: RandomSource = None,
    pairs: ArrayLike | None = None,
    blocks: Sequence[Any] | None = None,
    steps: int | None = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    time_limit: float | None = None,
) -> Estimate:
    """The joint probabilities of `pairs`, by default `model.edges`: shape (m, k, k), padded with zeros.

    By "exact", "smc" or "perturb-max".
    """
    ask = Request(
        model,
        Limits.starting_now(memory_limit, time_limit),
        rng,
        samples,
        solver,
        threads,
        steps,
        blocks,
        pairs=as_pairs(model, pairs),
    )
    return ask.answer(method, _methods.PAIR_MARGINALS)


def entropy(
    model: Model,
    method: str = "auto",
    *,
    samples: int | None = None,
    rng: RandomSource = None,
    blocks: Sequence[Any] | None = None,
    steps: int | None = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    time_limit: float | None = None,
) -> Estimate:
    """The entropy in nats, by "exact" or "smc".

    "perturb-max" bounds the entropy of another distribution, so "auto" never takes it.
    """
    ask = Request(model, Limits.starting_now(memory_limit, time_limit), rng, samples, solver, threads, steps, blocks)
    return ask.answer(method, _methods.ENTROPY, last_resort=False)


def sample(
    model: Model,
    size: int,
    method: str = "auto",
    *,
    samples: int | None = None,
    rng: RandomSource = None,
    blocks: Sequence[Any] | None = None,
    thin: int = 1,
    steps: int | None = None,
    solver: SolverChoice = "auto",
    threads: int = 1,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    time_limit: float | None = None,
) -> Samples:
    """`size` labellings, shape (size, *shape).

    Exactly by "exact", "gumbel-max", "tree", "rejection" or, without replacement, "top-k". Otherwise by
    "smc", "gibbs", "metropolis", "swendsen-wang" or "perturb-max".
    """
    ask = Request(
        model,
        Limits.starting_now(memory_limit, time_limit),
        rng,
        samples,
        solver,
        threads,
        steps,
        blocks,
        thin,
        size=size,
    )
    return ask.answer(method, _methods.SAMPLE)
