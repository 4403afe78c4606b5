"""What a MAP solver is, for ours and for a user's own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from perturbmax._core import Floats, Integers, InvalidInputError, as_floats, as_integers, check_shape, label_dtype
from perturbmax.model._model import Model


@dataclass(frozen=True)
class Solutions:
    """A solver's answers to a batch.

    Attributes:
        labels: shape (size, n).
        optimal: whether the labels are proved best: one flag, or one for each row.
        upper_bounds: shape (size,): proved limits on the best score, offsets included. They let a solver
            that is not optimal bound ln Z.
    """

    labels: Integers
    optimal: Any = False
    upper_bounds: Floats | None = None


@runtime_checkable
class Solver(Protocol):
    """Prepared once for a model, usually by a constructor that takes it.

    Three attributes are optional: `name`; `thread_safe`, which allows concurrent calls; and
    `seconds_per_solve`, a rough figure that sizes the batches.
    """

    def solve(self, offsets: Floats) -> Solutions:
        """Maximise score(y) + sum_i offsets[m, i, y_i] for each m. `offsets` is finite, of shape (size, n, k)."""


@runtime_checkable
class DrawsItsOwnNoise(Protocol):
    """A solver that fuses `perturb._noise.label_noise` into its own loop, and gives the same labels."""

    @property
    def draws_noise(self) -> bool: ...

    def _sample(self, key: int, start: int, out: Integers) -> None: ...


SolverChoice: TypeAlias = str | Solver | Callable[[Model], Solver]


def name_of(solver: Solver) -> str:
    return str(getattr(solver, "name", type(solver).__name__))


def checked_solutions(solver: Solver, model: Model, offsets: Floats) -> Solutions:
    """The solver's answers, checked, because compiled code will index with the labels."""
    answer = solver.solve(offsets)
    if type(solver).__module__.startswith(__package__):
        return answer
    place = f"the answer of solver {name_of(solver)}"
    if not isinstance(answer, Solutions):
        raise InvalidInputError(f"{place} must be a perturbmax.Solutions, not a {type(answer).__name__}")
    size, count = offsets.shape[:2]
    labels = as_integers(answer.labels, f"the labels in {place}")
    if labels.shape != (size, *model.shape):
        check_shape(labels, (size, count), f"the labels in {place}")
    labels = model._as_labels(labels.reshape(size, *model.shape), place).reshape(size, count)
    optimal = np.asarray(answer.optimal, bool)
    if optimal.ndim:
        check_shape(optimal, (size,), f"the flags `optimal` in {place}")
    bounds = answer.upper_bounds
    if bounds is not None:
        bounds = as_floats(bounds, f"the upper bounds in {place}")
        check_shape(bounds, (size,), f"the upper bounds in {place}")
        if np.isnan(bounds).any():
            raise InvalidInputError(f"an upper bound in {place} is NaN; use inf where there is none")
    return Solutions(np.array(labels, label_dtype(model.max_cardinality), order="C"), optimal, bounds)
