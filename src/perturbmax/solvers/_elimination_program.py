"""An elimination unrolled into flat arrays, so that the compiled kernel does no index arithmetic."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from perturbmax._core import LANES, Floats, Integers, aligned_zeros
from perturbmax.model._factors import Factor
from perturbmax.model._reduction import ReducedModel


class _Message(NamedTuple):
    scope: tuple[int, ...]
    start: int
    entries: int
    places: Any = None  # for a table of noise, where each entry stands; it is an input, and never released


class _Arena:
    """Hands out room for messages, reusing what is spent so that the working set stays in the cache."""

    def __init__(self) -> None:
        self.size = 0
        self._spent: dict[int, list[int]] = defaultdict(list)

    def take(self, entries: int) -> int:
        if self._spent[entries]:
            return self._spent[entries].pop()
        self.size += entries * LANES
        return self.size - entries * LANES

    def release(self, message: _Message) -> None:
        self._spent[message.entries].append(message.start)


class Program:
    """One bucket for each free variable. A cell is an entry of its message with one state of its variable.

    Each cell has a score, the sum of the bucket's own factors, and one source for each child message.
    """

    def __init__(self, model: ReducedModel, order: list[int], noisy: list[tuple[tuple[int, ...], Integers]]) -> None:
        self._model = model
        self._cardinalities = model.cardinalities.tolist()
        self._position = {variable: step for step, variable in enumerate(order)}
        self._arena = _Arena()
        self._columns: tuple[list[Any], ...] = ([], [], [])  # scores, sources and parents, bucket by bucket
        self._lengths = [0, 0, 0]
        self._choices = 0
        self._factors: dict[int, list[Factor]] = defaultdict(list)
        for factor in model.factors():
            self._factors[min(factor[0], key=self._position.__getitem__)].append(factor)
        self._waiting: dict[int, list[_Message]] = defaultdict(list)
        entries = max((int(shape.prod()) for _, shape in noisy), default=0)
        for scope, shape in noisy:  # these take the start of the arena, laid out like the solver's offsets
            places = self._arena.take(entries) + LANES * np.arange(shape.prod()).reshape(shape)
            free, places = model.restrict(scope, places)
            if free:
                self._waiting[min(free, key=self._position.__getitem__)].append(_Message(free, 0, 0, places))
        buckets = np.array([self._add_bucket(variable) for variable in order], np.int64)
        scores, sources, parents = map(np.concatenate, self._columns)
        labels = model.labels[order].astype(np.int64)
        self.arrays = (buckets, scores, sources, parents, labels)
        del self._columns

    def _add_bucket(self, variable: int) -> tuple[int, ...]:
        factors, children = self._factors.pop(variable, []), self._waiting.pop(variable, [])
        scopes = [scope for scope, _ in factors] + [child.scope for child in children]
        others = {other for scope in scopes for other in scope} - {variable}
        scope = tuple(sorted(others, key=self._position.__getitem__))
        axes = (*scope, variable)
        shape = [self._cardinalities[axis] for axis in axes]
        entries = math.prod(shape[:-1])

        scores = np.broadcast_to(self._model.unary[variable, : shape[-1]], shape).copy()
        for factor in factors:
            scores += _aligned(*factor, axes)
        # A binary bucket is levelled: its scores of state 0 move on to the next bucket, which saves an addition.
        levelled = shape[-1] == 2 and scores[..., 0].min() > -np.inf
        if levelled:
            if scope:
                self._factors[scope[0]].append((scope, scores[..., 0]))
            scores = scores - scores[..., :1]
        sources = np.empty((*shape, len(children)), np.int32)
        for number, child in enumerate(children):
            places = child.places
            if places is None:
                places = child.start + LANES * np.arange(child.entries)
                places = places.reshape([self._cardinalities[axis] for axis in child.scope])
            sources[..., number] = _aligned(child.scope, places, axes)
        links = [(self._position[other], math.prod(shape[axis + 1 : -1])) for axis, other in enumerate(scope)]

        message = _Message(scope, self._arena.take(entries), entries)
        for spent in children if scope else [*children, message]:
            self._arena.release(spent)
        if scope:
            self._waiting[scope[0]].append(message)
        at_scores, at_sources, at_parents = self._append(scores, sources, LANES * np.array(links, np.uint32))
        at_choices = self._choices
        self._choices += entries * LANES
        sizes = (variable, shape[-1], levelled, entries, len(children))
        return (*sizes, message.start, at_scores, at_sources, at_choices, at_parents, len(scope))

    def _append(self, *parts: Any) -> list[int]:
        starts = list(self._lengths)
        for column, part in enumerate(parts):
            self._columns[column].append(part.ravel())
            self._lengths[column] += part.size
        return starts

    def scratch(self) -> tuple[Any, ...]:
        """One thread's working arrays: offsets, messages, choices and states."""
        labels = self.arrays[-1]
        return (
            aligned_zeros(labels.size * LANES, np.float64),
            aligned_zeros(self._arena.size, np.float64),
            aligned_zeros(self._choices, np.uint8),
            aligned_zeros(len(labels) * LANES, np.uint32),
        )


def _aligned(scope: tuple[int, ...], table: Floats | Integers, axes: tuple[int, ...]) -> Any:
    """A view of the table that broadcasts against an array with the variables `axes`."""
    table = table.transpose([scope.index(axis) for axis in axes if axis in scope])
    return table[tuple(slice(None) if axis in scope else None for axis in axes)]
