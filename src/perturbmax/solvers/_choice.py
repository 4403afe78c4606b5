"""Solvers by name, and how "auto" picks one."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from perturbmax._core import (
    DEFAULT_MEMORY_LIMIT,
    InvalidInputError,
    Limits,
    NotSubmodularError,
    TooLargeError,
    UnsupportedModelError,
    as_count,
    check_choice,
)
from perturbmax.model._grid import GridModel
from perturbmax.model._model import Model, check_model
from perturbmax.solvers._alpha_expansion import AlphaExpansionSolver
from perturbmax.solvers._annealing import AnnealingSolver
from perturbmax.solvers._elimination import EliminationSolver
from perturbmax.solvers._graph_cut import GraphCutSolver
from perturbmax.solvers._grid_cut import GridCutSolver
from perturbmax.solvers._local_polytope import BranchAndCutSolver, LinearProgramSolver
from perturbmax.solvers._max_product import MaxProductSolver
from perturbmax.solvers._one_at_a_time import OneAtATime
from perturbmax.solvers._protocol import Solver, SolverChoice

MANY_SOLVES = 100_000
_PLANNING_SECONDS_PER_VARIABLE = 2e-4
_LONGEST_EXPECTED_RUN_SECONDS = 5.0
_FEWEST_COMPILED_VARIABLES = 10_000  # below this, loading Numba takes far longer than a whole solve without it


def prepare_solver(
    model: Model,
    solver: SolverChoice = "auto",
    *,
    solves: int = MANY_SOLVES,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
    time_limit: float | None = None,
) -> Solver:
    """A solver that is ready for `model`.

    Args:
        solver: a name from `SOLVER_NAMES`; a class or function that takes the model and returns a
            `Solver`; or a solver already prepared for this model.
        solves: about how many solves will follow, which sets how much preparation pays.
        memory_limit: in bytes.
        time_limit: seconds from now, after which a search returns the best that it has.
    """
    return prepare_within(model, solver, as_count(solves, "solves"), Limits.starting_now(memory_limit, time_limit))


def prepare_within(model: Model, solver: SolverChoice, solves: int, limits: Limits) -> Solver:
    check_model(model)
    if isinstance(solver, str):
        check_choice(solver, SOLVER_NAMES, "solver")
        return _BY_NAME[solver](model, solves, limits)
    prepared: object = solver
    if callable(solver) and (isinstance(solver, type) or not isinstance(solver, Solver)):
        prepared = solver(model)
    if not isinstance(prepared, Solver):
        raise InvalidInputError(f"solver must be a name, or have a solve(offsets) method; {prepared!r} has none")
    return prepared


def _best_available(model: Model, solves: int, limits: Limits) -> Solver:
    with suppress(TooLargeError):
        return _cheapest_exact(model, solves, limits)
    starter: OneAtATime | None = None
    with suppress(UnsupportedModelError):
        starter = AlphaExpansionSolver(model, limits.share(0.5))
    with suppress(TooLargeError):
        return BranchAndCutSolver(model, limits, solves, starter)
    return AlphaExpansionSolver(model, limits) if starter else AnnealingSolver(model, limits, solves)


def _cheapest_exact(model: Model, solves: int, limits: Limits) -> Solver:
    """A cut wherever one applies, unless elimination is modelled to be faster, preparation included."""
    try:
        cut = _prepare_cut(model, solves)
    except NotSubmodularError as no_cut:
        if model.num_variables > _FEWEST_COMPILED_VARIABLES and not (
            isinstance(model, GridModel) and min(model.shape) > 1
        ):
            with suppress(TooLargeError):
                if (tree := MaxProductSolver(model, limits)).is_exact:
                    return tree
        try:
            return EliminationSolver(model, limits, solves)
        except TooLargeError as no_elimination:
            raise TooLargeError(f"{no_elimination}; and {str(no_cut).partition(';')[0]}") from None
    cut_seconds = min(solves * cut.seconds_per_solve, _LONGEST_EXPECTED_RUN_SECONDS)
    if model.num_variables * _PLANNING_SECONDS_PER_VARIABLE > cut_seconds:
        return cut
    try:
        elimination = EliminationSolver(model, limits, solves, rival_seconds=cut.seconds_per_solve)
    except TooLargeError:
        return cut
    return elimination if elimination.seconds_per_solve < cut.seconds_per_solve else cut


def _prepare_cut(model: Model, solves: int) -> GridCutSolver | GraphCutSolver:
    if isinstance(model, GridModel) and solves * model.num_variables > _FEWEST_COMPILED_VARIABLES:
        try:
            return GridCutSolver(model, solves=solves)
        except NotSubmodularError:
            if model.max_cardinality > 1 and model.unary.min() > -np.inf:  # else evidence may have left a cut
                raise
    return GraphCutSolver(model)


_BY_NAME: dict[str, Callable[[Model, int, Limits], Solver]] = {
    "auto": _best_available,
    "exact": _cheapest_exact,
    "elimination": lambda model, solves, limits: EliminationSolver(model, limits, solves),
    "graph-cut": lambda model, solves, limits: GraphCutSolver(model),
    "grid-cut": lambda model, solves, limits: GridCutSolver(model, solves=solves),
    "max-product": lambda model, solves, limits: MaxProductSolver(model, limits),
    "lp": lambda model, solves, limits: LinearProgramSolver(model, limits),
    "branch-and-cut": lambda model, solves, limits: BranchAndCutSolver(model, limits, solves),
    "alpha-expansion": lambda model, solves, limits: AlphaExpansionSolver(model, limits),
    "annealing": lambda model, solves, limits: AnnealingSolver(model, limits, solves),
}
SOLVER_NAMES = tuple(_BY_NAME)
