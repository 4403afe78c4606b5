"""Arc consistency: striking out each label that some factor allows in no surviving state."""

from collections.abc import Sequence

import numpy as np

from perturbmax._core import Bools, InfeasibleError, Integers, Limits, joined, starts_of
from perturbmax.model._factors import FactorGroup

_WORK = "propagating the hard constraints"


def prune(possible: Bools, groups: Sequence[FactorGroup], limits: Limits) -> None:
    """Update `possible`, of shape (n, k), until no factor on two or more variables rules out more."""
    constraints = [(group, _constraining_rows(group)) for group in groups if group.forbids_anything()]
    if not constraints:
        return
    # Constraints are numbered through all groups, and each variable lists those that watch it.
    group_starts = starts_of(np.array([len(rows) for _, rows in constraints]))
    watched = joined(group.scopes[rows] for group, rows in constraints)
    arities = joined(np.full(len(rows), group.arity) for group, rows in constraints)
    watchers = np.repeat(np.arange(len(arities)), arities)[np.argsort(watched)]
    first_watcher = starts_of(np.bincount(watched, minlength=len(possible)))
    del watched, arities

    due = np.arange(group_starts[-1])
    while len(due):
        narrowed = []
        bounds = np.searchsorted(due, group_starts)
        for number in np.flatnonzero(np.diff(bounds)).tolist():
            group, rows = constraints[number]
            due_rows = rows[due[bounds[number] : bounds[number + 1]] - group_starts[number]]
            bytes_each = (2 if group.is_shared else 10) * group.entries + 30 * sum(group.shape)
            for piece in limits.pieces(len(due_rows), bytes_each, _WORK):
                narrowed += _enforce(possible, group.take(due_rows[piece]))
        variables = np.unique(joined(narrowed))
        if not possible[variables].any(axis=1).all():
            raise InfeasibleError
        due = np.unique(watchers[_ranges(first_watcher[variables], first_watcher[variables + 1])])
        if len(due):
            limits.check_time(_WORK)


def _constraining_rows(group: FactorGroup) -> Integers:
    if group.is_shared:
        return np.arange(group.size)
    return np.flatnonzero(group.tables.min(axis=tuple(range(1, group.tables.ndim))) == -np.inf)


def _ranges(starts: Integers, stops: Integers) -> Integers:
    """All of `range(start, stop)` for each pair, end to end."""
    lengths = stops - starts
    return np.repeat(stops - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def _enforce(possible: Bools, group: FactorGroup) -> list[Integers]:
    """Apply some constraints at once, and return the variables that lost a label."""
    masks = [possible[variables, :states] for variables, states in zip(group.scopes.T, group.shape, strict=True)]
    other_axes = [tuple(other + 1 for other in range(group.arity) if other != axis) for axis in range(group.arity)]
    alive = np.empty((group.size, *group.shape), bool)
    alive[:] = group.tables > -np.inf
    for mask, others in zip(masks, other_axes, strict=True):
        alive &= np.expand_dims(mask, others)
    narrowed = []
    for variables, mask, others in zip(group.scopes.T, masks, other_axes, strict=True):
        lost = mask & ~alive.any(axis=others)
        if lost.any():
            rows, states = np.nonzero(lost)
            possible[variables[rows], states] = False
            narrowed.append(variables[lost.any(axis=1)])
    return narrowed
