"""The one operation of elimination, in three arithmetics: multiply two tables and reduce some variables."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from perturbmax._core import Floats

_SAFE_LOG_RANGE = 690.0
_TERMS_AT_ONCE = 2**16


@dataclass(slots=True)
class Table:
    """Values with one axis for each variable of `scope`. The last three fields serve `ScaledSum`."""

    scope: tuple[int, ...]
    values: Floats
    shift: float = 0.0  # the table stands for values * exp(shift)
    low: float = 0.0  # no positive value is below exp(low)
    high: float = 0.0  # no value is above exp(high)


class Algebra(Protocol):
    def lift(self, scopes: list[list[int]], scores: Floats) -> Iterator[Table]:
        """Tables for a stack of log scores, none of them above zero."""

    def contract(self, first: Table, second: Table, reduced: Collection[int]) -> Table:
        """The product, reduced over variables that both tables hold."""

    def logs(self, table: Table, values: Floats) -> Floats:
        """The log scores that some of the table's values stand for."""


class OutOfRangeError(ArithmeticError):
    """A product might leave the range of floats, so the work must be redone on logs."""


def _split(first: Table, second: Table, reduced: Collection[int]) -> tuple[list[int], ...]:
    """The variables that are (shared and kept, reduced, only in the first, only in the second)."""
    shared: list[int] = []
    summed: list[int] = []
    own: list[int] = []
    for variable in first.scope:
        (own if variable not in second.scope else summed if variable in reduced else shared).append(variable)
    return shared, summed, own, [variable for variable in second.scope if variable not in first.scope]


def _merge_axes(table: Table, *parts: list[int]) -> tuple[Floats, list[tuple[int, ...]]]:
    """The values with one axis for each part, and the shape that each of those axes replaced."""
    values = table.values.transpose([table.scope.index(variable) for part in parts for variable in part])
    shapes, start = [], 0
    for part in parts:
        shapes.append(values.shape[start : start + len(part)])
        start += len(part)
    return values.reshape([math.prod(shape) for shape in shapes]), shapes


class ScaledSum:
    """Sums of products as matrix products, with each table's log scale kept beside it.

    It tracks the range of every table and refuses any product that could underflow or overflow, so its
    answers are those of `LogSum` to rounding, at a fraction of the cost.
    """

    def lift(self, scopes: list[list[int]], scores: Floats) -> Iterator[Table]:
        lows = np.where(scores > -np.inf, scores, 0.0).reshape(len(scores), -1).min(axis=1)
        if lows.min() < -_SAFE_LOG_RANGE:
            raise OutOfRangeError
        for scope, values, low in zip(scopes, np.exp(scores), lows.tolist(), strict=True):
            yield Table(tuple(scope), values, 0.0, low)

    def contract(self, first: Table, second: Table, reduced: Collection[int]) -> Table:
        if first.values.size < second.values.size:
            first, second = second, first
        if first.low + second.low < -_SAFE_LOG_RANGE or first.high + second.high > _SAFE_LOG_RANGE - 50:
            self._recentre(first)
            self._recentre(second)
            if first.low + second.low < -_SAFE_LOG_RANGE or first.high + second.high > _SAFE_LOG_RANGE - 50:
                raise OutOfRangeError
        shared, summed, rows, columns = _split(first, second, reduced)
        left, (shared_shape, row_shape, _) = _merge_axes(first, shared, rows, summed)
        right, (_, _, column_shape) = _merge_axes(second, shared, summed, columns)
        terms = left.shape[2]
        values = left * right if terms == 1 else left @ right
        return Table(
            (*shared, *rows, *columns),
            values.reshape(shared_shape + row_shape + column_shape),
            first.shift + second.shift,
            first.low + second.low,
            first.high + second.high + math.log(terms),
        )

    def _recentre(self, table: Table) -> None:
        """Replace the table's tracked range by its true one, centred on 1."""
        largest, smallest = table.values.max(), table.values.min()
        if largest == 0:
            table.low = table.high = 0.0
            return
        if smallest == 0:
            smallest = table.values.min(where=table.values > 0, initial=largest)
        low, high = math.log(smallest), math.log(largest)
        middle = (low + high) / 2
        table.values = table.values * math.exp(-middle)
        table.shift, table.low, table.high = table.shift + middle, low - middle, high - middle

    def logs(self, table: Table, values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(values) + table.shift


class LogMax:
    """Maxima of sums of log scores."""

    def lift(self, scopes: list[list[int]], scores: Floats) -> Iterator[Table]:
        return map(Table, map(tuple, scopes), scores)

    def contract(self, first: Table, second: Table, reduced: Collection[int]) -> Table:
        if first.values.size < second.values.size:
            first, second = second, first
        shared, summed, rows, columns = _split(first, second, reduced)
        left, (_, shared_shape, row_shape) = _merge_axes(first, summed, shared, rows)
        right, (_, _, column_shape) = _merge_axes(second, summed, shared, columns)
        parts = [(shared, shared_shape), (columns, column_shape), (rows, row_shape)]
        # NumPy is fast only when its innermost loop is long.
        axes = sorted(range(3), key=lambda axis: math.prod(parts[axis][1]))
        order = (0, *(axis + 1 for axis in axes))
        values = self._reduce(left[:, :, None, :].transpose(order), right[:, :, :, None].transpose(order))
        scope = tuple(variable for axis in axes for variable in parts[axis][0])
        return Table(scope, values.reshape([size for axis in axes for size in parts[axis][1]]))

    def _reduce(self, left: Floats, right: Floats) -> Floats:
        """Reduce the first axis of left + right, in blocks that stay in the cache."""
        terms, *shape = np.broadcast_shapes(left.shape, right.shape)
        if terms * math.prod(shape) <= _TERMS_AT_ONCE:
            return self._reduce_terms(np.add(left, right, order="C"))
        result = np.empty(shape)
        left, right = np.broadcast_arrays(left, right)
        room = max(1, _TERMS_AT_ONCE // terms)
        steps = [max(1, room // math.prod(shape[axis + 1 :])) for axis in range(3)]
        for corner in np.ndindex(*(-(-size // step) for size, step in zip(shape, steps, strict=True))):
            block = [slice(at * step, (at + 1) * step) for at, step in zip(corner, steps, strict=True)]
            result[*block] = self._reduce_terms(np.add(left[:, *block], right[:, *block], order="C"))
        return result

    def _reduce_terms(self, terms: Floats) -> Floats:
        return terms[0] if len(terms) == 1 else terms.max(axis=0)

    def logs(self, table: Table, values: Floats) -> Floats:
        return values


class LogSum(LogMax):
    """Sums of products, on log scores throughout: right for any range."""

    def _reduce_terms(self, terms: Floats) -> Floats:
        if len(terms) == 1:
            return terms[0]
        top = np.maximum(terms.max(axis=0), np.finfo(float).min)
        terms -= top
        with np.errstate(divide="ignore"):
            return np.log(np.exp(terms, out=terms).sum(axis=0)) + top
