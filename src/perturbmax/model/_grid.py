"""Grid models: an array of variables, whose edges are offsets into it."""

import math
import string
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from perturbmax._core import Bools, Floats, Integers, Limits, frozen
from perturbmax.model._factors import Census, FactorGroup
from perturbmax.model._model import Model, ScoreStack, forbidding_below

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


EDGE_ENDS = {name: edge_ends(offset) for name, offset in DIRECTIONS.items()}


class Lattice(NamedTuple):
    """A grid's arrays, for any number of axes. An edge scores its weight where its two labels agree."""

    unary: Floats  # (*shape, k)
    offsets: tuple[Offset, ...]
    edge_weights: Floats  # (m,): the edges of each offset in turn, row by row
    constant: float = 0.0

    @property
    def shape(self) -> tuple[int, ...]:
        return self.unary.shape[:-1]

    def weights_by_offset(self) -> list[Floats]:
        """Views of `edge_weights`, each in the shape of its offset's edges."""
        views, start = [], 0
        for offset in self.offsets:
            shape = edge_shape(self.shape, offset)
            views.append(self.edge_weights[start : start + math.prod(shape)].reshape(shape))
            start += math.prod(shape)
        return views

    def edges(self, values: Integers) -> Iterator[tuple[Floats, Integers, Integers]]:
        """For each offset: its weights, and the entries of `values` (..., *shape) at its edges' two ends."""
        leading = [slice(None)] * (values.ndim - len(self.shape))
        for offset, weights in zip(self.offsets, self.weights_by_offset(), strict=True):
            earlier, later = edge_ends(offset)
            yield weights, values[(*leading, *earlier)], values[(*leading, *later)]


class GridModel(Model):
    """A Potts model on an image grid. Build one with `grid_model`."""

    def __init__(self, lattice: Lattice) -> None:
        self._lattice = lattice
        self._shape = lattice.shape
        self.max_cardinality = lattice.unary.shape[-1]
        self._cardinalities = np.broadcast_to(np.int64(self.max_cardinality), self.num_variables)

    def __reduce__(self) -> tuple[type, tuple[Lattice]]:
        return type(self), (self._lattice,)

    @property
    def unary(self) -> Floats:
        """Each pixel's score for each label, shape (H, W, k)."""
        return self._lattice.unary

    @property
    def weights(self) -> dict[str, Floats]:
        """The edge weights by direction, under the names of `grid_model`'s arguments."""
        return dict(zip(DIRECTIONS, self._lattice.weights_by_offset(), strict=False))

    def _groups(self) -> tuple[FactorGroup, ...]:
        lattice, count = self._lattice, self.num_variables
        variables = np.arange(count)
        groups = [FactorGroup(variables[:, None], lattice.unary.reshape(count, -1), variables)]
        ends = lattice.edges(variables.reshape(self.shape))
        scopes = np.concatenate([np.stack([earlier, later], axis=-1).reshape(-1, 2) for _, earlier, later in ends])
        positions = np.arange(count, count + len(scopes))
        agreement = frozen(np.eye(self.max_cardinality))
        edges = FactorGroup(scopes, agreement[None], positions, lattice.edge_weights)
        is_hard = lattice.edge_weights == -np.inf
        groups.append(edges.subset(np.flatnonzero(~is_hard)))
        if is_hard.any():  # a group's weights are finite
            disagreement = frozen(np.where(agreement, -np.inf, 0.0))
            groups.append(FactorGroup.sharing(scopes[is_hard], disagreement, positions[is_hard]))
        if lattice.constant:
            no_scope = np.zeros((1, 0), np.int64)
            groups.append(FactorGroup(no_scope, np.array([lattice.constant]), np.array([count + len(scopes)])))
        return tuple(group for group in groups if group.size)

    def _census(self) -> Census:
        edges, entries = len(self._lattice.edge_weights), self.max_cardinality**2
        return Census(factors=edges, slots=2 * edges, entries=edges * entries, stored_entries=entries)

    def _score_stacks(self) -> list[ScoreStack]:
        lattice = self._lattice
        return [
            ScoreStack(lattice.unary.reshape(self.num_variables, -1)),
            ScoreStack(np.array([[0.0, 1.0]]), lattice.edge_weights),
        ]

    def _constant(self) -> float:
        return self._lattice.constant

    def _score_rows(self, labels: Integers) -> Floats:
        lattice = self._lattice
        labellings = labels.reshape(-1, *self.shape)
        scores = np.full(len(labels), lattice.constant)
        for label in range(self.max_cardinality):
            scores += _sum_where(lattice.unary[..., label], labellings == label)
        for weights, earlier, later in lattice.edges(labellings):
            scores += _sum_where(weights, earlier == later)
        return scores

    def _observe(self, observed: list[tuple[int, int]]) -> "GridModel":
        unary = self.unary.copy()
        rows = unary.reshape(self.num_variables, -1)
        for variable, label in observed:
            rows[variable, :label] = -np.inf
            rows[variable, label + 1 :] = -np.inf
        return with_unary(self, unary)

    def _with_offsets(self, offsets: Floats) -> "GridModel":
        return with_unary(self, self.unary + offsets.reshape(self.unary.shape))

    def _forbidding_below(self, threshold: float, limits: Limits) -> "GridModel":
        lattice = self._lattice
        return GridModel(
            lattice._replace(
                unary=forbidding_below(lattice.unary, threshold),
                edge_weights=forbidding_below(lattice.edge_weights, threshold),
            )
        )


def _sum_where(scores: Floats, masks: Bools) -> Floats:
    """For each of a stack of masks, the sum of the scores that it selects."""
    if scores.size and scores.min() == -np.inf:  # multiplying would turn -inf * 0 into NaN
        return np.where(masks, scores, 0.0).sum(axis=tuple(range(1, masks.ndim)))
    axes = string.ascii_lowercase[: scores.ndim]
    return np.einsum(f"{axes},S{axes}->S", scores, masks)


def with_unary(grid: GridModel, unary: Floats) -> GridModel:
    """The same edges, not copied, under trusted unary scores, which it takes over."""
    return GridModel(grid._lattice._replace(unary=frozen(unary)))


def potts_plane(model: Model) -> Lattice | None:
    """The arrays of a Potts grid with two axes, whose offsets are the first two or four `DIRECTIONS`; else None.

    Code for image grids asks only this, so it is the one place that must turn away other kinds of grid.
    """
    return model._lattice if isinstance(model, GridModel) and len(model.shape) == 2 else None
