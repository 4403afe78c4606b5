"""Rounds of messages, inwards and outwards, with a decoding after each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from perturbmax._core import Budget, Cost, Floats, Integers, LazyModule, Limits, Price, Rank, joined
from perturbmax.model import FactorGraph, Model, ReducedModel, factor_graph, factor_graph_bytes, has_coupled_square
from perturbmax.solvers.engine import Dual, Found, Job, Search

_kernel = LazyModule("._kernel", __package__)

_MOST_ROUNDS = 100
_ROUNDS_WITHOUT_GAIN = 15
_DAMPING = 0.5


class Messages(NamedTuple):
    to_variables: Floats  # (slots, k): from each slot's factor
    beliefs: Floats  # (n, k): the unary scores plus the finite messages
    vetoes: Integers  # (n, k): how many messages are -inf, since those could not be subtracted again
    maxima: Floats  # (largest arity, k): room for one update


class _Layout(NamedTuple):
    graph: FactorGraph
    tables: Floats
    outwards: list[Integers]  # the factors breadth-first, in pieces of bounded work
    inwards: list[Integers]
    components: int


class MaxProduct(Search):
    name = "max-product"
    rank = Rank.EXACT
    dual = Dual.BOUND

    @classmethod
    def floor(cls, model: Model, job: Job) -> Cost:
        rank = Rank.LAST_RESORT if has_coupled_square(model, side=2, labels=2) else cls.rank
        return Cost(rank, Price.MAX_PRODUCT_START + job.solves * _seconds_without_factors(model))

    def __init__(self, model: Model, job: Job) -> None:
        super().__init__(model, job)
        size, (count, states) = self.model.census, self.model.unary.shape
        self._memory = factor_graph_bytes(count, size) + 8 * states * (size.slots + 2 * count) + 32 * size.factors
        self._pass_seconds = Price.MAX_PRODUCT + size.entries * Price.MAX_PRODUCT_ENTRY
        self._is_forest = size.slots < size.factors + count and self._has_no_cycle()
        affordable = self.limits.patience / (3 * self._pass_seconds)
        self._rounds = 1 if self._is_forest else max(1, int(min(_MOST_ROUNDS, affordable)))
        self.seconds_per_solve = _seconds_without_factors(model) + size.entries * Price.MAX_PRODUCT_ENTRY * self._rounds

    def _has_no_cycle(self) -> bool:
        self.limits.check_memory(self._memory, self.name)
        self.limits.check_expected_time(2 * self.model.census.slots * Price.REDUCED_VALUE, self.name)
        layout = self._layout(self.limits)
        graph = layout.graph
        coupled = np.count_nonzero(np.diff(graph.first_of_variable))
        return bool(len(graph.slots) == len(graph.table_of) + coupled - layout.components)

    def _layout(self, limits: Limits) -> _Layout:
        return self.model.derived(_Layout, lambda: _lay_out(self.model, limits))

    def cost(self) -> Cost:
        cost = self.search_cost(self._memory, self._pass_seconds, Rank.EXACT if self._is_forest else Rank.LAST_RESORT)
        return cost._replace(seconds=cost.seconds + Price.MAX_PRODUCT_START)

    def search(self, model: ReducedModel, limits: Limits) -> Found:
        graph, tables, outwards, inwards, _ = self._layout(limits)
        states = model.unary.shape[1]
        widest = max((group.arity for group in model.groups), default=0)
        messages = Messages(
            np.zeros((len(graph.slots), states)),
            model.unary.copy(),
            np.zeros(model.unary.shape, np.int64),
            np.zeros((widest, states)),
        )
        damping = 0.0 if self._is_forest else _DAMPING
        own_best = model.unary.argmax(axis=1)
        best, best_score, waited = own_best, -np.inf, 0

        def visit(work: Callable[..., None], pieces: list[Integers], argument: object) -> bool:
            """Returns whether it got through them all. Once there is an answer, the deadline stops it.

            A model of one piece is always finished, since that costs next to nothing.
            """
            for factors in pieces:
                is_late = limits.is_expired() if best_score > -np.inf else limits.is_overdue()
                if is_late and len(pieces) > 1:
                    return False
                work(graph, tables, messages, factors, argument)
            return True

        for _ in range(self._rounds):
            decoded = np.full(len(own_best), -1)
            is_whole = visit(_kernel.propagate, inwards, damping) and visit(_kernel.decode, outwards, decoded)
            decoded = np.where(decoded < 0, own_best, decoded)
            if self._is_forest:
                return Found(decoded, proved=is_whole)
            score = model.score_of(decoded)
            waited += 1
            if score > best_score:
                best, best_score, waited = decoded, score, 0
            if waited == _ROUNDS_WITHOUT_GAIN or limits.is_expired():
                break
            visit(_kernel.propagate, outwards, damping)
        return Found(best if best_score > -np.inf else decoded)


def _seconds_without_factors(model: Model) -> float:
    """What one solve costs even if the reduction leaves no factor."""
    return Price.MAX_PRODUCT + model.num_variables * model.max_cardinality * Price.MAX_PRODUCT_ENTRY


def _lay_out(model: ReducedModel, limits: Limits) -> _Layout:
    graph, tables = factor_graph(model.cardinalities, model.groups, limits)
    order = np.zeros(len(graph.table_of), np.int64)
    components = _kernel.order_factors(graph, np.zeros(len(order) + len(model.cardinalities), bool), order)
    entries = joined(np.full(group.size, group.entries) for group in model.groups)
    piece_of = np.cumsum(entries[order]) // int(Budget.PIECE / Price.MAX_PRODUCT_ENTRY)
    outwards: list[Integers] = np.split(order, np.flatnonzero(np.diff(piece_of)) + 1)
    return _Layout(graph, tables, outwards, [piece[::-1].copy() for piece in reversed(outwards)], components)
