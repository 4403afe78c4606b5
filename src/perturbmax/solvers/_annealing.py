"""Simulated annealing as a solver: a heuristic for any model."""

from perturbmax._core import Budget, Cost, Limits, Rank
from perturbmax.mcmc import RESTARTS, Landscape, anneal, annealing_bytes
from perturbmax.model import Model, ReducedModel
from perturbmax.solvers.engine import Dual, Found, Job, Search


class Annealing(Search):
    name = "annealing"
    rank = Rank.HEURISTIC
    dual = Dual.BOUND

    def __init__(self, model: Model, job: Job) -> None:
        super().__init__(model, job)
        self.seconds_per_solve = max(Budget.ANNEALING / job.solves, Budget.SHORTEST_ANNEALING)

    def cost(self) -> Cost:
        one_sweep = RESTARTS * Landscape.sweep_seconds(self.model)
        return self.search_cost(annealing_bytes(self.model, self.limits), least_seconds=one_sweep)

    def search(self, model: ReducedModel, limits: Limits) -> Found:
        return Found(anneal(model, self.seconds_per_solve, limits))
