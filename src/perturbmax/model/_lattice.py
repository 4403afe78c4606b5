"""A grid's arrays, for any number of axes. Its edges are offsets into the array of variables."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from perturbmax._core import Floats, Integers

Offset: TypeAlias = tuple[int, ...]  # from an edge's earlier end to its later one, along each axis
Region: TypeAlias = tuple[slice, ...]

DIRECTIONS: dict[str, Offset] = {"horizontal": (0, 1), "vertical": (1, 0), "diagonal": (1, 1), "antidiagonal": (1, -1)}


def edge_ends(offset: Offset) -> tuple[Region, Region]:
    """The variables at the earlier and at the later ends of all edges with this offset."""
    earlier = tuple(slice(None, -step) if step > 0 else slice(-step, None) for step in offset)
    later = tuple(slice(None, step) if step < 0 else slice(step, None) for step in offset)
    return earlier, later


def edge_shape(shape: tuple[int, ...], offset: Offset) -> tuple[int, ...]:
    """Of the array of all edges with this offset."""
    return tuple(max(side - abs(step), 0) for side, step in zip(shape, offset, strict=True))


def axis_offsets(axes: int) -> list[Offset]:
    """One step along each axis, axis 0 first."""
    return [tuple(int(other == axis) for other in range(axes)) for axis in range(axes)]


def flat_step(shape: tuple[int, ...], offset: Offset) -> int:
    """How far apart an edge's ends are, where an array of this shape is numbered row by row."""
    return sum(step * math.prod(shape[axis + 1 :]) for axis, step in enumerate(offset))


EDGE_ENDS = {name: edge_ends(offset) for name, offset in DIRECTIONS.items()}


class Lattice(NamedTuple):
    """An edge scores its weight times table[a, b], where a is the label of its earlier end.

    Only the identity may have weights of -inf, and a table that holds -inf has no negative weight.
    An edge of weight 0 forbids nothing.
    """

    unary: Floats  # (*shape, k)
    offsets: tuple[Offset, ...]
    edge_weights: Floats  # (m,): the edges of each offset in turn, row by row
    constant: float = 0.0
    table: Floats | None = None  # None for the identity

    @property
    def shape(self) -> tuple[int, ...]:
        return self.unary.shape[:-1]

    @property
    def label_table(self) -> Floats:
        """The table, with the identity written out."""
        return np.eye(self.unary.shape[-1]) if self.table is None else self.table

    @property
    def table_forbids(self) -> bool:
        return self.table is not None and bool(self.table.min() == -np.inf)

    def weights_by_offset(self) -> list[Floats]:
        """Views of `edge_weights`, each in the shape of its offset's edges."""
        views, start = [], 0
        for offset in self.offsets:
            shape = edge_shape(self.shape, offset)
            views.append(self.edge_weights[start : start + math.prod(shape)].reshape(shape))
            start += math.prod(shape)
        return views

    def directions(self) -> dict[Offset, Floats]:
        """The weights of each offset that has any edge."""
        by_offset = zip(self.offsets, self.weights_by_offset(), strict=True)
        return {offset: weights for offset, weights in by_offset if weights.size}

    def edges(self, values: Integers) -> Iterator[tuple[Floats, Integers, Integers]]:
        """For each offset: its weights, and the entries of `values` (..., *shape) at its edges' two ends."""
        leading = [slice(None)] * (values.ndim - len(self.shape))
        for offset, weights in zip(self.offsets, self.weights_by_offset(), strict=True):
            earlier, later = edge_ends(offset)
            yield weights, values[(*leading, *earlier)], values[(*leading, *later)]

    def ends_of(self, edge: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The places of the two variables of an edge, which is given by its index in `edge_weights`."""
        for offset, weights in self.directions().items():
            if edge < weights.size:
                corner = np.unravel_index(edge, weights.shape)
                earlier = tuple(int(place) + max(-step, 0) for place, step in zip(corner, offset, strict=True))
                return earlier, tuple(place + step for place, step in zip(earlier, offset, strict=True))
            edge -= weights.size
        raise IndexError(edge)
