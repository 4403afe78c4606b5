"""A model's own tables, as one pass of an elimination reads them."""

import bisect
import itertools
from dataclasses import replace

import numpy as np

from perturbmax._core import Floats, Limits, split_by_row
from perturbmax.exact._algebra import Algebra, Table
from perturbmax.exact._contraction import WORK
from perturbmax.model import FactorGroup, ReducedModel

# Small tables are converted together, beforehand, which saves Python time. Others are converted as they are
# needed, so that a shared one is never expanded and a large model is never copied.
_MOST_SMALL_ENTRIES = 32


def _lowered(scores: Floats) -> Floats:
    """A stack of tables, each less its maximum."""
    return scores - scores.max(axis=tuple(range(1, scores.ndim)), keepdims=True)


def leaf_entries(model: ReducedModel) -> int:
    """The most table entries that `Leaves` holds at once."""
    unary = int(model.cardinalities[model.cardinalities <= _MOST_SMALL_ENTRIES].sum())
    small = sum(group.size * group.entries for group in model.groups if group.entries <= _MOST_SMALL_ENTRIES)
    remembered = sum(2 * group.entries for group in model.groups if group.is_shared)
    largest = max((group.entries for group in model.groups), default=0)
    return unary + small + remembered + 3 * largest


def depth(model: ReducedModel, limits: Limits) -> float:
    """The furthest that a finite entry lies below the largest of its table."""
    deepest = 0.0
    for tables, weights in [(model.unary, None), *((group.tables, group.weights) for group in model.groups)]:
        largest_weight = 1.0 if weights is None else float(np.abs(weights).max())
        for rows in limits.pieces(len(tables), 3 * tables[:1].nbytes, WORK):
            lowered = _lowered(tables[rows])
            deepest = max(deepest, -largest_weight * float(np.where(lowered > -np.inf, lowered, 0.0).min()))
    return deepest


class Leaves:
    """The tables in a plan's numbering, each lowered to a maximum of zero.

    Attributes:
        free: the variables of the first leaves, which are unary.
        offset: what the lowering took off the model's score.
    """

    def __init__(self, model: ReducedModel, algebra: Algebra, limits: Limits) -> None:
        self._model = model
        self._algebra = algebra
        self.free = np.flatnonzero(model.cardinalities > 1)
        self.offset = model.constant + float(model.unary.max(axis=1).sum())
        self.offset += sum(float(group.highest().sum()) for group in model.groups)
        self._group_starts = list(itertools.accumulate((group.size for group in model.groups), initial=len(self.free)))
        self._last_shared: dict[int, tuple[float, Table]] = {}  # by group: a weight, and the table for it
        self._small: list[Table | None] = [None] * self._group_starts[-1]
        for (states,), numbers in split_by_row(model.cardinalities[self.free, None]):
            if states <= _MOST_SMALL_ENTRIES:
                variables = self.free[numbers]
                self._convert(FactorGroup(variables[:, None], model.unary[variables, :states], numbers), limits)
        for group, start in zip(model.groups, self._group_starts, strict=False):
            if group.entries <= _MOST_SMALL_ENTRIES:
                self._convert(group._replace(positions=np.arange(start, start + group.size)), limits)

    def _convert(self, group: FactorGroup, limits: Limits) -> None:
        """The group's positions are its leaves' numbers."""
        for rows in limits.pieces(group.size, 200 + 40 * group.entries, WORK):
            part = group.take(rows)
            tables = self._algebra.lift(part.scopes.tolist(), _lowered(part.expanded()))
            for number, table in zip(part.positions.tolist(), tables, strict=True):
                self._small[number] = table

    def __len__(self) -> int:
        return len(self._small)

    def __getitem__(self, number: int) -> Table:
        return self._small[number] or self._large(number)

    def _large(self, number: int) -> Table:
        if number < len(self.free):
            variable = int(self.free[number])
            scores = self._model.unary[[variable], : self._model.cardinalities[variable]]
            return next(self._algebra.lift([[variable]], _lowered(scores)))
        index = bisect.bisect_right(self._group_starts, number) - 1
        row = number - self._group_starts[index]
        factor = self._model.groups[index].take(slice(row, row + 1))
        weight = None if factor.weights is None else float(factor.weights[0])
        last_weight, table = self._last_shared.get(index, (None, None))
        if table is None or weight != last_weight:
            table = next(self._algebra.lift([[]], _lowered(factor.expanded())))
            if weight is not None:
                self._last_shared[index] = weight, table
        return replace(table, scope=tuple(factor.scopes[0].tolist()))
