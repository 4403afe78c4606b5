"""An elimination unrolled into flat arrays, so that the compiled kernel does no index arithmetic.

There is one bucket for each free variable. A cell is an entry of its message with one state of its variable.
Each cell has a score, the sum of the bucket's own factors, and one source for each child message.
"""

import math
from collections import defaultdict
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from perturbmax._core import LANES, Bytes, Floats, Integers, Limits, aligned_zeros
from perturbmax.model import Factor, ReducedModel

_WORK = "unrolling the elimination"
_Element = TypeVar("_Element", bound=np.generic)


class Bucket(NamedTuple):
    """A row of `Program.buckets`. The fields after `children` say where its parts start in the flat arrays."""

    variable: int
    states: int
    is_levelled: int  # binary, with its scores of state 0 moved on to the next bucket, which saves an addition
    entries: int
    parent_count: int
    children: int
    message: int
    scores: int
    sources: int
    choices: int
    parents: int


class Scratch(NamedTuple):
    """One thread's working arrays, with the samples along the last, implicit axis."""

    offsets: Floats
    messages: Floats
    choices: Bytes
    states: Integers


class Program(NamedTuple):
    buckets: Integers
    scores: Floats
    sources: Integers  # places in `Scratch.messages`
    parents: Integers  # pairs: a parent's place in `Scratch.states`, and its stride in the bucket's choices
    labels: Integers  # of each bucket's states
    message_room: int
    choice_room: int

    def scratch(self) -> Scratch:
        return Scratch(
            aligned_zeros(self.labels.size * LANES, np.float64),
            aligned_zeros(self.message_room, np.float64),
            aligned_zeros(self.choice_room, np.uint8),
            aligned_zeros(len(self.labels) * LANES, np.uint32),
        )


def unroll(
    model: ReducedModel, order: list[int], tables: list[tuple[tuple[int, ...], tuple[int, ...]]], limits: Limits
) -> Program:
    """`tables` are the scopes and shapes of any whole tables that the offsets will change."""
    builder = _Builder(model, order, limits)
    builder.add_inputs(tables)
    buckets = np.array([builder.add_bucket(variable) for variable in order], np.int64)
    return Program(
        buckets.reshape(-1, len(Bucket._fields)),
        builder.scores.joined(),
        builder.sources.joined(),
        builder.parents.joined(),
        model.labels[order].astype(np.int64),
        builder.arena.size,
        builder.choice_room,
    )


class _Message(NamedTuple):
    scope: tuple[int, ...]
    start: int
    entries: int
    places: Integers | None = None  # for a table of offsets, where each entry stands; it is never released


class _Arena:
    """Hands out room for messages, reusing what is spent so that the working set stays in the cache."""

    def __init__(self) -> None:
        self.size = 0
        self._spent: dict[int, list[int]] = defaultdict(list)

    def take(self, entries: int) -> int:
        if self._spent[entries]:
            return self._spent[entries].pop()
        start = self.size
        self.size += entries * LANES
        return start

    def release(self, message: _Message) -> None:
        if message.places is None:
            self._spent[message.entries].append(message.start)


class _FlatArray:
    """Grows part by part."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._parts: list[NDArray[Any]] = [np.zeros(0, dtype)]
        self.size = 0

    def append(self, part: NDArray[Any]) -> int:
        """Returns where it starts."""
        self._parts.append(part.ravel())
        self.size += part.size
        return self.size - part.size

    def joined(self) -> NDArray[Any]:
        parts, self._parts = self._parts, []
        return np.concatenate(parts)


class _Builder:
    def __init__(self, model: ReducedModel, order: list[int], limits: Limits) -> None:
        self._model = model
        self._limits = limits
        self._cardinalities = model.cardinalities.tolist()
        self._position = {variable: step for step, variable in enumerate(order)}
        self.arena = _Arena()
        self.scores = _FlatArray(np.float64)
        self.sources = _FlatArray(np.int32)
        self.parents = _FlatArray(np.uint32)
        self.choice_room = 0
        self._waiting: dict[int, list[_Message]] = defaultdict(list)
        self._factors: dict[int, list[Factor]] = defaultdict(list)
        for scope, table in model.factors():
            limits.check_time(_WORK)
            self._factors[self._first_of(scope)].append((scope, table))

    def _first_of(self, scope: tuple[int, ...]) -> int:
        return min(scope, key=self._position.__getitem__)

    def add_inputs(self, tables: list[tuple[tuple[int, ...], tuple[int, ...]]]) -> None:
        """They take the start of the arena, laid out like the solver's offsets."""
        entries = max((math.prod(shape) for _, shape in tables), default=0)
        for scope, shape in tables:
            self._limits.check_time(_WORK)
            places = self.arena.take(entries) + LANES * np.arange(math.prod(shape)).reshape(shape)
            free, places = self._model.restrict(scope, places)
            if free:
                self._waiting[self._first_of(free)].append(_Message(free, 0, 0, places))

    def add_bucket(self, variable: int) -> Bucket:
        factors = self._factors.pop(variable, [])
        children = self._waiting.pop(variable, [])
        scopes = [scope for scope, _ in factors] + [child.scope for child in children]
        others = {other for scope in scopes for other in scope} - {variable}
        scope = tuple(sorted(others, key=self._position.__getitem__))
        axes = (*scope, variable)
        shape = [self._cardinalities[axis] for axis in axes]
        entries = math.prod(shape[:-1])
        self._limits.check_time(_WORK)
        self._limits.check_memory(8 * (self.sources.size + math.prod(shape) * len(children)), _WORK)

        scores = np.broadcast_to(self._model.unary[variable, : shape[-1]], shape).copy()
        for factor_scope, table in factors:
            scores += _aligned(factor_scope, table, axes)
        is_levelled = shape[-1] == 2 and scores[..., 0].min() > -np.inf
        if is_levelled:
            if scope:
                self._factors[scope[0]].append((scope, scores[..., 0]))
            scores = scores - scores[..., :1]
        sources = np.empty((*shape, len(children)), np.int32)
        for number, child in enumerate(children):
            sources[..., number] = _aligned(child.scope, self._places(child), axes)
        parents = [(self._position[other], math.prod(shape[axis + 1 : -1])) for axis, other in enumerate(scope)]

        message = _Message(scope, self.arena.take(entries), entries)
        for child in children:
            self.arena.release(child)
        if scope:
            self._waiting[scope[0]].append(message)
        else:
            self.arena.release(message)
        self.choice_room += entries * LANES
        return Bucket(
            variable=variable,
            states=shape[-1],
            is_levelled=is_levelled,
            entries=entries,
            parent_count=len(scope),
            children=len(children),
            message=message.start,
            scores=self.scores.append(scores),
            sources=self.sources.append(sources),
            choices=self.choice_room - entries * LANES,
            parents=self.parents.append(LANES * np.array(parents, np.uint32)),
        )

    def _places(self, message: _Message) -> Integers:
        """In the arena, of each entry."""
        if message.places is not None:
            return message.places
        places = message.start + LANES * np.arange(message.entries)
        return places.reshape([self._cardinalities[axis] for axis in message.scope])


def _aligned(scope: tuple[int, ...], table: NDArray[_Element], axes: tuple[int, ...]) -> NDArray[_Element]:
    """A view of the table that broadcasts against an array with the variables `axes`."""
    table = table.transpose([scope.index(axis) for axis in axes if axis in scope])
    return table[tuple(slice(None) if axis in scope else None for axis in axes)]
