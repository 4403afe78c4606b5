"""Factors as flat arrays, for compiled code. A slot is one variable's place in one factor's scope."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers
from perturbmax.model._factors import FactorGroup


class FactorGraph(NamedTuple):
    cardinalities: Integers
    first_slot: Integers  # of each factor, and the end
    first_entry: Integers  # of each factor's table, and the end
    variable_of: Integers  # each slot's
    factor_of: Integers
    stride_of: Integers
    slots: Integers  # grouped by variable
    first_of_variable: Integers  # in `slots`, and the end


def starts_of(lengths: Integers) -> Integers:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def joined(parts: Sequence[Integers | Floats], dtype: type = np.int64) -> Integers:
    return np.concatenate([np.zeros(0, dtype), *(np.ravel(part) for part in parts)])


def factor_graph(cardinalities: Integers, groups: Sequence[FactorGroup]) -> tuple[FactorGraph, Floats]:
    """The graph, and all of its tables end to end."""
    arities = joined([np.full(len(group.scopes), group.arity) for group in groups])
    sizes = joined([np.full(len(group.scopes), group.tables[0].size) for group in groups])
    strides = [np.tile(np.cumprod((1, *group.tables.shape[:1:-1]))[::-1], len(group.scopes)) for group in groups]
    variable_of = joined([group.scopes for group in groups])
    graph = FactorGraph(
        cardinalities=cardinalities.astype(np.int64),
        first_slot=starts_of(arities),
        first_entry=starts_of(sizes),
        variable_of=variable_of,
        factor_of=np.repeat(np.arange(len(arities)), arities),
        stride_of=joined(strides),
        slots=np.argsort(variable_of, kind="stable"),
        first_of_variable=starts_of(np.bincount(variable_of, minlength=len(cardinalities))),
    )
    return graph, joined([group.tables for group in groups], np.float64)
