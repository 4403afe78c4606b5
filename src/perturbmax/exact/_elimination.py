"""Exact ln Z, marginals, entropy, MAP and samples."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property
from typing import TypeVar

import numpy as np

from perturbmax._core import NO_LIMITS, Cost, Floats, Integers, Limits, Price, Rank
from perturbmax.exact._algebra import (
    LARGEST_PLAIN_SCORE,
    SAFE_LOG_RANGE,
    Algebra,
    LogMax,
    LogSum,
    OutOfRangeError,
    PreciseSum,
    ScaledSum,
)
from perturbmax.exact._contraction import WORK
from perturbmax.exact._leaves import depth, leaf_entries
from perturbmax.exact._passes import Conditional, Pass, softmax
from perturbmax.exact._plan import make_plan
from perturbmax.exact._planning import check_order_memory, check_plannable, choose_order
from perturbmax.model import GridModel, Model, census, reduce_model

T = TypeVar("T")

# Python's objects, for each leaf.
_PLAN_BYTES = 260
_TABLE_BYTES = 280
_MESSAGE_BYTES = 380
_KEPT_SHARE = 0.25  # of the room, for the messages that a backward pass keeps instead of recomputing
_BLOCK_ENTRIES = 2**18  # the temporary arrays of the arithmetics on logs
_BUFFER_ENTRIES = 2**14  # NumPy's own, while it broadcasts
_BELIEF_COPIES = 4
_WHOLE = 0.95  # a grid that evidence leaves this share of its edges still has a grid's best orders


class Task(Enum):
    """What an elimination is run for. The value is its work, in forward passes."""

    SUM = 1
    DECODE = 3
    VARIABLE_BELIEFS = 4
    FACTOR_BELIEFS = 5


class Elimination:
    """A model with an elimination order and a plan.

    Args:
        watched: scopes whose variables the order must bring together.
        uses: how often the order will run.
        useful_entries: an order with a larger table is of no use to the caller.

    Attributes:
        unwatched: the reduced model. `model` also has a zero factor on each watched scope.
    """

    def __init__(
        self,
        model: Model,
        limits: Limits = NO_LIMITS,
        *,
        watched: Sequence[tuple[int, ...]] = (),
        uses: float = 1,
        useful_entries: float = math.inf,
    ) -> None:
        check_plannable(model, limits, useful_entries)
        limits.check_memory(len(watched) * _PLAN_BYTES, WORK)
        self._watched = watched
        self._shape = (model.num_variables, model.max_cardinality)
        self.unwatched, limits = reduce_model(model, limits)
        self.model = self.unwatched.with_scopes(watched, limits)
        is_grid = isinstance(model, GridModel) and self.model.census.factors >= _WHOLE * census(model).factors
        is_reused_grid = is_grid and uses > 1 and not watched  # a single use has no long search anyway
        self.order = choose_order(self.model, limits, uses, useful_entries, is_grid=is_reused_grid)
        leaves = len(self.order.variables) + self.model.census.factors
        check_order_memory(leaves * (_PLAN_BYTES + _TABLE_BYTES), self.order, limits)
        self._plan = make_plan(self.model, self.order.variables, limits)
        self.limits = limits.holding(leaves * _PLAN_BYTES, WORK)
        self.memory = self.unwatched.memory + leaves * _PLAN_BYTES

    @cached_property
    def _segments(self) -> list[range]:
        return self._plan.segments(_KEPT_SHARE * self.limits.room / Algebra.entry_bytes)

    @cached_property
    def _backward_entries(self) -> int:
        return self._plan.backward_entries(self._segments)

    def pass_bytes(self, task: Task, algebra: type[Algebra] = ScaledSum) -> float:
        """The peak of one run, beyond `memory` and the answer."""
        plan = self._plan
        objects = plan.leaves * _TABLE_BYTES
        entries = leaf_entries(self.model) + min(_BUFFER_ENTRIES, self.order.largest)
        if task is not Task.DECODE:
            entries += plan.peak_entries
        if task is not Task.SUM:
            entries += self._backward_entries
            objects += max(map(len, self._segments)) * _MESSAGE_BYTES
        if task is Task.FACTOR_BELIEFS:
            entries += _BELIEF_COPIES * max(plan.entries[: plan.leaves], default=0)
        if algebra is not ScaledSum:
            entries += min(_BLOCK_ENTRIES, self.order.largest * self._shape[1] * 2)
        return objects + entries * algebra.entry_bytes

    def cost(self, task: Task) -> Cost:
        """Of one run. One that does not fit the memory is refused here, with its width."""
        needed = self.pass_bytes(task)
        check_order_memory(needed, self.order, self.limits)
        seconds = task.value * self.order.work * Price.SUMMED_ENTRY
        seconds += len(self.order.variables) * Price.ELIMINATED_VARIABLE
        return Cost(Rank.EXACT, seconds, self.memory + needed, least_seconds=seconds)

    def log_partition(self) -> float:
        """ln Z."""

        def answer(run: Pass) -> float:
            run.forward()
            isolated = sum(float(np.log(np.exp(scores).sum(axis=1)).sum()) for _, scores in self._isolated_scores())
            return run.leaves.offset + run.total + isolated

        return self._sum(Task.SUM, answer)

    def marginals(self) -> Floats:
        """Shape (n, k)."""
        labels = self.model.labels

        def answer(run: Pass) -> Floats:
            marginals = np.zeros(self._shape)
            decided = np.flatnonzero(self.model.cardinalities == 1)
            marginals[decided, labels[decided, 0]] = 1.0
            for variables, scores in self._isolated_scores():
                marginals[variables[:, None], labels[variables]] = softmax(scores, axis=1)
            for leaf, probabilities, _ in run.beliefs(self._segments, range(len(run.leaves.free))):
                variable = run.leaves.free[leaf]
                marginals[variable, labels[variable, : len(probabilities)]] = probabilities
            return marginals

        return self._sum(Task.VARIABLE_BELIEFS, answer)

    def entropy(self) -> float:
        """In nats."""
        isolated = 0.0
        for _, scores in self._isolated_scores():
            probabilities = softmax(scores, axis=1)
            isolated -= _expectation(probabilities, np.log(np.where(probabilities > 0, probabilities, 1.0)))
        if self._depth <= SAFE_LOG_RANGE:
            with suppress(OutOfRangeError):
                return max(0.0, isolated + self._entropy_by_beliefs())
        run = self._start(Task.SUM, PreciseSum())
        run.forward()
        return max(0.0, isolated + sum(float(root.values["entropy"]) for root in run.roots))

    def _entropy_by_beliefs(self) -> float:
        """ln Z less the mean score, over the coupled variables. Only for small scores do the two not cancel."""
        algebra = ScaledSum()
        run = self._start(Task.FACTOR_BELIEFS, algebra)
        beliefs = run.beliefs(self._segments, range(len(run.leaves)))
        mean = sum(
            _expectation(probabilities, algebra.logs(table, table.values)) for _, probabilities, table in beliefs
        )
        return run.total - mean

    def watched_marginals(self) -> Floats:
        """The joint probabilities of each watched pair's labels, shape (m, k, k), padded with zeros."""
        model, states = self.model, self._shape[1]
        askers: dict[tuple[int, ...], list[int]] = {}  # the watched pairs, by their free variables
        for number, pair in enumerate(self._watched):
            free = tuple(variable for variable in pair if model.cardinalities[variable] > 1)
            askers.setdefault(free, []).append(number)

        def answer(run: Pass) -> Floats:
            joints = np.zeros((len(self._watched), states, states))

            def record(free: tuple[int, ...], probabilities: Floats) -> None:
                for number in askers.get(free, ()):
                    rows, columns = (model.labels[end, : model.cardinalities[end]] for end in self._watched[number])
                    joints[number, rows[:, None], columns] = probabilities.reshape(len(rows), len(columns))

            record((), np.ones(1))
            for variables, scores in self._isolated_scores():
                for variable, probabilities in zip(variables.tolist(), softmax(scores, axis=1), strict=True):
                    record((variable,), probabilities[: model.cardinalities[variable]])
            unary = len(run.leaves.free)
            wanted = {*range(unary), *range(unary + self.unwatched.census.factors, len(run.leaves))}
            for _, probabilities, table in run.beliefs(self._segments, wanted):
                record(table.scope, probabilities)
            return joints

        return self._sum(Task.FACTOR_BELIEFS, answer)

    def maximize(self, offsets: Floats, limits: Limits) -> Integers:
        """Labels of shape (n,) with the highest score, after adding `offsets` of shape (n, k).

        `limits` gives this call's time. Its memory is the caller's to check, by `pass_bytes`.
        """
        model = self.model.with_offsets(offsets)
        states = np.zeros((self._shape[0], 1), model.labels.dtype)

        def take_best(variable: int, conditional: Conditional) -> None:
            states[variable] = conditional(states).argmax()

        Pass(model, self._plan, LogMax(), limits).decode(self._segments, take_best)
        return model.to_labels(states[:, 0])

    def sample(self, size: int, generator: "np.random.Generator") -> Integers:
        """Independent samples of the Gibbs distribution, shape (size, n)."""
        states = np.zeros((self._shape[0], size), self.model.labels.dtype)

        def draw(variable: int, conditional: Conditional) -> None:
            for rows in self.row_pieces(size):
                scores = conditional(states[:, rows])
                cumulative = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
                points = generator.random((rows.stop - rows.start, 1)) * cumulative[:, -1:]
                states[variable, rows] = (cumulative <= points).sum(axis=1)

        self.decode(draw)
        return self.labels_of(states)

    def decode(self, decide: Callable[[int, Conditional], None]) -> None:
        """Call `decide` for each free variable, with its Gibbs conditional given those that came before."""
        self._sum(Task.DECODE, lambda run: run.decode(self._segments, decide))

    def row_pieces(self, size: int) -> Iterator[slice]:
        """As many of `size` samples at a time as a conditional can take within the limits."""
        return self.limits.pieces(size, 10 * self.order.width + 100 * self._shape[1], WORK)

    def labels_of(self, states: Integers) -> Integers:
        """From states of shape (n, size) to labels of shape (size, n)."""
        labels = np.empty(states.shape[::-1], states.dtype)
        for rows in self.limits.pieces(len(labels), 10 * len(states), WORK):
            labels[rows] = self.model.to_labels(states[:, rows].T)
        return labels

    @cached_property
    def _depth(self) -> float:
        return depth(self.model, self.limits)

    def _isolated_scores(self) -> Iterator[tuple[Integers, Floats]]:
        """Some of the variables that no factor names, and their scores, lowered like the leaves."""
        isolated = np.array(self._plan.isolated, np.int64)
        for rows in self.limits.pieces(len(isolated), 50 * self._shape[1], WORK):
            scores = self.model.unary[isolated[rows]]
            yield isolated[rows], scores - scores.max(axis=1, keepdims=True)

    def _start(self, task: Task, algebra: Algebra) -> Pass:
        check_order_memory(self.pass_bytes(task, type(algebra)), self.order, self.limits)
        return Pass(self.model, self._plan, algebra, self.limits)

    def _sum(self, task: Task, question: Callable[[Pass], T]) -> T:
        """Answer in the fastest arithmetic that is right for these scores."""
        if self._depth <= SAFE_LOG_RANGE:
            with suppress(OutOfRangeError):
                return question(self._start(task, ScaledSum()))
        return question(self._start(task, LogSum() if self._depth <= LARGEST_PLAIN_SCORE else PreciseSum()))


def _expectation(probabilities: Floats, scores: Floats) -> float:
    possible = probabilities > 0
    return float(probabilities[possible] @ scores[possible])
