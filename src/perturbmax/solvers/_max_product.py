"""Max-product belief propagation: exact on trees, in linear time and memory; a heuristic elsewhere."""

import numpy as np

from perturbmax._core import InfeasibleError, Limits
from perturbmax.model._factor_graph import factor_graph
from perturbmax.model._model import Model
from perturbmax.model._reduction import ReducedModel
from perturbmax.solvers._one_at_a_time import Found, OneAtATime, score_of

_MOST_ROUNDS = 100
_PATIENCE = 15
_DAMPING = 0.5


class MaxProductSolver(OneAtATime):
    name = "max-product"

    def __init__(self, model: Model, limits: Limits) -> None:
        from perturbmax._kernels.max_product import order_factors

        super().__init__(model, limits)
        graph, self._tables = self._graph, _ = factor_graph(self._model.cardinalities, self._model.groups)
        limits.check_memory(8 * len(graph.slots) * (model.max_cardinality + 5), self.name)
        factors = len(graph.first_slot) - 1
        self._order = np.zeros(factors, np.int64)
        components = order_factors(graph, np.zeros(factors + model.num_variables, bool), self._order)
        coupled = np.count_nonzero(np.diff(graph.first_of_variable))
        self.is_exact = bool(len(graph.slots) == factors + coupled - components)  # the graph is a forest
        self.seconds_per_solve = 1e-4 + 4e-8 * len(self._tables) * (1 if self.is_exact else _MOST_ROUNDS)

    def search(self, model: ReducedModel) -> Found:
        from perturbmax._kernels.max_product import decode, propagate

        graph, tables, width = self._graph, self._tables, model.unary.shape[1]
        widest = max((group.arity for group in model.groups), default=0)
        messages, vetoes = np.zeros((len(graph.slots), width)), np.zeros(model.unary.shape, np.int64)
        state = messages, model.unary.copy(), vetoes, np.zeros((widest, width))
        inwards = self._order[::-1].copy()
        best, best_score, waited = model.unary.argmax(axis=1), -np.inf, 0
        for _ in range(_MOST_ROUNDS):
            propagate(graph, tables, state, inwards, 0.0 if self.is_exact else _DAMPING)
            states = np.full(len(best), -1)
            decode(graph, tables, state, self._order, states)
            states = np.where(states < 0, model.unary.argmax(axis=1), states)
            score, waited = score_of(model, states), waited + 1
            if score > best_score:
                best, best_score, waited = states, score, 0
            if self.is_exact or waited == _PATIENCE or not self._limits.seconds_left:
                break
            propagate(graph, tables, state, self._order, _DAMPING)
        if self.is_exact and best_score == -np.inf:
            raise InfeasibleError
        return Found(best, proved=self.is_exact)
