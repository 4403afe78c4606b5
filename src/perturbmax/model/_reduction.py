"""A model with its impossible states, decided variables and constant factors taken out.

Solvers work on this form, so evidence and hard zeros make a model narrower and never wider.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perturbmax._core import Floats, InfeasibleError, Integers, label_dtype
from perturbmax.model._factors import Factor, FactorGroup, merge_parallel, score_groups, split_by_row, stack_factors
from perturbmax.model._model import Model


@dataclass(frozen=True)
class ReducedModel:
    """Variables keep their numbers. State s of variable i stands for the label `labels[i, s]`."""

    cardinalities: Integers  # (n,); 1 for a decided variable, which no group names
    labels: Integers  # (n, k): the possible labels first
    unary: Floats  # (n, k), by state, padded with -inf
    groups: tuple[FactorGroup, ...]  # arity 2 and above; one factor for each set of variables, in ascending order
    constant: float

    def factors(self) -> Iterator[Factor]:
        for group in self.groups:
            yield from group.factors()

    def scopes(self) -> list[list[int]]:
        return [scope for group in self.groups for scope in group.scopes.tolist()]

    def to_labels(self, states: Integers) -> Integers:
        return self.labels[np.arange(len(self.labels)), states]

    def by_state(self, by_label: Floats) -> Floats:
        """Reorder the last axis of an array of shape (..., n, k)."""
        return by_label[..., np.arange(len(self.labels))[:, None], self.labels]

    def by_label(self, by_state: Floats) -> Floats:
        result = np.empty_like(by_state)
        result[..., np.arange(len(self.labels))[:, None], self.labels] = by_state
        return result

    def score(self, states: Integers) -> Floats:
        """For states of shape (size, n)."""
        own = self.unary[np.arange(len(self.unary)), states].sum(axis=1)
        return own + self.constant + score_groups(self.groups, states)

    def restrict(self, scope: tuple[int, ...], table: Any) -> tuple[tuple[int, ...], Any]:
        """A table over labels, as one over the states of the variables that are still free."""
        table = table[np.ix_(*(self.labels[variable, : self.cardinalities[variable]] for variable in scope))]
        return tuple(variable for variable in scope if self.cardinalities[variable] > 1), table.squeeze()

    def with_scopes(self, scopes: Iterable[tuple[int, ...]]) -> "ReducedModel":
        """With a last, zero factor on each scope's free variables, so that orders keep them together."""
        free = [[variable for variable in scope if self.cardinalities[variable] > 1] for scope in scopes]
        zeros = [(scope, np.zeros(self.cardinalities[scope])) for scope in free if len(scope) > 1]
        return replace(self, groups=(*self.groups, *stack_factors(zeros)))

    def with_offsets(self, offsets: Floats) -> "ReducedModel":
        return replace(self, unary=self.unary + self.by_state(offsets))


def reduce_model(model: Model) -> ReducedModel:
    groups = model._groups()
    # Parallel factors are merged first, since together they may rule out more than each does alone.
    groups = (*(group for group in groups if group.arity < 2), *merge_parallel(g for g in groups if g.arity >= 2))
    possible = np.arange(model.max_cardinality) < model.cardinalities[:, None]
    _prune(possible, groups)
    cardinalities = possible.sum(axis=1)
    labels = np.argsort(~possible, axis=1, kind="stable").astype(label_dtype(model.max_cardinality))
    unary = np.where(np.arange(model.max_cardinality) < cardinalities[:, None], 0.0, -np.inf)
    constant = 0.0
    couplings = []
    for group in groups:
        for part in _restrict(group, cardinalities, labels):
            entries = part.tables.reshape(len(part.tables), -1)
            if part.arity == 1:
                np.add.at(unary[:, : entries.shape[1]], part.scopes[:, 0], entries)
                continue
            flat = (entries == entries[:, :1]).all(axis=1)
            constant += float(entries[flat, 0].sum())
            if not flat.all():
                couplings.append(part.take(~flat) if flat.any() else part)
    if (
        cardinalities < model.cardinalities
    ).any() or cardinalities.min() == 1:  # decided variables have left shorter scopes
        couplings = merge_parallel(couplings)
    if constant == -np.inf or any(_highest(group).min() == -np.inf for group in couplings):
        raise InfeasibleError
    return ReducedModel(cardinalities, labels, unary, tuple(couplings), constant)


def _highest(group: FactorGroup) -> Floats:
    return group.tables.reshape(len(group.tables), -1).max(axis=1)


def _restrict(group: FactorGroup, cardinalities: Integers, labels: Integers) -> Iterator[FactorGroup]:
    for sizes, rows in split_by_row(cardinalities[group.scopes]):
        scopes, tables, positions = group if len(rows) == len(group.scopes) else group.take(rows)
        if tuple(sizes) != tables.shape[1:]:
            row, *states = np.ix_(np.arange(len(rows)), *map(np.arange, sizes))
            tables = tables[row, *(labels[scopes[row, axis], state] for axis, state in enumerate(states))]
        free = [axis for axis, size in enumerate(sizes) if size > 1]
        yield FactorGroup(scopes[:, free], tables.reshape(-1, *(sizes[axis] for axis in free)), positions)


def _prune(possible: NDArray[np.bool_], groups: tuple[FactorGroup, ...]) -> None:
    """Strike out each label that some factor allows in no surviving state (arc consistency)."""
    constraints: list[Factor] = []
    for group in groups:
        if group.arity == 0 or group.tables.min() > -np.inf:
            continue
        forbidden = group.tables.reshape(len(group.tables), -1) == -np.inf
        if group.arity == 1:
            rows, states = np.nonzero(forbidden)
            possible[group.scopes[rows, 0], states] = False
        else:
            constraints.extend(group.take(forbidden.any(axis=1)).factors())
    if not possible.any(axis=1).all():
        raise InfeasibleError
    watchers = defaultdict(list)
    for number, (scope, _) in enumerate(constraints):
        for variable in scope:
            watchers[variable].append(number)
    unchecked = set(range(len(constraints)))
    while unchecked:
        for variable in _enforce(possible, *constraints[unchecked.pop()]):
            unchecked.update(watchers[variable])


def _enforce(possible: NDArray[np.bool_], scope: tuple[int, ...], table: Floats) -> list[int]:
    """Apply one constraint, and return the variables that lost a label."""
    survivors = np.nonzero(table > -np.inf)
    alive = np.logical_and.reduce([possible[v, states] for v, states in zip(scope, survivors, strict=True)])
    if not alive.any():
        raise InfeasibleError
    changed = []
    for variable, states in zip(scope, survivors, strict=True):
        supported = np.zeros(possible.shape[1], bool)
        supported[states[alive]] = True
        if (supported != possible[variable]).any():
            possible[variable] = supported
            changed.append(variable)
    return changed
