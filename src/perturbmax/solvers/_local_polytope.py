"""MAP as a linear program over the local polytope, and as an integer program, both on HiGHS."""

import math
from typing import Any

import numpy as np

from perturbmax._core import Floats, InfeasibleError, Integers, Limits, checkpoint
from perturbmax.model._factor_graph import joined, starts_of
from perturbmax.model._model import Model
from perturbmax.model._reduction import ReducedModel
from perturbmax.solvers._annealing import anneal, polish
from perturbmax.solvers._highs import linear_program, maximize_linear
from perturbmax.solvers._one_at_a_time import Found, OneAtATime, meets, score_of

DEFAULT_SECONDS = 30.0
_BYTES_PER_NONZERO = 600
_COST_SIZE = 2.0**10  # HiGHS's tolerances are absolute, so the costs are scaled to about this
_INTEGRAL = 1 - 1e-6
_RESOLUTION = 1e-7  # of the scaled objective: HiGHS may lose anything smaller


class LocalPolytope:
    """One column for each state of each variable, then one for each allowed entry of each factor."""

    def __init__(self, model: ReducedModel, limits: Limits, name: str) -> None:
        from scipy.sparse import coo_array

        nonzeros = sum(group.tables.size * group.arity for group in model.groups) + model.unary.size
        limits.check_memory(nonzeros * _BYTES_PER_NONZERO, name)
        self.has_state = np.arange(model.unary.shape[1]) < model.cardinalities[:, None]
        self._first = starts_of(model.cardinalities)
        count, self.states = len(model.cardinalities), int(self._first[-1])
        rows, columns, values = [np.nonzero(self.has_state)[0]], [np.arange(self.states)], [np.ones(self.states)]
        height, width, costs = count, self.states, []
        for scopes, tables, _ in model.groups:
            factors, *states = np.nonzero(tables > -np.inf)
            costs.append(tables[factors, *states])
            for axis, size in enumerate(tables.shape[1:]):  # a factor's marginal equals its variable's
                rows += [height + factors * size + states[axis], height + np.arange(len(scopes) * size)]
                columns += [width + np.arange(len(factors)), self._first[scopes[:, [axis]]] + np.arange(size)]
                values += [np.ones(len(factors)), -np.ones(len(scopes) * size)]
                height += len(scopes) * size
            width += len(factors)
        self._factor_costs = joined(costs, np.float64)
        self.matrix = coo_array((joined(values, np.float64), (joined(rows), joined(columns))), (height, width)).tocsc()
        self._totals = (np.arange(height) < count).astype(float)

    def program(self) -> Any:
        width = self.matrix.shape[1]
        highs = linear_program(self.matrix, (self._totals, self._totals), (np.zeros(width), np.ones(width)))
        highs.setOptionValue("dual_feasibility_tolerance", 1e-9)
        highs.cbSimplexInterrupt += _let_interrupts_in
        highs.cbMipInterrupt += _let_interrupts_in
        return highs

    def costs(self, model: ReducedModel) -> tuple[Floats, float]:
        """The scaled costs, and the power of two that they were multiplied by."""
        costs = np.concatenate([model.unary[self.has_state], self._factor_costs])
        scale = _COST_SIZE / 2.0 ** math.frexp(max(np.abs(costs).max(), 1e-200))[1]
        return costs * scale, scale

    def bound(self, costs: Floats, duals: Floats) -> float:
        """Weak duality makes this an upper bound for any duals, so it owes nothing to a solver's tolerances."""
        return math.fsum(self._totals * duals) + math.fsum(np.maximum(costs - self.matrix.T @ duals, 0))

    def marginals(self, point: Floats) -> Floats:
        marginals = np.full(self.has_state.shape, -1.0)
        marginals[self.has_state] = point[: self.states]
        return marginals

    def columns_of(self, states: Integers) -> Integers:
        return (self._first[:-1] + states).astype(np.int32)


def _let_interrupts_in(_: Any) -> None:
    """Python handles Ctrl-C only while it runs Python code."""
    checkpoint()


def _run(highs: Any, costs: Floats | None, seconds: float, *, cumulative: bool) -> str:
    highs.setOptionValue("time_limit", seconds + highs.getRunTime() * cumulative)
    status = maximize_linear(highs, costs)
    if status in ("Infeasible", "UnboundedOrInfeasible"):
        raise InfeasibleError
    return status


class LinearProgramSolver(OneAtATime):
    """The relaxation's value is an upper bound. The labels are its rounding, optimal where they meet it."""

    name = "lp"

    def __init__(self, model: Model, limits: Limits) -> None:
        super().__init__(model, limits)
        self._polytope = LocalPolytope(self._model, limits, self.name)
        self._relaxation = self._polytope.program()
        self.seconds_per_solve = 1e-3 + 2e-6 * self._polytope.matrix.nnz

    def search(self, model: ReducedModel) -> Found:
        return self._relax(model, self._limits)

    def _relax(self, model: ReducedModel, limits: Limits) -> Found:
        costs, scale = self._polytope.costs(model)
        _run(self._relaxation, costs, limits.seconds_left, cumulative=True)
        solution = self._relaxation.getSolution()
        marginals = self._polytope.marginals(np.array(solution.col_value)) if solution.value_valid else model.unary
        states = marginals.argmax(axis=1)
        if not solution.value_valid or marginals.max(axis=1).min() < _INTEGRAL:
            states = polish(model, states)
        bound = self._polytope.bound(costs, np.array(solution.row_dual)) if solution.dual_valid else np.inf
        return Found(states, bound / scale + model.constant)


class BranchAndCutSolver(LinearProgramSolver):
    """Starts from the relaxation and from annealing. A solve with no time limit stops after DEFAULT_SECONDS."""

    name = "branch-and-cut"

    def __init__(self, model: Model, limits: Limits, solves: int = 1, starter: OneAtATime | None = None) -> None:
        super().__init__(model, limits)
        self._starter, self._annealing_seconds = starter, 3.0 / solves
        self.seconds_per_solve *= 20

    def search(self, model: ReducedModel) -> Found:
        limits = (
            self._limits
            if self._limits.deadline < math.inf
            else Limits.starting_now(self._limits.memory, DEFAULT_SECONDS)
        )
        candidates = [self._starter.search(model).states] if self._starter else []
        states, bound, _ = self._relax(model, limits.share(0.6))
        if not meets(model, score_of(model, states), bound):
            candidates.append(anneal(model, self._annealing_seconds, limits.share(0.5)))
        states = max([states, *candidates], key=lambda states: score_of(model, states))
        if meets(model, score_of(model, states), bound) or not limits.seconds_left:
            return Found(states, bound)
        return self._branch(model, Found(states, bound), limits)

    def _branch(self, model: ReducedModel, best: Found, limits: Limits) -> Found:
        polytope, (costs, scale) = self._polytope, self._polytope.costs(model)
        highs = polytope.program()
        highs.changeColsIntegrality(
            polytope.states, np.arange(polytope.states, dtype=np.int32), np.ones(polytope.states, np.uint8)
        )
        for option, value in (("mip_rel_gap", 0.0), ("mip_abs_gap", _RESOLUTION), ("mip_feasibility_tolerance", 1e-8)):
            highs.setOptionValue(option, value)
        highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
        if score_of(model, best.states) > -np.inf:
            highs.setSolution(len(best.states), polytope.columns_of(best.states), np.ones(len(best.states)))
        status = _run(highs, None, 0.95 * limits.seconds_left, cumulative=False)
        states, solution = best.states, highs.getSolution()
        if solution.value_valid:
            found = polytope.marginals(np.array(solution.col_value)).argmax(axis=1)
            states = max(states, polish(model, found), key=lambda states: score_of(model, states))
        # Where huge scores stand beside small ones, the small ones may be below what HiGHS can see.
        resolution = _RESOLUTION / scale
        sizes = np.abs(costs[costs != 0]) / scale
        trusted = status == "Optimal" and resolution <= 1e-6 * np.quantile(sizes, 0.1)
        bound = highs.getInfo().mip_dual_bound / scale + model.constant + resolution * len(states)
        usable = status in ("Optimal", "TimeLimit") and bound >= score_of(model, states)
        return Found(states, min(best.upper_bound, bound if usable else np.inf), trusted)
