"""Factors of one table shape, stacked so that no code needs a Python object for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import (
    Floats,
    Integers,
    InvalidInputError,
    as_floats,
    as_integers,
    bad_score_error,
    find_bad_score,
    first_index,
    frozen,
    split_by_row,
)

Factor: TypeAlias = tuple[tuple[int, ...], Floats]
_LOOKUPS_AT_ONCE = 2**18


class FactorGroup(NamedTuple):
    scopes: Integers  # (count, arity)
    tables: Floats  # (count, *cardinalities)
    positions: Integers  # (count,): each factor's place in the model's list

    @property
    def arity(self) -> int:
        return int(self.scopes.shape[1])

    def factors(self) -> Iterator[Factor]:
        for row, scope in enumerate(self.scopes.tolist()):
            yield tuple(scope), self.tables[row, ...]

    def take(self, rows: Integers) -> "FactorGroup":
        return FactorGroup(self.scopes[rows], self.tables[rows], self.positions[rows])


def stack_factors(factors: Iterable[tuple[ArrayLike, ArrayLike]]) -> list[FactorGroup]:
    by_shape = defaultdict(list)
    for position, factor in enumerate(factors):
        try:
            scope, table = factor
        except (TypeError, ValueError):
            raise InvalidInputError(f"factor {position} must be a (scope, table) pair") from None
        variables = as_integers(scope, f"the scope of factor {position}").reshape(-1)
        scores = as_floats(table, f"the table of factor {position}")
        by_shape[len(variables), scores.shape].append((variables, scores, position))
    return [FactorGroup(*map(np.array, zip(*members, strict=True))) for members in by_shape.values()]


def check_group(group: FactorGroup, cardinalities: Integers) -> None:
    missing = (group.scopes < 0) | (group.scopes >= len(cardinalities))
    if missing.any():
        row, axis = first_index(missing)
        raise InvalidInputError(
            f"factor {group.positions[row]} names variable {group.scopes[row, axis]}; "
            f"there are only {len(cardinalities)}, numbered from 0"
        )
    shape = group.tables.shape[1:]
    for expected, rows in split_by_row(cardinalities[group.scopes]):
        if tuple(expected) != shape:
            raise InvalidInputError(
                f"the table of factor {group.positions[rows[0]]} must have shape {tuple(expected)}, not {shape}"
            )
    if (index := find_bad_score(group.tables)) is not None:
        place = f"entry {list(index[1:])} of factor {group.positions[index[0]]}"
        raise bad_score_error(place, group.tables[index])


def without_repeats(group: FactorGroup) -> Iterator[FactorGroup]:
    """A scope that names a variable twice can only ever read its table's diagonal, so keep just that."""
    first_axis = np.tile(np.arange(group.arity), (len(group.scopes), 1))
    for axis in reversed(range(group.arity)):
        first_axis[group.scopes == group.scopes[:, [axis]]] = axis
    for pattern, rows in split_by_row(first_axis):
        scopes, tables, positions = group if len(rows) == len(group.scopes) else group.take(rows)
        kept = sorted(set(pattern))
        if len(kept) < group.arity:
            scopes = scopes[:, kept]
            operands: Any = (tables, [group.arity, *pattern], [group.arity, *kept])
            tables = np.einsum(*operands)
        yield FactorGroup(frozen(scopes.astype(np.int64)), frozen(tables), positions)


def merge_parallel(groups: Iterable[FactorGroup]) -> list[FactorGroup]:
    """One factor for each set of variables, with its scope in ascending order."""
    by_shape = defaultdict(list)
    for group in groups:
        for axes, rows in split_by_row(np.argsort(group.scopes, axis=1)):
            scopes, tables, positions = group if len(rows) == len(group.scopes) else group.take(rows)
            tables = tables.transpose(0, *(axis + 1 for axis in axes))
            by_shape[tables.shape[1:]].append((scopes[:, axes], tables, positions))
    merged = []
    for parts in by_shape.values():
        scopes, tables, positions = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort(scopes.T[::-1])
        starts = np.flatnonzero(np.append(True, (scopes[order[1:]] != scopes[order[:-1]]).any(axis=1)))
        if len(starts) < len(order):
            scopes, positions = scopes[order[starts]], positions[order[starts]]
            tables = np.add.reduceat(tables[order], starts)
        merged.append(FactorGroup(scopes, tables, positions))
    return merged


def score_groups(groups: Iterable[FactorGroup], labels: Integers) -> Floats:
    """The sum of the factors at each row of `labels`."""
    scores = np.zeros(len(labels))
    for scopes, tables, _ in groups:
        step = max(1, _LOOKUPS_AT_ONCE // len(scopes))
        for start in range(0, len(labels), step):
            states = (labels[start : start + step, variables] for variables in scopes.T)
            scores[start : start + step] += tables[np.arange(len(scopes)), *states].sum(axis=-1)
    return scores
