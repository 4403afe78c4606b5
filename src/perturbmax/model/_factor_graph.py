"""Factors as flat arrays, for compiled code. A slot is one variable's place in one factor's scope."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, Limits, joined, starts_of
from perturbmax.model._factors import Census, FactorGroup

_WORK = "laying out the factors"
_FEW_FACTORS = 2**15  # these take a few milliseconds, which is no reason to give up


class FactorGraph(NamedTuple):
    """Factor f scores `weight_of[f] * tables[table_of[f] + entry]`. Those that share a table share its start."""

    cardinalities: Integers
    first_slot: Integers  # of each factor, and the end
    table_of: Integers  # each factor's
    weight_of: Floats
    variable_of: Integers  # each slot's
    factor_of: Integers
    stride_of: Integers
    slots: Integers  # grouped by variable
    first_of_variable: Integers  # in `slots`, and the end


def factor_graph_bytes(variables: int, size: Census) -> int:
    """The peak of `factor_graph`."""
    return 24 * variables + 40 * size.factors + 40 * size.slots + 8 * size.stored_entries


def factor_graph(cardinalities: Integers, groups: Sequence[FactorGroup], limits: Limits) -> tuple[FactorGraph, Floats]:
    """The graph, and all of its stored tables end to end."""
    if sum(group.size for group in groups) <= _FEW_FACTORS:
        limits = limits.untimed()
    group_starts = starts_of(np.array([group.tables.size for group in groups], np.int64))
    table_starts = (
        start + np.arange(group.size) * (0 if group.is_shared else group.entries)
        for group, start in zip(groups, group_starts, strict=False)
    )
    arities = joined(np.full(group.size, group.arity) for group in groups)
    variable_of = joined(group.scopes for group in groups)
    limits.check_time(_WORK)
    slots = np.argsort(variable_of, kind="stable")
    limits.check_time(_WORK)
    graph = FactorGraph(
        cardinalities=cardinalities.astype(np.int64),
        first_slot=starts_of(arities),
        table_of=joined(table_starts),
        weight_of=joined((np.ones(group.size) if group.weights is None else group.weights for group in groups), float),
        variable_of=variable_of,
        factor_of=np.repeat(np.arange(len(arities)), arities),
        stride_of=joined(np.tile(_strides(group.shape), group.size) for group in groups),
        slots=slots,
        first_of_variable=starts_of(np.bincount(variable_of, minlength=len(cardinalities))),
    )
    limits.check_time(_WORK)
    return graph, joined((group.tables for group in groups), float)


def _strides(shape: tuple[int, ...]) -> Integers:
    """Of a table whose last axis changes fastest."""
    return np.cumprod((1, *shape[:0:-1]))[::-1]
