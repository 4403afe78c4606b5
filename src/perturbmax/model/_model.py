"""The general model: a sum of factors over discrete variables."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import (
    Floats,
    Integers,
    InvalidInputError,
    as_integers,
    as_scores,
    check_shape,
    first_index,
    frozen,
)
from perturbmax.model._factors import Factor, FactorGroup, check_group, score_groups, stack_factors, without_repeats


class Model:
    """A discrete graphical model, with p(y) proportional to exp(score(y)). Immutable.

    Args:
        cardinalities: the number of labels of each variable.
        factors: (scope, table) pairs. A table has one axis for each variable of its scope, in that
            order, and holds natural-log scores; -inf forbids a state. Scopes may be empty or repeated.

    >>> Model([2, 2], [((0, 1), [[1.0, 0.0], [0.0, 3.0]])]).score([1, 1])
    3.0
    """

    _shape: tuple[int, ...]
    _cardinalities: Integers
    _stored_groups: tuple[FactorGroup, ...]

    def __init__(self, cardinalities: ArrayLike, factors: Iterable[tuple[ArrayLike, ArrayLike]]) -> None:
        counts = as_integers(cardinalities, "cardinalities").astype(np.int64)
        if counts.ndim != 1 or len(counts) == 0:
            raise InvalidInputError(f"cardinalities must list at least one variable, not shape {counts.shape}")
        if counts.min() < 1:
            raise InvalidInputError(f"variable {counts.argmin()} has {counts.min()} states; it needs at least 1")
        groups = stack_factors(factors)
        for group in groups:
            check_group(group, counts)
        self._adopt(counts, groups, counts.shape)

    def _adopt(self, cardinalities: Integers, groups: Iterable[FactorGroup], shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._cardinalities = frozen(cardinalities)
        self._stored_groups = tuple(part for group in groups for part in without_repeats(group))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one labelling: (n,), or (H, W) for a grid."""
        return self._shape

    @property
    def num_variables(self) -> int:
        return math.prod(self._shape)

    @property
    def cardinalities(self) -> Integers:
        """The number of labels of each variable, shape (n,). Grids are numbered row by row."""
        return self._cardinalities

    @cached_property
    def max_cardinality(self) -> int:
        return int(self._cardinalities.max())

    @property
    def factors(self) -> list[Factor]:
        """The (scope, table) pairs, in the order given. Built anew on each access."""
        groups = self._groups()
        factors = [factor for group in groups for factor in group.factors()]
        positions = np.concatenate([np.zeros(0, np.int64), *(group.positions for group in groups)])
        return [factors[index] for index in np.argsort(positions).tolist()]

    @property
    def edges(self) -> Integers:
        """The scopes of the factors on two variables, in the order given: shape (m, 2)."""
        groups = [group for group in self._groups() if group.arity == 2]
        scopes = np.concatenate([np.zeros((0, 2), np.int64), *(group.scopes for group in groups)])
        return scopes[np.argsort(np.concatenate([np.zeros(0, np.int64), *(group.positions for group in groups)]))]

    def _groups(self) -> tuple[FactorGroup, ...]:
        return self._stored_groups

    def score(self, labels: ArrayLike) -> Any:
        """The score of one labelling, as a float, or of a stack of shape (..., *shape), as an array."""
        checked = self._as_labels(labels, "labels")
        leading = checked.shape[: checked.ndim - len(self.shape)]
        scores = self._score_rows(checked.reshape(-1, self.num_variables))
        return scores.reshape(leading) if leading else float(scores[0])

    def _as_labels(self, labels: ArrayLike, name: str) -> Integers:
        array = as_integers(labels, name)
        if array.shape[-len(self.shape) :] != self.shape:
            raise InvalidInputError(f"{name} must end in shape {self.shape}, not {array.shape}")
        rows = array.reshape(-1, self.num_variables)
        unknown = (rows < 0) | (rows >= self.cardinalities)
        if unknown.any():
            row, variable = first_index(unknown)
            raise unknown_state_error(variable, self.cardinalities[variable], rows[row, variable])
        return array

    def _score_rows(self, labels: Integers) -> Floats:
        """Scores of trusted labels of shape (size, n)."""
        return score_groups(self._groups(), labels)

    def condition(self, evidence: Mapping[Any, int]) -> "Model":
        """Forbid every other label of the observed variables. The numbering and the scores stay.

        ln Z of the result is the log of the total weight of the assignments that agree with the
        evidence. On a grid a variable is its row-by-row number or a (row, column) pair.
        """
        if not isinstance(evidence, Mapping):
            raise InvalidInputError(f"evidence must map variables to labels, not be a {type(evidence).__name__}")
        variables = as_integers([self._number_of(key) for key in evidence], "evidence variables")
        labels = as_integers(list(evidence.values()), "evidence labels")
        check_shape(labels, variables.shape, "evidence labels")
        for variable, label in zip(variables.tolist(), labels.tolist(), strict=True):
            if not 0 <= variable < self.num_variables:
                raise InvalidInputError(
                    f"evidence names variable {variable}; there are only {self.num_variables}, numbered from 0"
                )
            if not 0 <= label < self.cardinalities[variable]:
                raise unknown_state_error(variable, self.cardinalities[variable], label)
        return self._observe(variables, labels) if evidence else self

    def _number_of(self, variable: Any) -> Any:
        if not isinstance(variable, tuple):
            return variable
        try:
            return int(np.ravel_multi_index(variable, self.shape))
        except (TypeError, ValueError):
            raise InvalidInputError(f"evidence names variable {variable}, outside shape {self.shape}") from None

    def _observe(self, variables: Integers, labels: Integers) -> "Model":
        return self._with_factors(
            ((variable,), np.where(np.arange(self.cardinalities[variable]) == label, 0.0, -np.inf))
            for variable, label in zip(variables.tolist(), labels.tolist(), strict=True)
        )

    def _with_factors(self, factors: Iterable[Factor]) -> "Model":
        groups = self._groups()
        count = sum(len(group.scopes) for group in groups)
        added = [group._replace(positions=group.positions + count) for group in stack_factors(factors)]
        return model_from_groups(self.cardinalities, [*groups, *added], self.shape)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of shape {self.shape}, up to {self.max_cardinality} labels a variable>"


def unknown_state_error(variable: int, states: int, label: int) -> InvalidInputError:
    return InvalidInputError(f"variable {variable} has {states} states; state {label} does not exist")


def model_from_groups(
    cardinalities: Integers, groups: Iterable[FactorGroup], shape: tuple[int, ...] | None = None
) -> Model:
    """A model from trusted arrays, which it takes over."""
    model = Model.__new__(Model)
    model._adopt(cardinalities, groups, shape or cardinalities.shape)
    return model


def pairwise_model(unary: ArrayLike, edges: ArrayLike, tables: ArrayLike) -> Model:
    """A model with the score sum_i unary[i, y_i] + sum_e tables[e, y_i, y_j], where edges[e] = (i, j).

    Args:
        unary: shape (n, k).
        edges: shape (m, 2).
        tables: shape (m, k, k), or one (k, k) table that all edges share.
    """
    unary = as_scores(unary, "unary")
    if unary.ndim != 2 or unary.size == 0:
        raise InvalidInputError(f"unary must have shape (n, k), with n and k at least 1, not {unary.shape}")
    count, states = unary.shape
    edges = as_edges(edges, count)
    tables = as_scores(tables, "tables")
    shape = (len(edges), states, states)
    if tables.shape == (states, states):
        tables = np.broadcast_to(tables, shape)
    elif len(edges) or tables.size:
        check_shape(tables, shape, "tables")
    variables = np.arange(count)
    groups = [
        FactorGroup(variables[:, None], unary, variables),
        FactorGroup(edges, tables, count + np.arange(len(edges))),
    ]
    return model_from_groups(np.full(count, states), groups)


def check_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InvalidInputError(f"model must be a perturbmax.Model, not a {type(model).__name__}")


def as_pairs(model: Model, pairs: ArrayLike | None) -> Integers:
    """Pairs of distinct variables, shape (m, 2); by default the model's edges."""
    check_model(model)
    edges = model.edges if pairs is None else as_edges(pairs, model.num_variables)
    for edge in np.flatnonzero(edges[:, 0] == edges[:, 1])[:1]:
        raise InvalidInputError(f"edge {edge} joins variable {edges[edge, 0]} to itself")
    return edges


def as_edges(edges: ArrayLike, count: int) -> Integers:
    edges = as_integers(edges, "edges")
    edges = edges.reshape(0, 2) if edges.size == 0 else edges
    check_shape(edges, (len(np.atleast_2d(edges)), 2), "edges")
    missing = (edges < 0) | (edges >= count)
    if missing.any():
        edge, end = first_index(missing)
        raise InvalidInputError(
            f"edge {edge} names variable {edges[edge, end]}; there are only {count}, numbered from 0"
        )
    return edges.astype(np.int64)
