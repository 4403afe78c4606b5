"""The one operation of elimination, in four arithmetics: multiply two tables and reduce some variables."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from perturbmax._core import Floats

Values: TypeAlias = NDArray[Any]  # doubles, or the records of `PreciseSum`
Shapes: TypeAlias = tuple[tuple[int, ...], ...]

SAFE_LOG_RANGE = 690.0  # the exponential of anything within this is a normal double
LARGEST_PLAIN_SCORE = 1e4  # beside larger ones, a log of a count starts to be lost in rounding
_ROOM_FOR_SUMS = 50.0
_TERMS_AT_ONCE = 2**16


@dataclass(slots=True)
class Table:
    """Values with one axis for each variable of `scope`. The last three fields serve `ScaledSum`."""

    scope: tuple[int, ...]
    values: Values
    shift: float = 0.0  # the table stands for values * exp(shift)
    low: float = 0.0  # no positive value is below exp(low)
    high: float = 0.0  # no value is above exp(high)


class OutOfRangeError(ArithmeticError):
    """A product might leave the range of floats, so the work must be redone on logs."""


class Algebra(ABC):
    """How scores are stored, multiplied and reduced.

    Attributes:
        entry_bytes: of one value.
        most_terms: the products that one call of `contract` gets through in a fraction of a second.
    """

    entry_bytes: ClassVar[int] = 8
    most_terms: ClassVar[int] = 2**25

    @abstractmethod
    def lift(self, scopes: Sequence[Sequence[int]], scores: Floats) -> Iterator[Table]:
        """Tables for a stack of log scores, none of them above zero."""

    @abstractmethod
    def contract(self, first: Table, second: Table, reduced: Collection[int]) -> Table:
        """The product, reduced over variables that both tables hold. The first is the larger."""

    @abstractmethod
    def merge(self, first: Values, second: Values) -> Values:
        """Reduce over the choice between two parts of one contraction."""

    def make_room(self, first: Table, second: Table) -> None:  # noqa: B027
        """Called before any part of two tables is contracted."""

    def logs(self, table: Table, values: Values) -> Floats:
        """The log scores that some of the table's values stand for."""
        return values

    def joint_logs(self, first: tuple[Table, Values], second: tuple[Table, Values], axis: int | None) -> Floats:
        """The log scores of the product of two tables' values, up to a constant along `axis`."""
        return self.logs(*first) + self.logs(*second)


def _split(first: Table, second: Table, reduced: Collection[int]) -> tuple[list[int], ...]:
    """The variables that are (shared and kept, reduced, only in the first, only in the second)."""
    shared, summed, only_first = [], [], []
    for variable in first.scope:
        if variable not in second.scope:
            only_first.append(variable)
        elif variable in reduced:
            summed.append(variable)
        else:
            shared.append(variable)
    only_second = [variable for variable in second.scope if variable not in first.scope]
    return shared, summed, only_first, only_second


def _merge_axes(table: Table, outer: list[int], middle: list[int], inner: list[int]) -> tuple[Values, Shapes]:
    """The values with one axis for each list of variables, and the shape that each of those axes replaced."""
    values = table.values.transpose(tuple(map(table.scope.index, outer + middle + inner)))
    shape, start, stop = values.shape, len(outer), len(outer) + len(middle)
    shapes = shape[:start], shape[start:stop], shape[stop:]
    return values.reshape(math.prod(shapes[0]), math.prod(shapes[1]), -1), shapes


class ScaledSum(Algebra):
    """Sums of products as matrix products, with each table's log scale kept beside it.

    It tracks the range of every table and refuses any product that could underflow or overflow, so its
    answers are those of `LogSum` to rounding, at a fraction of the cost. It takes no score below
    -SAFE_LOG_RANGE but -inf.
    """

    most_terms = 2**29

    def lift(self, scopes: Sequence[Sequence[int]], scores: Floats) -> Iterator[Table]:
        lows = np.where(scores > -np.inf, scores, 0.0).reshape(len(scores), -1).min(axis=1)
        weights = np.exp(scores)
        for row, (scope, low) in enumerate(zip(scopes, lows.tolist(), strict=True)):
            yield Table(tuple(scope), weights[row, ...], 0.0, low)

    def make_room(self, first: Table, second: Table) -> None:
        if _may_leave_range(first, second):
            _recentre(first)
            _recentre(second)
            if _may_leave_range(first, second):
                raise OutOfRangeError

    def contract(self, first: Table, second: Table, reduced: Collection[int]) -> Table:
        shift, low, high = first.shift + second.shift, first.low + second.low, first.high + second.high
        if not reduced and len(second.scope) == 1 and second.scope[0] in first.scope:
            # Each variable's own scores join like this, with no need to rearrange anything.
            later_axes = first.scope[::-1].index(second.scope[0])
            return Table(first.scope, first.values * second.values.reshape(-1, *[1] * later_axes), shift, low, high)
        shared, summed, rows, columns = _split(first, second, reduced)
        left, (shared_shape, row_shape, _) = _merge_axes(first, shared, rows, summed)
        right, (_, _, column_shape) = _merge_axes(second, shared, summed, columns)
        terms = left.shape[2]
        values = left * right if terms == 1 else left @ right
        shape = shared_shape + row_shape + column_shape
        return Table((*shared, *rows, *columns), values.reshape(shape), shift, low, high + math.log(terms))

    def merge(self, first: Values, second: Values) -> Values:
        return first + second

    def logs(self, table: Table, values: Values) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(values) + table.shift


def _may_leave_range(first: Table, second: Table) -> bool:
    return first.low + second.low < -SAFE_LOG_RANGE or first.high + second.high > SAFE_LOG_RANGE - _ROOM_FOR_SUMS


def _recentre(table: Table) -> None:
    """Replace the table's tracked range by its true one, centred on 1."""
    largest, smallest = table.values.max(), table.values.min()
    if largest == 0:
        table.low = table.high = 0.0
        return
    if smallest == 0:
        smallest = table.values.min(where=table.values > 0, initial=largest)
    low, high = math.log(smallest), math.log(largest)
    middle = (low + high) / 2
    table.values = np.asarray(table.values * math.exp(-middle))
    table.shift += middle
    table.low = low - middle
    table.high = high - middle


class LogMax(Algebra):
    """Maxima of sums of log scores."""

    def lift(self, scopes: Sequence[Sequence[int]], scores: Floats) -> Iterator[Table]:
        return (Table(tuple(scope), scores[row, ...]) for row, scope in enumerate(scopes))

    def contract(self, first: Table, second: Table, reduced: Collection[int]) -> Table:
        shared, summed, rows, columns = _split(first, second, reduced)
        left, (_, shared_shape, row_shape) = _merge_axes(first, summed, shared, rows)
        right, (_, _, column_shape) = _merge_axes(second, summed, shared, columns)
        variables = (shared, columns, rows)
        shapes = (shared_shape, column_shape, row_shape)
        # NumPy is fast only when its innermost loop is long.
        parts = sorted(range(3), key=lambda part: math.prod(shapes[part]))
        axes = (0, *(part + 1 for part in parts))
        values = self._reduce(left[:, :, None, :].transpose(axes), right[:, :, :, None].transpose(axes))
        scope = tuple(variable for part in parts for variable in variables[part])
        return Table(scope, values.reshape([size for part in parts for size in shapes[part]]))

    def merge(self, first: Values, second: Values) -> Values:
        both = np.stack([first, second]).reshape(2, 1, 1, -1)
        return self._reduce(both, np.zeros((2, 1, 1, 1), both.dtype)).reshape(first.shape)

    def _reduce(self, left: Values, right: Values) -> Values:
        """Reduce the first axis of the product, in blocks that stay in the cache."""
        terms, *shape = map(max, left.shape, right.shape)
        result = np.empty(shape, left.dtype)
        if terms * result.size <= _TERMS_AT_ONCE:
            self._reduce_block(left, right, result)
            return result
        left, right = np.broadcast_arrays(left, right)
        room = max(1, _TERMS_AT_ONCE // terms)
        steps = [max(1, room // math.prod(shape[axis + 1 :])) for axis in range(3)]
        blocks_along = [math.ceil(size / step) for size, step in zip(shape, steps, strict=True)]
        for corner in np.ndindex(*blocks_along):
            block = [slice(at * step, (at + 1) * step) for at, step in zip(corner, steps, strict=True)]
            self._reduce_block(left[:, *block], right[:, *block], result[*block])
        return result

    def _reduce_block(self, left: Values, right: Values, out: Values) -> None:
        if len(left) > 2:
            np.add(left, right, order="C").max(axis=0, out=out)
            return
        np.add(left[0], right[0], out=out)
        if len(left) == 2:  # the commonest case, which this does in fewer passes
            np.maximum(out, np.add(left[1], right[1], order="C"), out=out)


def _finite_top(terms: Floats, axis: int | None = 0) -> Floats:
    """The maximum, or 0 in place of -inf, so that it can be subtracted."""
    top = terms.max(axis=axis, keepdims=True)
    return np.where(top > -np.inf, top, 0.0)


class LogSum(LogMax):
    """Sums of products, on log scores throughout."""

    most_terms = 2**23

    def _reduce_block(self, left: Values, right: Values, out: Values) -> None:
        if len(left) == 1:
            np.add(left[0], right[0], out=out)
            return
        terms = np.add(left, right, order="C")
        top = _finite_top(terms)
        terms -= top
        with np.errstate(divide="ignore"):
            out[...] = np.log(np.exp(terms, out=terms).sum(axis=0)) + top[0]


class PreciseSum(LogMax):
    """Sums of products that stay right for scores of any size, with their entropies.

    In one double, 1e20 + ln 2 is 1e20, so tied optima would go uncounted. Here a log score is the sum of a
    `coarse` part, from the huge entries, and a `fine` one. `entropy` is that of the variables summed out so
    far, given the others. The chain rule adds it up, where ln Z less the mean score would cancel.
    """

    RECORD = np.dtype([("coarse", float), ("fine", float), ("entropy", float)])
    entry_bytes = RECORD.itemsize
    most_terms = 2**21

    def lift(self, scopes: Sequence[Sequence[int]], scores: Floats) -> Iterator[Table]:
        values: Values = np.zeros(scores.shape, self.RECORD)
        is_huge = scores < -LARGEST_PLAIN_SCORE
        np.copyto(values["coarse"], scores, where=is_huge)
        np.copyto(values["fine"], scores, where=~is_huge)
        return super().lift(scopes, values)

    def _reduce_block(self, left: Values, right: Values, out: Values) -> None:
        coarse, fine, entropies = (left[part] + right[part] for part in ("coarse", "fine", "entropy"))
        out["coarse"] = coarse.max(axis=0)
        logs = (coarse - _finite_top(coarse)) + fine
        top = _finite_top(logs)
        logs -= top
        weights = np.exp(logs)
        total = np.maximum(weights.sum(axis=0), 1.0)  # it is less only where every term is forbidden
        surprise = np.where(weights > 0, entropies - logs, 0.0)
        out["fine"] = top[0] + np.log(total)
        out["entropy"] = np.log(total) + (weights * surprise).sum(axis=0) / total

    def logs(self, table: Table, values: Values) -> Floats:
        return values["coarse"] + values["fine"]

    def joint_logs(self, first: tuple[Table, Values], second: tuple[Table, Values], axis: int | None) -> Floats:
        (_, left), (_, right) = first, second
        coarse = left["coarse"] + right["coarse"]
        return (coarse - _finite_top(coarse, axis)) + (left["fine"] + right["fine"])
