"""Exact MAP by max-sum elimination, for any model of small width."""

import math
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from perturbmax._core import Floats, Integers, Limits, label_dtype
from perturbmax.exact._elimination import Elimination
from perturbmax.exact._orders import SECONDS_PER_ENTRY
from perturbmax.model._model import Model
from perturbmax.solvers._protocol import Solutions

if TYPE_CHECKING:
    from perturbmax.solvers._elimination_program import Program

_MOST_BATCHED_CELLS = 2**24
_MOST_BATCHED_STATES = 256  # the kernel records a choice in one byte
_BYTES_PER_BATCHED_CELL = 100
# Rough costs, for choosing between solvers and for sizing batches.
_BATCHED_SECONDS_PER_CELL = 0.2e-9
_BATCHED_SECONDS_PER_VARIABLE = 3e-9
_SINGLE_SECONDS_PER_CELL = 6e-9
_SINGLE_SECONDS_PER_VARIABLE = 80e-6


class EliminationSolver:
    """Narrow models run compiled, many samples at once. Wide ones, and lone solves, run on NumPy."""

    name = "elimination"

    def __init__(
        self,
        model: Model,
        limits: Limits,
        solves: int,
        *,
        rival_seconds: float = math.inf,
        noisy_scopes: Sequence[tuple[int, ...]] = (),
    ) -> None:
        """
        Args:
            rival_seconds: another solver's time for one solve. No order that must be slower is pursued.
            noisy_scopes: for `FactorNoiseSolver`, the scopes whose flat tables the offsets change.
        """
        useful_entries = rival_seconds / _BATCHED_SECONDS_PER_CELL / 2
        uses = max(1.0, solves * _BATCHED_SECONDS_PER_CELL / SECONDS_PER_ENTRY)
        self._exact = Elimination(model, limits, watched=noisy_scopes, uses=uses, useful_entries=useful_entries)
        self._exact.require_decoding()
        self._noisy = [(scope, model.cardinalities[list(scope)]) for scope in noisy_scopes]
        self._most_labels = model.max_cardinality
        self._decided = self._exact.model.labels[:, 0]
        cells, variables = self._exact.order.work, len(self._exact.order.variables)
        self.batched = self.thread_safe = (
            0 < cells <= min(_MOST_BATCHED_CELLS, limits.memory / _BYTES_PER_BATCHED_CELL)
            and self._exact.model.cardinalities.max() <= _MOST_BATCHED_STATES
            and solves > 1
        )
        if self.batched:
            self.seconds_per_solve = cells * _BATCHED_SECONDS_PER_CELL + variables * _BATCHED_SECONDS_PER_VARIABLE
        else:
            self.seconds_per_solve = cells * _SINGLE_SECONDS_PER_CELL + variables * _SINGLE_SECONDS_PER_VARIABLE
        self._program: Program | None = None
        self._lock = threading.Lock()

    def _compiled(self) -> "Program":
        with self._lock:
            if self._program is None:
                from perturbmax.solvers._elimination_program import Program

                # The kernel cannot tell an infeasible model from a tie.
                if any(group.tables.min() == -np.inf for group in self._exact.model.groups):
                    self._exact.maximize()
                self._program = Program(self._exact.unwatched, self._exact.order.variables, self._noisy)
            return self._program

    def solve(self, offsets: Floats) -> Solutions:
        labels = np.empty((len(offsets), len(self._decided)), label_dtype(self._most_labels))
        if self.batched:
            from perturbmax._kernels import elimination

            program = self._compiled()
            labels[:] = self._decided
            run = elimination.solve_for_tables if self._noisy else elimination.solve
            run(program.arrays, program.scratch(), np.require(offsets, requirements=["C", "W"]), labels)
        else:
            for row, own in zip(labels, offsets, strict=True):
                row[:] = self._exact.maximize(own)
        return Solutions(labels, optimal=True)

    @property
    def draws_noise(self) -> bool:
        return bool(self.batched)

    def _sample(self, key: int, start: int, out: Integers) -> None:
        from perturbmax._kernels import elimination

        program = self._compiled()
        if len(self._exact.order.variables) < len(self._decided):
            out[:] = self._decided
        elimination.sample(program.arrays, program.scratch(), np.uint64(key), start, self._most_labels, out)
