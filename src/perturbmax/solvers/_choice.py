"""Solvers by name, and how "auto" picks one."""

import numpy as np

from perturbmax.exact._plan import DEFAULT_MEMORY_LIMIT
from perturbmax.model._checks import as_count, as_positive, check_choice
from perturbmax.model._errors import InvalidInputError, NotSubmodularError, TooLargeError
from perturbmax.model._grid import GridModel
from perturbmax.model._model import Model, check_model
from perturbmax.solvers._elimination import EliminationSolver
from perturbmax.solvers._graph_cut import GraphCutSolver
from perturbmax.solvers._grid_cut import GridCutSolver
from perturbmax.solvers._protocol import Solver, SolverChoice

SOLVER_NAMES = ("auto", "exact", "elimination", "graph-cut", "grid-cut")
MANY_SOLVES = 100_000
_PLANNING_SECONDS_PER_VARIABLE = 2e-4
_LONGEST_EXPECTED_RUN_SECONDS = 5.0
_FEWEST_COMPILED_PIXELS = 10_000  # below this, loading Numba takes far longer than PyMaxflow's whole solve


def prepare_solver(
    model: Model,
    solver: SolverChoice = "auto",
    *,
    solves: int = MANY_SOLVES,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> Solver:
    """A solver that is ready for `model`.

    Args:
        solver: a name from `SOLVER_NAMES`; a class or function that takes the model and returns a
            `Solver`; or a solver already prepared for this model.
        solves: about how many solves will follow, which sets how much preparation pays.
        memory_limit: in bytes.
    """
    check_model(model)
    solves, memory_limit = as_count(solves, "solves"), as_positive(memory_limit, "memory_limit")
    if not isinstance(solver, str):
        return _prepare_custom(model, solver)
    check_choice(solver, SOLVER_NAMES, "solver")
    if solver == "elimination":
        return EliminationSolver(model, memory_limit=memory_limit, solves=solves)
    if solver == "graph-cut":
        return GraphCutSolver(model)
    if solver == "grid-cut":
        return GridCutSolver(model, solves=solves)
    return _cheapest(model, solves, memory_limit)


def _prepare_custom(model: Model, solver: object) -> Solver:
    if callable(solver) and (isinstance(solver, type) or not isinstance(solver, Solver)):
        solver = solver(model)
    if not isinstance(solver, Solver):
        raise InvalidInputError(f"solver must be a name, or have a solve(offsets) method; {solver!r} has none")
    return solver


def _cheapest(model: Model, solves: int, memory_limit: float) -> Solver:
    """A cut wherever one applies, unless elimination is modelled to be faster, preparation included."""
    try:
        cut = _prepare_cut(model, solves)
    except NotSubmodularError as no_cut:
        try:
            return EliminationSolver(model, memory_limit=memory_limit, solves=solves)
        except TooLargeError as no_elimination:
            raise TooLargeError(f"{no_elimination}; and {str(no_cut).partition(';')[0]}") from None
    cut_seconds = min(solves * cut.seconds_per_solve, _LONGEST_EXPECTED_RUN_SECONDS)
    if model.num_variables * _PLANNING_SECONDS_PER_VARIABLE > cut_seconds:
        return cut
    try:
        elimination = EliminationSolver(
            model, memory_limit=memory_limit, solves=solves, rival_seconds=cut.seconds_per_solve
        )
    except TooLargeError:
        return cut
    return elimination if elimination.seconds_per_solve < cut.seconds_per_solve else cut


def _prepare_cut(model: Model, solves: int) -> GridCutSolver | GraphCutSolver:
    worth_compiling = solves * model.num_variables > _FEWEST_COMPILED_PIXELS
    if isinstance(model, GridModel) and model.max_cardinality == 2 and worth_compiling:
        try:
            return GridCutSolver(model, solves=solves)
        except NotSubmodularError:
            if model.unary.min() > -np.inf:  # else evidence may have removed the repulsive edges
                raise
    return GraphCutSolver(model)
