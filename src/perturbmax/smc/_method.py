"""The method "smc"."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from perturbmax._core import (
    AccuracyWarning,
    Cost,
    Estimate,
    Floats,
    Integers,
    Price,
    Rank,
    Samples,
    Workers,
    count_labels,
    count_pairs,
    warn,
)
from perturbmax.mcmc import Landscape, Particles
from perturbmax.method import Method, Run, count_option
from perturbmax.model import Model, factor_graph_bytes, reduce_model
from perturbmax.smc._checks import copied_share
from perturbmax.smc._population import AVERAGING_COPIES, RUNS, Population
from perturbmax.smc._sampler import Sampler, particle_count
from perturbmax.solvers import quick_search

_WORK = "sequential Monte Carlo"
_USUAL_PARTICLES = 2000  # more are run only when more samples than this are wanted
_FEWEST_SWEEPS = 4  # of every particle, for any answer at all
_SEARCH_SHARE = 0.15  # of a time limit
_WEIGHT_BYTES = 100  # of each particle's weights, scores and parents
_ANCHOR_BYTES_PER_LABEL = 24
_MOSTLY = 0.5


class _Needs(NamedTuple):
    fixed_bytes: float
    particle_bytes: float
    sweep_seconds: float  # of one particle
    finishing_seconds: float  # for turning the population into the answer


@dataclass(frozen=True, kw_only=True)
class SMC(Method):
    """Sequential Monte Carlo, tempering the score from zero, in sixteen independent runs.

    It takes any model, hard zeros included. It checks itself against a quick search, and warns if it has
    missed the mode that this finds.

    Args:
        particles: how many run side by side, in all; the verbs' `samples`. By default, as many as pay.
        steps: how many temperatures. By default they grow until ln Z is within about 0.02, or for about 30 s.

    >>> from perturbmax import log_partition, spin_glass
    >>> log_partition(spin_glass((4, 4), rng=0), SMC(particles=512, steps=50), rng=0).samples
    512
    """

    name: ClassVar[str] = "smc"

    particles: int | None = count_option(None, "how many particles to run", keyword="samples")
    steps: int | None = count_option(None, "temperature steps")

    def cost(self, model: Model, run: Run) -> Cost:
        needs, count = _needs(model, run), particle_count(self._particles(run))
        least = count * (_FEWEST_SWEEPS * needs.sweep_seconds + 10 * Price.ARRAY_ENTRY) + needs.finishing_seconds
        return Cost(Rank.CONVERGENT, least, needs.fixed_bytes + count * needs.particle_bytes, least_seconds=least)

    def log_partition(self, model: Model, run: Run) -> Estimate:
        population = self._population(model, run)
        return self._estimate(population, *population.log_z())

    def entropy(self, model: Model, run: Run) -> Estimate:
        population = self._population(model, run)
        return self._estimate(population, *population.entropy())

    def marginals(self, model: Model, run: Run) -> Estimate:
        def count(labels: Integers, variables: slice, counts: Floats) -> None:
            count_labels(labels[:, variables], counts)

        population = self._population(model, run)
        shape = (model.num_variables, model.max_cardinality)
        value, stderr = population.frequencies(shape, count, run.limits.untimed())
        return self._estimate(population, value.reshape(*model.shape, -1), stderr.reshape(*model.shape, -1))

    def pair_marginals(self, model: Model, run: Run) -> Estimate:
        def count(labels: Integers, pairs: slice, counts: Floats) -> None:
            count_pairs(labels, run.pairs[pairs], counts)

        population = self._population(model, run)
        shape = (len(run.pairs), model.max_cardinality, model.max_cardinality)
        return self._estimate(population, *population.frequencies(shape, count, run.limits.untimed()))

    def sample(self, model: Model, run: Run) -> Samples:
        population = self._population(model, run)
        chosen = population.draw(run.size, run.generator())
        copied = copied_share(population, chosen, run.limits)
        if copied > _MOSTLY:
            warn(
                f"about {copied:.0%} of the {run.size} samples are copies of other ones, from {population.count} "
                "particles; run more particles, or more steps",
                AccuracyWarning,
            )
        particles = population.labels.reshape(population.count, *model.shape)
        labels = np.empty((run.size, *model.shape), particles.dtype)
        for rows in run.limits.untimed().pieces(run.size, particles[0].nbytes, _WORK):
            labels[rows] = particles[chosen[rows]]
        return Samples(labels=labels, kind="estimate", method=self.name)

    def _particles(self, run: Run) -> int | None:
        return self.particles or (run.size if run.size > _USUAL_PARTICLES else None)

    def _population(self, model: Model, run: Run) -> Population:
        needs = _needs(model, run)
        limits = run.limits.leaving(needs.finishing_seconds)
        known = quick_search(model, limits.attempt(_SEARCH_SHARE))
        most_particles = (limits.room - needs.fixed_bytes) / needs.particle_bytes
        if self.steps and limits.is_timed:  # the count is otherwise chosen without regard to time
            most_particles = min(most_particles, limits.seconds_left / (2 * _FEWEST_SWEEPS * needs.sweep_seconds))
        landscape = Landscape(*reduce_model(model, limits))
        with Workers(run.threads) as workers:
            sampler = Sampler(landscape, self._particles(run), self.steps, most_particles, run.generator(), workers)
            return sampler.run(known, limits)

    def _estimate(self, population: Population, value: Any, stderr: Any) -> Estimate:
        return Estimate(value=value, stderr=stderr, kind="estimate", method=self.name, samples=population.count)


def _needs(model: Model, run: Run) -> _Needs:
    reduced, limits = reduce_model(model, run.limits)
    count, states = model.num_variables, model.max_cardinality
    items, entries = {"marginals": (count, states), "pair_marginals": (len(run.pairs), states**2)}.get(run.verb, (0, 0))
    left_by_the_search = factor_graph_bytes(count, reduced.census)
    fixed = reduced.memory + Landscape.check_limits(reduced, limits) + left_by_the_search
    fixed += _ANCHOR_BYTES_PER_LABEL * count * states + AVERAGING_COPIES * 8 * RUNS * entries + 50 * run.size
    # Beside a run's own particles and labels there may be those of an earlier one, and their combination.
    particle = Particles.bytes_each(reduced) + 3 * count * reduced.labels.itemsize + _WEIGHT_BYTES
    values = RUNS * items * entries + run.size * (10 + math.ceil(count / 10))
    return _Needs(fixed, particle, Landscape.sweep_seconds(reduced), values * Price.ARRAY_ENTRY)
