"""The linear relaxation as a solver."""

import math

import numpy as np

from perturbmax._core import Cost, InfeasibleError, Limits, Price, Rank
from perturbmax.mcmc import annealing_bytes, polish
from perturbmax.model import Model, ReducedModel
from perturbmax.solvers.engine import Found, Job, Search
from perturbmax.solvers.linear._highs import Highs, maximize_linear, maximize_within, set_objective
from perturbmax.solvers.linear._polytope import LocalPolytope, nonzeros_of

BYTES_PER_NONZERO = 600
_INTEGRAL = 1 - 1e-6
_FEW_NONZEROS = 3000  # such a program ends in moments, so it needs no thread of its own


def check_feasible(status: str | None) -> None:
    if status in ("Infeasible", "UnboundedOrInfeasible"):
        raise InfeasibleError


class LinearProgram(Search):
    """The relaxation's value is an upper bound. The labels are its rounding, optimal where they meet it."""

    name = "lp"
    rank = Rank.LAST_RESORT  # whenever it fits, so does branch-and-cut, which starts with it

    def __init__(self, model: Model, job: Job) -> None:
        super().__init__(model, job)
        self.nonzeros = nonzeros_of(self.model)
        self.seconds_per_solve = Price.LINEAR_PROGRAM + self.nonzeros * Price.LINEAR_PROGRAM_NONZERO
        self._polytope: LocalPolytope | None = None
        self._highs: Highs | None = None

    def cost(self) -> Cost:
        memory = self.nonzeros * BYTES_PER_NONZERO + annealing_bytes(self.model, self.limits)
        return self.search_cost(memory, least_seconds=self.seconds_per_solve)

    def polytope(self, limits: Limits) -> LocalPolytope:
        if self._polytope is None:
            self._polytope = LocalPolytope(self.model, limits)
        return self._polytope

    def search(self, model: ReducedModel, limits: Limits) -> Found:
        polytope = self.polytope(limits)
        costs, scale = polytope.costs(model)
        highs = self._highs or polytope.program()
        self._highs = None  # until it is known to have stopped
        set_objective(highs, costs)
        highs.setOptionValue("time_limit", limits.seconds_left + highs.getRunTime())  # its clock spans all solves
        status = maximize_linear(highs, None) if self.nonzeros <= _FEW_NONZEROS else maximize_within(highs, limits)
        check_feasible(status)
        marginals, bound = None, math.inf
        if status is not None:
            self._highs = highs
            solution = highs.getSolution()
            if solution.value_valid:
                marginals = polytope.marginals(np.array(solution.col_value))
            if solution.dual_valid:
                bound = polytope.bound(costs, np.array(solution.row_dual)) / scale + model.constant
        states = (model.unary if marginals is None else marginals).argmax(axis=1)
        if marginals is None or marginals.max(axis=1).min() < _INTEGRAL:
            states = polish(model, states, limits)
        return Found(states, bound)
