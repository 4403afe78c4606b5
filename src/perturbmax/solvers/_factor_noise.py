"""Solving for changes to whole tables, as block and tree noise need, rather than to single variables."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from perturbmax._core import Floats, InvalidInputError, Limits, TooLargeError, checkpoint, label_dtype
from perturbmax.model._model import Model
from perturbmax.solvers._choice import MANY_SOLVES, prepare_within
from perturbmax.solvers._elimination import EliminationSolver
from perturbmax.solvers._protocol import Solutions, Solver, SolverChoice, checked_solutions


class FactorNoiseSolver:
    """`solve` takes offsets of shape (size, scopes, entries): each scope's flat table, padded to the largest.

    Narrow models run compiled and batched. Otherwise each sample is a new model with added factors.
    """

    def __init__(self, model: Model, scopes: Sequence[tuple[int, ...]], solver: SolverChoice, limits: Limits) -> None:
        if isinstance(solver, Solver) and not isinstance(solver, type):
            raise InvalidInputError("this method builds a new model for each sample, so give the solver's class")
        self._model, self._scopes, self._choice, self._limits = model, scopes, solver, limits
        self._shapes = [tuple(model.cardinalities[list(scope)].tolist()) for scope in scopes]
        self.entries = max(map(math.prod, self._shapes))
        limits.check_memory(8 * 16 * 3 * len(scopes) * self.entries, "noise for every joint state of each block")
        self._batched: EliminationSolver | None = None
        if solver in ("auto", "exact", "elimination"):
            with suppress(TooLargeError):
                compiled = EliminationSolver(model, limits, MANY_SOLVES // 100, noisy_scopes=scopes)
                self._batched = compiled if compiled.batched else None
        self.batched = self.thread_safe = self._batched is not None
        self.seconds_per_solve = self._batched.seconds_per_solve if self._batched else 1.0

    def solve(self, offsets: Floats) -> Solutions:
        if self._batched:
            return self._batched.solve(offsets)
        labels = np.empty((len(offsets), self._model.num_variables), label_dtype(self._model.max_cardinality))
        optimal, bounds = np.zeros(len(offsets), bool), np.full(len(offsets), np.inf)
        for row, tables in enumerate(offsets):
            checkpoint()
            parts = zip(self._scopes, self._shapes, tables, strict=True)
            model = self._model._with_factors(
                (scope, flat[: math.prod(shape)].reshape(shape)) for scope, shape, flat in parts
            )
            unchanged = np.zeros((1, model.num_variables, model.max_cardinality))
            answer = checked_solutions(prepare_within(model, self._choice, 1, self._limits), model, unchanged)
            labels[row], optimal[row] = answer.labels[0], np.all(answer.optimal)
            if answer.upper_bounds is not None:
                bounds[row] = answer.upper_bounds[0]
        return Solutions(labels, optimal, bounds)
