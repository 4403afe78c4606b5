"""Exact ln Z, marginals, entropy, MAP and samples."""

from collections.abc import Callable, Sequence
from math import inf
from typing import TypeVar

import numpy as np

from perturbmax._core import Floats, Integers, Limits, UnsupportedModelError
from perturbmax.exact._algebra import LogMax, LogSum, OutOfRangeError, ScaledSum
from perturbmax.exact._orders import SECONDS_PER_ENTRY
from perturbmax.exact._passes import Pass, softmax
from perturbmax.exact._plan import check_memory, check_plannable, choose_order, make_plan
from perturbmax.exact._transfer import grid_log_partition
from perturbmax.model._model import Model
from perturbmax.model._reduction import reduce_model

T = TypeVar("T")
_USUAL_LIMITS = Limits()
_SECONDS_PER_VARIABLE = 4e-5
_EVERY_ROW = slice(None)


class Elimination:
    """A model with an elimination order. Each question checks its own memory before it starts."""

    def __init__(
        self,
        model: Model,
        limits: Limits = _USUAL_LIMITS,
        *,
        watched: Sequence[tuple[int, ...]] = (),
        uses: float = 1,
        useful_entries: float = inf,
    ) -> None:
        """
        Args:
            watched: scopes whose variables the order must bring together.
            uses: how often the order will run.
            useful_entries: an order with a larger table is of no use to the caller.
        """
        check_plannable(model, limits.memory, useful_entries)
        limits.check_expected_time(model.num_variables * _SECONDS_PER_VARIABLE, "exact elimination")
        self._limits, self._watched, self._cardinalities = limits, watched, model.cardinalities
        self.unwatched = reduce_model(model)
        self.model = self.unwatched.with_scopes(watched)
        self.order = choose_order(self.model, limits.memory, uses, useful_entries)
        self._plan = make_plan(self.model, self.order.variables)

    def _require(self, entries: int, passes: int) -> None:
        check_memory(entries, self.order, self._limits.memory)
        self._limits.check_expected_time(passes * self.order.work * SECONDS_PER_ENTRY, "exact elimination")

    def require_decoding(self) -> None:
        self._require(self._plan.backward_entries(with_gradients=False), passes=3)

    def _sum(self, question: Callable[[Pass], T]) -> T:
        try:
            return question(Pass(self.model, self._plan, ScaledSum(), self._limits))
        except OutOfRangeError:
            pass  # retried outside the handler, whose traceback keeps the failed pass's tables alive
        return question(Pass(self.model, self._plan, LogSum(), self._limits))

    def _isolated_log_z(self, run: Pass) -> float:
        return float(np.log(np.exp(run.unary[self._plan.isolated]).sum(axis=1)).sum())

    def log_partition(self) -> float:
        self._require(self._plan.peak_entries(), passes=1)
        return self._sum(lambda run: run.offset + run.forward() + self._isolated_log_z(run))

    def marginals_and_entropy(self) -> tuple[Floats, float]:
        """Marginals of shape (n, k), and the entropy, which is ln Z less the expected score."""
        self._require(self._plan.backward_entries(with_gradients=True), passes=5)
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
        states = Pass(model, self._plan, LogMax(), self._limits).decode(
            1, lambda scores: (_EVERY_ROW, scores.argmax(axis=1))
        )
        return model.to_labels(states[0])

    def sample(self, size: int, generator: "np.random.Generator") -> Integers:
        """Independent samples of the Gibbs distribution, shape (size, n)."""
        self.require_decoding()
        self._limits.check_memory(
            size * (12 * len(self._cardinalities) + 40 * self.model.unary.shape[1]), f"{size} samples"
        )

        def draw(scores: Floats) -> tuple[slice, Integers]:
            cumulative = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
            return _EVERY_ROW, (cumulative <= generator.random((size, 1)) * cumulative[:, -1:]).sum(axis=1)

        return self.model.to_labels(self._sum(lambda run: run.decode(size, draw)))

    def top_k(self, size: int, generator: "np.random.Generator") -> Integers:
        """The `size` labellings with the largest Gumbel-perturbed scores: a sample without replacement, in order.

        This is the stochastic beam search of Kool et al. (2019). It draws each prefix's maximum given its
        parent's, so it never lists the joint states.
        """
        self.require_decoding()
        log_chances, maxima = np.zeros(1), generator.gumbel(size=1)

        def branch(scores: Floats) -> tuple[Integers, Integers]:
            nonlocal log_chances, maxima
            children = log_chances[:, None] + scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
            free = children + generator.gumbel(size=children.shape)
            with np.errstate(divide="ignore"):  # the largest child inherits its parent's maximum
                below = np.log(-np.expm1(free - free.max(axis=1, keepdims=True))) - free
            capped = -np.logaddexp(-maxima[:, None], below).ravel()
            best = np.argsort(-capped, kind="stable")[:size]
            best = best[capped[best] > -np.inf]
            log_chances, maxima = children.ravel()[best], capped[best]
            return np.divmod(best, scores.shape[1])

        states = self._sum(lambda run: run.decode(1, branch))[:size]
        if len(states) < size:
            raise UnsupportedModelError(
                f"only {len(states)} assignments are feasible, so there are no {size} distinct ones"
            )
        return self.model.to_labels(states)

    def watched_marginals(self) -> list[Floats]:
        """The joint probabilities of each watched scope's labels."""
        self._require(self._plan.backward_entries(with_gradients=True), passes=5)
        scopes: list[tuple[int, ...]] = [
            (variable,) for variable in np.flatnonzero(self.model.cardinalities > 1).tolist()
        ]
        scopes += map(tuple, self.model.scopes())

        def answer(run: Pass) -> dict[tuple[int, ...], Floats]:
            lone = {(v,): softmax(run.unary[v, : self.model.cardinalities[v]], axis=0) for v in self._plan.isolated}
            return {(): np.ones(())} | lone | {scopes[leaf]: probabilities for leaf, probabilities, _ in run.beliefs()}

        by_scope = self._sum(answer)
        joints = [np.zeros(self._cardinalities[list(scope)]) for scope in self._watched]
        for scope, joint in zip(self._watched, joints, strict=True):
            free, places = self.model.restrict(scope, np.arange(joint.size).reshape(joint.shape))
            joint.flat[places.ravel()] = by_scope[free].ravel()
        return joints


def exact_log_partition(model: Model, limits: Limits) -> float:
    log_z = grid_log_partition(model, limits)
    return Elimination(model, limits).log_partition() if log_z is None else log_z


def _expectation(probabilities: Floats, scores: Floats) -> float:
    possible = probabilities > 0
    return float(probabilities[possible] @ scores[possible])
