"""Pairwise models and grids from arrays, and the spin glasses of the papers."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import (
    NO_LIMITS,
    Integers,
    InvalidInputError,
    Limits,
    RandomSource,
    as_count,
    as_floats,
    as_generator,
    as_integers,
    as_positive,
    as_scores,
    check_choice,
    check_shape,
    checked_scores,
    first_index,
    first_true,
    frozen,
)
from perturbmax.model._factors import FactorGroup
from perturbmax.model._grid import DIRECTIONS, GridModel, Lattice, edge_shape
from perturbmax.model._model import Model, census, check_model, model_from_groups

_LISTING_BYTES_PER_EDGE = 80


def pairwise_model(unary: ArrayLike, edges: ArrayLike, tables: ArrayLike) -> Model:
    """A model with the score sum_i unary[i, y_i] + sum_e tables[e, y_i, y_j], where edges[e] = (i, j).

    Args:
        unary: shape (n, k).
        edges: shape (m, 2).
        tables: shape (m, k, k); or one (k, k) table that all edges share, which no method copies for each.

    >>> pairwise_model([[0, 1], [2, 0]], [(0, 1)], [[5, 0], [0, 5]]).score([0, 0])
    7.0
    """
    unary = as_scores(unary, "unary")
    if unary.ndim != 2 or unary.size == 0:
        raise InvalidInputError(f"unary must have shape (n, k), with n and k at least 1, not {unary.shape}")
    count, states = unary.shape
    edges = as_edges(edges, count)
    stack_shape = (len(edges), states, states)
    tables = as_floats(tables, "tables")
    if tables.shape == stack_shape and len(edges) > 1 and tables.strides[0] == 0:  # from numpy.broadcast_to
        tables = tables[0]
    tables = as_scores(tables, "tables")
    variables = np.arange(count)
    positions = count + np.arange(len(edges))
    if tables.shape == (states, states):
        couplings = FactorGroup.sharing(edges, tables, positions)
    else:
        if len(edges) or tables.size:
            check_shape(tables, stack_shape, "tables")
        couplings = FactorGroup(edges, tables, positions)
    return model_from_groups(np.full(count, states), [FactorGroup(variables[:, None], unary, variables), couplings])


def grid_model(
    unary: ArrayLike,
    horizontal: ArrayLike,
    vertical: ArrayLike,
    *,
    diagonal: ArrayLike | None = None,
    antidiagonal: ArrayLike | None = None,
) -> GridModel:
    """A model on an H x W grid, where an edge's weight counts when its two pixels have the same label.

    A single number in place of an array of weights serves every edge of that direction.

    Args:
        unary: shape (H, W, k).
        horizontal: shape (H, W-1); [r, c] joins (r, c) and (r, c+1).
        vertical: shape (H-1, W); [r, c] joins (r, c) and (r+1, c).
        diagonal: shape (H-1, W-1); [r, c] joins (r, c) and (r+1, c+1).
        antidiagonal: shape (H-1, W-1); [r, c] joins (r, c+1) and (r+1, c).

    >>> grid_model(np.zeros((2, 2, 3)), horizontal=1, vertical=10).score([[2, 2], [2, 0]])
    11.0
    """
    given = {"horizontal": horizontal, "vertical": vertical}
    if diagonal is not None or antidiagonal is not None:
        given["diagonal"] = 0.0 if diagonal is None else diagonal
        given["antidiagonal"] = 0.0 if antidiagonal is None else antidiagonal
    return GridModel(_lattice(unary, given))


def _lattice(unary: ArrayLike, given: dict[str, ArrayLike]) -> Lattice:
    scores = as_scores(unary, "unary")
    if scores.ndim != 3 or scores.size == 0:
        raise InvalidInputError(f"unary must have shape (H, W, k), each at least 1, not {scores.shape}")
    offsets = tuple(DIRECTIONS[direction] for direction in given)
    edge_count = sum(math.prod(edge_shape(scores.shape[:-1], offset)) for offset in offsets)
    lattice = Lattice(scores, offsets, np.empty(edge_count))
    for (direction, values), target in zip(given.items(), lattice.weights_by_offset(), strict=True):
        weights = checked_scores(values, direction)
        if weights.ndim and (weights.size or target.size):  # where there is no edge, any empty array will do
            check_shape(weights, target.shape, direction)
        if target.size:
            target[:] = weights
    frozen(lattice.edge_weights)
    return lattice


def spin_glass(
    shape: tuple[int, int],
    *,
    coupling: float = 1.0,
    attractive: bool = True,
    field: float = 1.0,
    field_law: Literal["normal", "uniform"] = "normal",
    labels: int = 2,
    rng: RandomSource = None,
) -> GridModel:
    """A random grid with the score sum_i h_i s_i + sum_ij w_ij s_i s_j, where s = 2 y - 1.

    With more labels it is a Potts model: an edge scores w if its ends agree and -w if not, and every label of every
    variable has a field of its own.

    Args:
        shape: (rows, columns).
        coupling, attractive: the couplings w are U[0, coupling] if attractive, else U[-coupling, coupling].
        field, field_law: the fields h are N(0, field^2) if "normal", and U[-field, field] if "uniform".
        labels: how many each variable has.
        rng: a seed or a `numpy.random.Generator`.

    >>> spin_glass((8, 8), labels=3, rng=0).unary.shape
    (8, 8, 3)
    """
    if np.shape(shape) != (2,):
        raise InvalidInputError(f"shape must be (rows, columns), not {shape!r}")
    rows, columns = (as_count(side, "each side of the grid") for side in shape)
    coupling = as_positive(coupling, "coupling", or_zero=True)
    field = as_positive(field, "field", or_zero=True)
    check_choice(field_law, ("normal", "uniform"), "field_law")
    labels = as_count(labels, "labels", least=2)
    generator = as_generator(rng)
    field_shape = (rows, columns) if labels == 2 else (rows, columns, labels)
    if field_law == "normal":
        fields = generator.normal(0.0, field, field_shape)
    else:
        fields = generator.uniform(-field, field, field_shape)
    unary = np.stack([-fields, fields], axis=-1) if labels == 2 else fields
    lowest = 0.0 if attractive else -coupling
    horizontal = generator.uniform(lowest, coupling, (rows, columns - 1))
    vertical = generator.uniform(lowest, coupling, (rows - 1, columns))
    # w s_i s_j = 2 w [y_i = y_j] - w
    lattice = _lattice(unary, {"horizontal": 2 * horizontal, "vertical": 2 * vertical})
    return GridModel(lattice._replace(constant=-float(horizontal.sum() + vertical.sum())))


def as_edges(edges: ArrayLike, count: int) -> Integers:
    """Checked pairs among `count` variables, shape (m, 2)."""
    edges = as_integers(edges, "edges")
    if edges.size == 0:
        edges = edges.reshape(0, 2)
    check_shape(edges, (len(np.atleast_2d(edges)), 2), "edges")
    missing = (edges < 0) | (edges >= count)
    if missing.any():
        edge, end = first_index(missing)
        raise InvalidInputError(
            f"edge {edge} names variable {edges[edge, end]}; there are only {count}, numbered from 0"
        )
    return edges.astype(np.int64)


def as_pairs(model: Model, pairs: ArrayLike | None, limits: Limits = NO_LIMITS) -> Integers:
    """Checked pairs of distinct variables, shape (m, 2); by default the model's edges."""
    check_model(model)
    if pairs is None:
        limits.check_memory(_LISTING_BYTES_PER_EDGE * census(model).factors, "listing the edges")
    edges = model.edges if pairs is None else as_edges(pairs, model.num_variables)
    is_loop = edges[:, 0] == edges[:, 1]
    if is_loop.any():
        edge = first_true(is_loop)
        raise InvalidInputError(f"edge {edge} joins variable {edges[edge, 0]} to itself")
    return edges
