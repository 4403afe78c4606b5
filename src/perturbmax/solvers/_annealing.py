"""Simulated annealing, sixteen restarts at once: a heuristic for any model, and a start for the others."""

from typing import TYPE_CHECKING

import numpy as np

from perturbmax._core import Integers, Limits, checkpoint
from perturbmax.model._model import Model
from perturbmax.model._reduction import ReducedModel
from perturbmax.solvers._one_at_a_time import Found, OneAtATime

if TYPE_CHECKING:
    from perturbmax.mcmc._particles import Particles

_RESTARTS = 16
_STEPS = (20, 20_000)
_SECONDS_FOR_A_LONE_SOLVE = 3.0
_SECONDS_PER_STEP = 3e-5
_FINAL_COLDNESS = 30.0  # inverse temperature, in units of a typical coupling
_PENALTY = 3.0  # of a broken constraint, in the same units
_FROZEN = 1e9
_GREEDY_SWEEPS = 5


class AnnealingSolver(OneAtATime):
    name = "annealing"

    def __init__(self, model: Model, limits: Limits, solves: int = 1) -> None:
        super().__init__(model, limits)
        self.seconds_per_solve = max(_SECONDS_FOR_A_LONE_SOLVE / solves, 2e-3)

    def search(self, model: ReducedModel) -> Found:
        return Found(anneal(model, self.seconds_per_solve, self._limits))


def _restarts(model: ReducedModel) -> "Particles":
    from perturbmax.mcmc._particles import Landscape, Particles

    # A fixed seed keeps a solver a function of its input.
    return Particles(Landscape(model), _RESTARTS, np.random.default_rng(0))


def anneal(model: ReducedModel, seconds: float, limits: Limits) -> Integers:
    """`seconds` is modelled. Under a time limit the schedule hurries to end in time."""
    particles = _restarts(model)
    landscape = particles.landscape
    sizes = np.abs(np.concatenate([landscape.soft.couplings / 2, landscape.soft.tables - landscape.soft.tables[:1]]))
    typical = float(np.median(sizes[sizes > 0])) if sizes.any() else max(landscape.largest_step, 1e-300)
    affordable = seconds / (_RESTARTS * landscape.seconds_per_sweep + _SECONDS_PER_STEP)
    steps = int(np.clip(min(affordable, 50 * len(model.cardinalities)), *_STEPS))
    hottest = min(0.1, typical / max(landscape.largest_step, typical))
    allowed, done = limits.seconds_left, 0.0
    while done < 1 and allowed:
        checkpoint()
        coldness = hottest * (_FINAL_COLDNESS / hottest) ** done
        particles.sweep(landscape.tempered(coldness / typical, coldness * _PENALTY))
        done = max(done + 1 / steps, 1 - limits.seconds_left / allowed if allowed < np.inf else 0)
    return _descend(particles)


def polish(model: ReducedModel, states: Integers) -> Integers:
    """Change one variable at a time while that mends a constraint or raises the score."""
    particles = _restarts(model)
    particles.blocks[0] = states[:, None]
    return _descend(particles)


def _descend(particles: "Particles") -> Integers:
    landscape = particles.landscape
    coldness = _FROZEN / max(landscape.largest_step, 1e-200)
    particles.sweep(landscape.tempered(coldness, 1e3 * _FROZEN), _GREEDY_SWEEPS)
    best = np.lexsort((-particles.totals(landscape.soft), particles.totals(landscape.hard)))[0]
    return particles.blocks[0, :, best].astype(np.int64)
