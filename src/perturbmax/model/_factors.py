"""Factors of one table shape, stacked so that no code needs a Python object for each."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from perturbmax._core import Floats, Integers, checkpoint

Factor: TypeAlias = tuple[tuple[int, ...], Floats]
_LOOKUPS_AT_ONCE = 2**13


class FactorGroup(NamedTuple):
    """Either one table for each factor, or one shared table with a weight for each factor.

    Weights are finite. Those of a shared table that holds -inf are all 1.
    """

    scopes: Integers  # (count, arity)
    tables: Floats  # (count, *shape), or (1, *shape) if shared
    positions: Integers  # (count,): each factor's place in the model's list
    weights: Floats | None = None  # (count,), if shared

    @classmethod
    def sharing(cls, scopes: Integers, table: Floats, positions: Integers) -> "FactorGroup":
        """Factors that all have the one table as it is."""
        return cls(scopes, table[None], positions, np.broadcast_to(1.0, len(scopes)))

    @property
    def size(self) -> int:
        """The number of factors."""
        return len(self.scopes)

    @property
    def arity(self) -> int:
        return self.scopes.shape[1]

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one table."""
        return self.tables.shape[1:]

    @property
    def entries(self) -> int:
        """In one table."""
        return math.prod(self.shape)

    @property
    def is_shared(self) -> bool:
        return self.weights is not None

    def forbids_anything(self) -> bool:
        return bool(self.tables.min() == -np.inf)

    def take(self, rows: Integers | slice) -> "FactorGroup":
        """Some of the factors. A shared table stays shared."""
        if self.weights is None:
            return FactorGroup(self.scopes[rows], self.tables[rows], self.positions[rows])
        return FactorGroup(self.scopes[rows], self.tables, self.positions[rows], self.weights[rows])

    def subset(self, rows: Integers) -> "FactorGroup":
        """`take`, for ascending rows, with no copy if they are all there are."""
        return self if len(rows) == self.size else self.take(rows)

    def expanded(self) -> Floats:
        """Every factor's own table. For large shared tables, call it only on a few factors at a time."""
        if self.weights is None:
            return self.tables
        return self.weights.reshape(-1, *[1] * self.arity) * self.tables

    def factors(self) -> Iterator[Factor]:
        """Those that have a shared table with the weight 1 all get the same array."""
        shared = self.tables[0, ...]
        for row, scope in enumerate(self.scopes.tolist()):
            if self.weights is None:
                yield tuple(scope), self.tables[row, ...]
            else:
                yield tuple(scope), shared if self.weights[row] == 1 else np.asarray(self.weights[row] * shared)

    def lookup(self, rows: Integers, states: Sequence[Integers]) -> Floats:
        """The entries of some factors at some states, one array for each axis. All broadcast together."""
        if self.weights is None:
            return self.tables[rows, *states]
        return self.weights[rows] * self.tables[0, *states]

    def highest(self) -> Floats:
        """Each factor's largest entry."""
        if self.weights is None:
            return self.tables.max(axis=tuple(range(1, self.tables.ndim)))
        return self.weights * np.where(self.weights < 0, self.tables.min(), self.tables.max())


class Census(NamedTuple):
    """How large the factors on two or more variables are, for working out costs."""

    factors: int
    slots: int  # the lengths of all scopes
    entries: int  # of all tables, with a shared one counted for each factor
    stored_entries: int  # the same, with a shared one counted once

    @classmethod
    def of(cls, groups: Iterable[FactorGroup]) -> "Census":
        couplings = [group for group in groups if group.arity >= 2]
        return cls(
            factors=sum(group.size for group in couplings),
            slots=sum(group.scopes.size for group in couplings),
            entries=sum(group.size * group.entries for group in couplings),
            stored_entries=sum(group.tables.size for group in couplings),
        )


def weighted(weights: Floats | float, entries: Floats) -> Floats:
    """Their product, in which zero times -inf is zero."""
    shape = np.broadcast_shapes(np.shape(weights), np.shape(entries))
    return np.multiply(weights, entries, out=np.zeros(shape), where=(weights != 0) & (entries != 0))


def used_entries(groups: Iterable[FactorGroup], labels: Integers) -> Iterator[tuple[slice, Floats]]:
    """Piece by piece: some rows of `labels`, and the entries of some factors there, shape (rows, factors)."""
    for group in groups:
        for first in range(0, group.size, _LOOKUPS_AT_ONCE):
            checkpoint()
            factors = np.arange(first, min(first + _LOOKUPS_AT_ONCE, group.size))
            scopes = group.scopes[first : first + _LOOKUPS_AT_ONCE]
            step = _LOOKUPS_AT_ONCE // len(factors)
            for start in range(0, len(labels), step):
                rows = slice(start, start + step)
                yield rows, group.lookup(factors, [labels[rows, variables] for variables in scopes.T])


def score_groups(groups: Iterable[FactorGroup], labels: Integers) -> Floats:
    """The sum of the factors at each row of `labels`."""
    scores = np.zeros(len(labels))
    for rows, entries in used_entries(groups, labels):
        scores[rows] += entries.sum(axis=-1)
    return scores
