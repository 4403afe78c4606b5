"""Exact ln Z, marginals, entropy, MAP and samples."""

from collections.abc import Callable
from math import inf
from typing import TypeVar

import numpy as np

from perturbmax.exact._algebra import LogMax, LogSum, OutOfRangeError, ScaledSum
from perturbmax.exact._passes import Pass, softmax
from perturbmax.exact._plan import DEFAULT_MEMORY_LIMIT, check_memory, check_plannable, choose_order, make_plan
from perturbmax.exact._transfer import grid_log_partition
from perturbmax.model._checks import Floats, Integers
from perturbmax.model._model import Model
from perturbmax.model._reduction import reduce_model

T = TypeVar("T")


class Elimination:
    """A model with an elimination order. Each question checks its own memory before it starts."""

    def __init__(
        self, model: Model, *, memory_limit: float = DEFAULT_MEMORY_LIMIT, uses: float = 1, useful_entries: float = inf
    ) -> None:
        """`uses` is how often the order will run. An order with a table past `useful_entries` is of no use."""
        check_plannable(model, memory_limit, useful_entries)
        self._memory_limit = memory_limit
        self.model = reduce_model(model)
        self.order = choose_order(self.model, memory_limit, uses, useful_entries)
        self._plan = make_plan(self.model, self.order.variables)

    def _require(self, entries: int) -> None:
        check_memory(entries, self.order, self._memory_limit)

    def require_decoding(self) -> None:
        self._require(self._plan.backward_entries(with_gradients=False))

    def _sum(self, question: Callable[[Pass], T]) -> T:
        try:
            return question(Pass(self.model, self._plan, ScaledSum()))
        except OutOfRangeError:
            pass  # retried outside the handler, whose traceback keeps the failed pass's tables alive
        return question(Pass(self.model, self._plan, LogSum()))

    def _isolated_log_z(self, run: Pass) -> float:
        return float(np.log(np.exp(run.unary[self._plan.isolated]).sum(axis=1)).sum())

    def log_partition(self) -> float:
        self._require(self._plan.peak_entries())
        return self._sum(lambda run: run.offset + run.forward() + self._isolated_log_z(run))

    def marginals_and_entropy(self) -> tuple[Floats, float]:
        """Marginals of shape (n, k), and the entropy, which is ln Z less the expected score."""
        self._require(self._plan.backward_entries(with_gradients=True))
        free = np.flatnonzero(self.model.cardinalities > 1).tolist()

        def answer(run: Pass) -> tuple[Floats, float]:
            marginals = softmax(run.unary, axis=1)
            expected = 0.0
            for leaf, probabilities, scores in run.beliefs():
                if leaf < len(free):
                    marginals[free[leaf], : len(probabilities)] = probabilities
                else:
                    expected += _expectation(probabilities, scores)
            expected += _expectation(marginals, run.unary)
            return self.model.by_label(marginals), max(0.0, run.total + self._isolated_log_z(run) - expected)

        return self._sum(answer)

    def maximize(self, offsets: Floats | None = None) -> Integers:
        """Labels of shape (n,) with the highest score, after adding `offsets` of shape (n, k)."""
        self.require_decoding()
        model = self.model if offsets is None else self.model.with_offsets(offsets)
        states = Pass(model, self._plan, LogMax()).decode(1, lambda scores: scores.argmax(axis=1))
        return model.to_labels(states[0])

    def sample(self, size: int, generator: "np.random.Generator") -> Integers:
        """Independent samples of the Gibbs distribution, shape (size, n)."""
        self.require_decoding()

        def draw(scores: Floats) -> Integers:
            cumulative = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
            return (cumulative <= generator.random((size, 1)) * cumulative[:, -1:]).sum(axis=1)

        return self.model.to_labels(self._sum(lambda run: run.decode(size, draw)))


def exact_log_partition(model: Model, memory_limit: float) -> float:
    log_z = grid_log_partition(model, memory_limit)
    return Elimination(model, memory_limit=memory_limit).log_partition() if log_z is None else log_z


def _expectation(probabilities: Floats, scores: Floats) -> float:
    possible = probabilities > 0
    return float(probabilities[possible] @ scores[possible])
