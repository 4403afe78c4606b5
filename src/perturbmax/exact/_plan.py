"""An elimination as a tree of two-table products, with its memory worked out beforehand."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from perturbmax._core import TooLargeError, gigabytes
from perturbmax.exact._orders import Order, find_order
from perturbmax.model._grid import GridModel
from perturbmax.model._model import Model
from perturbmax.model._reduction import ReducedModel

BYTES_PER_ENTRY = 8
_BYTES_PER_VARIABLE = 2000  # the Python objects of the plan itself
_KEEP_ALL_ENTRIES = 2**24
_HOPELESS_FACTOR = 2**14  # orders this far past the limit are not worth finishing


class Step(NamedTuple):
    """Multiply two tables and reduce the variables `reduced`. Tables are numbered: leaves, then steps."""

    first: int
    second: int
    reduced: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    """The leaves are one unary table for each free variable, in order, then the model's factors."""

    steps: list[Step]
    entries: list[int]  # of every table
    isolated: list[int]  # free variables that no factor names

    @property
    def leaves(self) -> int:
        return len(self.entries) - len(self.steps)

    def peak_entries(self) -> int:
        """A step holds every unused message, its result, and at worst a rearranged copy of its inputs."""
        entries, leaves = self.entries, self.leaves
        live = peak = 0
        for result, (first, second, _) in enumerate(self.steps, leaves):
            live += entries[result]
            peak = max(peak, live + entries[first] + entries[second])
            live -= entries[first] * (first >= leaves) + entries[second] * (second >= leaves)
        return peak

    def segments(self) -> list[range]:
        """Runs of steps that a backward pass recomputes from a checkpoint, instead of keeping all."""
        results = self.entries[self.leaves :]
        budget = max(_KEEP_ALL_ENTRIES, math.isqrt(sum(results) * max(results, default=0)))
        starts, held = [0], 0
        for step, entries in enumerate(results):
            if held + entries > budget:
                starts.append(step)
                held = 0
            held += entries
        return list(itertools.starmap(range, itertools.pairwise([*starts, len(results)])))

    def backward_entries(self, *, with_gradients: bool) -> int:
        """The peak of a backward pass: checkpoints still due, one segment's tables, and the working copies."""
        entries, leaves = self.entries, self.leaves
        checkpoints = peak = 0
        for segment in self.segments():
            steps = self.steps[segment.start : segment.stop]
            made = set(range(leaves + segment.start, leaves + segment.stop))
            copies = max((entries[first] + entries[second] for first, second, _ in steps), default=0)
            peak = max(peak, checkpoints + sum(entries[table] for table in made) + copies)
            made.difference_update(table for step in steps for table in step[:2])
            checkpoints += sum(entries[table] for table in made)
        return peak + (self.peak_entries() if with_gradients else 0)


def check_plannable(model: Model, memory_limit: float, useful_entries: float) -> None:
    """Refuse a model that is plainly too large, before any work that grows with it."""
    side = math.ceil(math.log(max(min(memory_limit, useful_entries), 2), max(model.max_cardinality, 2)))
    if isinstance(model, GridModel) and _has_coupled_square(model, side):
        raise _too_large(f"more than {gigabytes(memory_limit)}", f"width {side} or more", memory_limit)
    if model.num_variables * _BYTES_PER_VARIABLE > memory_limit:
        needed = gigabytes(model.num_variables * _BYTES_PER_VARIABLE)
        raise _too_large(needed, f"{model.num_variables} variables", memory_limit)


def _has_coupled_square(grid: GridModel, side: int) -> bool:
    """A square of free, coupled pixels has treewidth `side`, whatever the order."""
    rows, columns = grid.shape
    if grid.max_cardinality < 2 or min(rows, columns) < side:
        return False
    weights = grid.weights
    for top in range(0, rows - side + 1, side):
        band = slice(top, top + side)
        usable = grid.unary[band].min(axis=(0, 2)) > -np.inf
        for direction, edge_rows in (("horizontal", band), ("vertical", slice(top, top + side - 1))):
            edges = weights[direction][edge_rows]
            usable[: edges.shape[1]] &= ((edges != 0) & (edges > -np.inf)).all(axis=0)
        if np.lib.stride_tricks.sliding_window_view(usable, side).all(axis=1).any():
            return True
    return False


def choose_order(model: ReducedModel, memory_limit: float, uses: float, useful_entries: float) -> Order:
    limit = int(memory_limit / BYTES_PER_ENTRY)
    ceiling = int(max(1, min(limit * _HOPELESS_FACTOR, useful_entries)))
    order = find_order(model.cardinalities.tolist(), model.scopes(), fits=limit // 8, ceiling=ceiling, uses=uses)
    if order is None:
        raise _too_large(f"more than {gigabytes(ceiling * BYTES_PER_ENTRY)}", "in every order tried", memory_limit)
    check_memory(order.largest, order, memory_limit)
    return order


def check_memory(entries: int, order: Order, memory_limit: float) -> None:
    if entries * BYTES_PER_ENTRY > memory_limit:
        reason = f"the best order found has width {order.width}"
        raise _too_large(f"at least {gigabytes(entries * BYTES_PER_ENTRY)}", reason, memory_limit)


def _too_large(needed: str, reason: str, memory_limit: float) -> TooLargeError:
    return TooLargeError(
        f"too large for exact elimination: it needs {needed} of memory ({reason}), "
        f"and the limit is {gigabytes(memory_limit)}"
    )


def make_plan(model: ReducedModel, order: Sequence[int]) -> Plan:
    free = np.flatnonzero(model.cardinalities > 1).tolist()
    builder = _Builder(model.cardinalities.tolist(), [*([variable] for variable in free), *model.scopes()])
    position = {variable: step for step, variable in enumerate(order)}.__getitem__
    buckets: dict[int, list[int]] = {variable: [] for variable in order}
    for table, scope in enumerate(builder.scopes):
        buckets[min(scope, key=position)].append(table)
    isolated = []
    for variable in order:
        tables = buckets.pop(variable)
        if len(tables) == 1:
            isolated.append(variable)
            continue
        message = builder.eliminate(variable, tables)
        if builder.scopes[message]:
            buckets[min(builder.scopes[message], key=position)].append(message)
    return Plan(builder.steps, builder.entries, isolated)


class _Builder:
    def __init__(self, cardinalities: list[int], leaves: list[list[int]]) -> None:
        self._states = cardinalities.__getitem__
        self.scopes = list(map(frozenset, leaves))
        self.entries = list(map(self._size, self.scopes))
        self.steps: list[Step] = []

    def _size(self, scope: frozenset[int]) -> int:
        return math.prod(map(self._states, scope))

    def eliminate(self, variable: int, tables: list[int]) -> int:
        """Gather the tables into two products, as small as possible, so their joint table is never formed."""
        largest, following, *others = sorted(tables, key=self.entries.__getitem__, reverse=True)
        sides = [[largest], [following]]
        scopes = [self.scopes[largest], self.scopes[following]]
        for table in others:
            grown = [scope | self.scopes[table] for scope in scopes]
            side = int(self._size(grown[1]) <= self._size(grown[0]))
            sides[side].append(table)
            scopes[side] = grown[side]
        return self._add(self._product(sides[0]), self._product(sides[1]), (variable,))

    def _product(self, tables: list[int]) -> int:
        product = tables.pop()
        while tables:
            product = self._add(tables.pop(), product, ())
        return product

    def _add(self, first: int, second: int, reduced: tuple[int, ...]) -> int:
        scope = (self.scopes[first] | self.scopes[second]).difference(reduced)
        self.steps.append(Step(first, second, reduced))
        self.scopes.append(scope)
        self.entries.append(self._size(scope))
        return len(self.scopes) - 1
