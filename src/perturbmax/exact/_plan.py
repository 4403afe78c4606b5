"""An elimination as a tree of two-table products, with its memory worked out beforehand."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from perturbmax._core import Limits
from perturbmax.exact._contraction import WORK
from perturbmax.model import ReducedModel

_KEEP_ALL_ENTRIES = 2**24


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

    @cached_property
    def peak_entries(self) -> int:
        """A step holds every unused message, its result, and at worst a rearranged copy of its inputs."""
        entries, leaves = self.entries, self.leaves
        live = peak = 0
        for result, (first, second, _) in enumerate(self.steps, leaves):
            live += entries[result]
            peak = max(peak, live + entries[first] + entries[second])
            if first >= leaves:
                live -= entries[first]
            if second >= leaves:
                live -= entries[second]
        return peak

    def segments(self, affordable_entries: float) -> list[range]:
        """Runs of steps that a backward pass recomputes from a checkpoint, instead of keeping all."""
        results = self.entries[self.leaves :]
        balanced = math.isqrt(sum(results) * max(results, default=0))  # the checkpoints then weigh as much
        budget = max(min(_KEEP_ALL_ENTRIES, affordable_entries), balanced)
        starts, held = [0], 0
        for step, entries in enumerate(results):
            if held + entries > budget:
                starts.append(step)
                held = 0
            held += entries
        return [range(start, stop) for start, stop in itertools.pairwise([*starts, len(results)])]

    def backward_entries(self, segments: list[range]) -> int:
        """The peak of a backward pass: checkpoints still due, one segment's tables, and the working copies."""
        entries, leaves = self.entries, self.leaves
        checkpoints = peak = 0
        for segment in segments:
            steps = self.steps[segment.start : segment.stop]
            first_made = leaves + segment.start
            made = sum(entries[first_made : leaves + segment.stop])
            copies = max((entries[first] + entries[second] for first, second, _ in steps), default=0)
            peak = max(peak, checkpoints + made + copies)
            used_up = sum(entries[table] for step in steps for table in step[:2] if table >= first_made)
            checkpoints += made - used_up
        return peak


def make_plan(model: ReducedModel, order: Sequence[int], limits: Limits) -> Plan:
    """Bucket elimination in that order, with each bucket gathered two tables at a time."""
    builder = _Builder(model.cardinalities.tolist())
    position = {variable: step for step, variable in enumerate(order)}.__getitem__
    buckets: dict[int, list[int]] = {variable: [] for variable in order}
    unary_scopes = ([variable] for variable in np.flatnonzero(model.cardinalities > 1).tolist())
    for scope in limits.each(itertools.chain(unary_scopes, model.scopes()), WORK):
        buckets[min(scope, key=position)].append(builder.add_table(scope))
    isolated = []
    for variable in limits.each(order, WORK):
        tables = buckets.pop(variable)
        if len(tables) == 1:
            isolated.append(variable)
            continue
        message = builder.eliminate(variable, tables)
        if scope := builder.scopes[message]:
            buckets[min(scope, key=position)].append(message)
    return Plan(builder.steps, builder.entries, isolated)


class _Builder:
    def __init__(self, cardinalities: list[int]) -> None:
        self._states = cardinalities.__getitem__
        self.scopes: dict[int, list[int]] = {}  # of the tables that no step has used yet
        self.entries: list[int] = []
        self.steps: list[Step] = []

    def _size(self, scope: Iterable[int]) -> int:
        return math.prod(map(self._states, scope))

    def add_table(self, scope: list[int]) -> int:
        """Returns its number."""
        number = len(self.entries)
        self.scopes[number] = scope
        self.entries.append(self._size(scope))
        return number

    def eliminate(self, variable: int, tables: list[int]) -> int:
        """Gather the tables into two products, as small as possible, so their joint table is never formed."""
        largest, following, *others = sorted(tables, key=self.entries.__getitem__, reverse=True)
        sides = [[largest], [following]]
        scopes = [set(self.scopes[largest]), set(self.scopes[following])]
        for table in others:
            grown = [scope.union(self.scopes[table]) for scope in scopes]
            side = 1 if self._size(grown[1]) <= self._size(grown[0]) else 0
            sides[side].append(table)
            scopes[side] = grown[side]
        return self._add_step(self._product(sides[0]), self._product(sides[1]), (variable,))

    def _product(self, tables: list[int]) -> int:
        product = tables.pop()
        while tables:
            product = self._add_step(tables.pop(), product, ())
        return product

    def _add_step(self, first: int, second: int, reduced: tuple[int, ...]) -> int:
        self.steps.append(Step(first, second, reduced))
        scope = {*self.scopes.pop(first), *self.scopes.pop(second)}.difference(reduced)
        return self.add_table(list(scope))
