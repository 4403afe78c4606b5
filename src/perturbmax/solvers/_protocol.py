"""What a user's own MAP solver must offer, and what every solver returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from perturbmax._core import Bools, Floats, Integers
from perturbmax.model import Model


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

    Three attributes are optional, and are read once: `name`; `thread_safe`, which allows concurrent calls;
    and `seconds_per_solve`, a rough figure that sizes the batches.
    """

    def solve(self, offsets: Floats) -> Solutions:
        """Maximise score(y) + sum_i offsets[m, i, y_i] for each m. `offsets` is finite, of shape (size, n, k)."""


SolverChoice: TypeAlias = str | Solver | Callable[[Model], Solver]


def flags_of(answer: Solutions) -> Bools:
    """`optimal`, for each row."""
    return np.broadcast_to(answer.optimal, len(answer.labels))


def bounds_of(answer: Solutions) -> Floats:
    """`upper_bounds`, with inf where there are none."""
    return np.full(len(answer.labels), np.inf) if answer.upper_bounds is None else answer.upper_bounds


def concatenated(parts: Sequence[Solutions]) -> Solutions:
    """The answers to some batches, as one."""
    if len(parts) == 1:
        return parts[0]
    labels = np.concatenate([part.labels for part in parts])
    if all(part.optimal is True and part.upper_bounds is None for part in parts):
        return Solutions(labels, optimal=True)
    return Solutions(labels, np.concatenate(list(map(flags_of, parts))), np.concatenate(list(map(bounds_of, parts))))
