"""Examples laid end to end, so that no step of training or prediction needs a Python object for each."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perturbmax._core import Bools, Floats, Integers, starts_of
from perturbmax.learning._inputs import Features, stored_values

WIDTH = 8  # of the kernels' vectors, which hold labels


@dataclass(frozen=True)
class Batch:
    """Variables and edges are numbered through all the examples.

    Attributes:
        features: one row for each variable.
        starts: each example's first variable, and then the number of variables.
        shapes: of each example's labels.
        is_lattice: whether an example's edges are those that its shape implies: a chain's or a grid's.
        edges: shape (m, 2).
        edge_starts: as `starts`, for the edges.
        edge_features: one row for each edge. Where the user gave none, a column of ones.
    """

    features: Features
    starts: Integers
    shapes: list[tuple[int, ...]]
    is_lattice: Bools
    edges: Integers
    edge_starts: Integers
    edge_features: Features

    def __len__(self) -> int:
        return len(self.shapes)

    @property
    def sizes(self) -> Integers:
        """Each example's number of variables."""
        return np.diff(self.starts)

    @property
    def has_negative_edge_features(self) -> bool:
        return bool(stored_values(self.edge_features).min(initial=0) < 0)

    def is_grid(self, example: int) -> bool:
        """Whether it has several axes, and the edges that they imply."""
        return bool(self.is_lattice[example]) and len(self.shapes[example]) > 1

    def place_of(self, variable: int) -> str:
        """For an error."""
        return place_in(self.starts, variable, "variable")

    def variables_of(self, examples: Integers) -> Integers:
        """The variables of some examples, in their order."""
        return _runs(self.starts, examples)

    def take(self, examples: Integers) -> "Batch":
        """Some of the examples, numbered afresh."""
        edge_numbers = _runs(self.edge_starts, examples)
        edge_counts = np.diff(self.edge_starts)[examples]
        starts = starts_of(self.sizes[examples])
        shifts = np.repeat(starts[:-1] - self.starts[examples], edge_counts)
        return Batch(
            features=self.features[self.variables_of(examples)],
            starts=starts,
            shapes=[self.shapes[example] for example in examples.tolist()],
            is_lattice=self.is_lattice[examples],
            edges=self.edges[edge_numbers] + shifts[:, None],
            edge_starts=starts_of(edge_counts),
            edge_features=self.edge_features[edge_numbers],
        )

    def split(self, by_variable: NDArray[Any]) -> list[NDArray[Any]]:
        """One array for each example, in its shape, with any further axes after it."""
        parts = [by_variable[start:stop] for start, stop in pairwise(self.starts.tolist())]
        for example, shape in enumerate(self.shapes):
            if len(shape) > 1:
                parts[example] = parts[example].reshape(shape + by_variable.shape[1:])
        return parts


def place_in(starts: Integers, row: int, row_name: str) -> str:
    """A variable's or an edge's example, and its number there."""
    example = int(np.searchsorted(starts, row, side="right")) - 1
    return f"example {example}, {row_name} {row - starts[example]}"


def _runs(starts: Integers, chosen: Integers) -> Integers:
    """The numbers within some of the runs that `starts` marks off."""
    lengths = starts[chosen + 1] - starts[chosen]
    new_starts = starts_of(lengths)
    return np.arange(new_starts[-1]) + np.repeat(starts[chosen] - new_starts[:-1], lengths)


class Rows(NamedTuple):
    """A matrix as the kernels read it, in CSR's layout. Dense rows all share one list of columns."""

    values: Floats
    columns: NDArray[np.int32]
    starts: Integers
    is_dense: bool


def as_rows(matrix: Features) -> Rows:
    """Each array has one type and is writeable, since Numba would compile again for another."""
    if isinstance(matrix, np.ndarray):
        count, width = matrix.shape
        values = np.require(matrix, requirements=["C", "W"]).reshape(-1)
        return Rows(values, np.arange(width, dtype=np.int32), np.arange(count + 1) * width, is_dense=True)
    values = np.require(matrix.data, requirements=["C", "W"])
    columns = np.require(matrix.indices, np.int32, ["C", "W"])
    return Rows(values, columns, matrix.indptr.astype(np.int64), is_dense=False)


def in_whole_vectors(states: int) -> int:
    """The room that the kernels take for one value for each label."""
    return states + -states % WIDTH


def as_views(tables: Floats) -> Floats:
    """Tables of shape (f, k, k) as either end sees them: [table, own end, the other end's label, own label]."""
    count, states, _ = tables.shape
    views = np.zeros((count, 2, states, in_whole_vectors(states)))
    views[:, 0, :, :states] = tables.transpose(0, 2, 1)
    views[:, 1, :, :states] = tables
    return views
