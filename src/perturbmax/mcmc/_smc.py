"""Sequential Monte Carlo from the uniform distribution to the model's, in independent runs.

At time t the target is exp(min(t, 1) * score - t * PENALTY * broken constraints). Time runs on past 1 while
constraints are still broken, and a last step drops the particles that break one. The schedule comes from
a pilot and is then fixed, so each run's estimate of Z is unbiased.
"""

import itertools
import math
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from perturbmax._core import LANES, AccuracyWarning, Floats, Integers, Limits, NotFoundError, Progress
from perturbmax.mcmc._particles import Landscape, Particles
from perturbmax.model._model import Model
from perturbmax.model._reduction import reduce_model

RUNS = 16
_PENALTY = 6.0
_RESAMPLING_SHARE = 0.7  # of a run's particles, below which its effective count may not fall
_PILOT_POINTS, _PILOT_PARTICLES = 48, 128
_MOST_PARTICLES_A_RUN = 512
_STEPS_PER_PARTICLE = 8
_FEWEST_STEPS = 8
_FINAL_SWEEPS = 4
# Effort grows level by level, in (modelled seconds, most steps), until the standard error is small.
_LEVELS = ((0.4, 200), (3.5, 2000), (20.0, 50_000))
_GOOD_STDERR = 0.02
_FEWEST_EFFECTIVE_RUNS = 4
_BYTES_PER_STATE = 6  # two generations, and the final labels
_BYTES_PER_VARIABLE = 600


@dataclass(frozen=True)
class Population:
    """The final particles of each run, equally weighted within it."""

    log_z_by_run: Floats  # (RUNS,); -inf for a run that ended with no feasible particle
    labels: Integers  # (RUNS, particles, n)
    scores: Floats  # (RUNS, particles)

    @property
    def count(self) -> int:
        return int(self.scores.size)

    @property
    def weights(self) -> Floats:
        weights = np.exp(self.log_z_by_run - self.log_z_by_run.max())
        return weights / weights.sum()

    def log_z(self) -> tuple[float, float]:
        """The log of the runs' mean Z, and its jackknife standard error."""
        left_out = [_log_mean_exp(np.delete(self.log_z_by_run, run)) for run in range(RUNS)]
        return float(_log_mean_exp(self.log_z_by_run)), float(_jackknife(np.array(left_out)))

    def mean(self, by_run: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of the runs' own means, and its jackknife standard error."""
        weights = np.where(np.eye(RUNS, dtype=bool), 0.0, self.weights)
        totals = weights.sum(axis=1, keepdims=True)
        mean = np.tensordot(self.weights, by_run, axes=1)
        if not totals.all():
            return mean, mean + np.inf
        return mean, _jackknife(np.tensordot(weights / totals, by_run, axes=1))

    def entropy(self) -> tuple[float, float]:
        """ln Z less the mean score."""

        def of(runs: Integers) -> float:
            log_z = self.log_z_by_run[runs]
            if log_z.max() == -np.inf:
                return math.inf
            mean = np.average(self.scores[runs].mean(axis=1), weights=np.exp(log_z - log_z.max()))
            return float(_log_mean_exp(log_z) - mean)

        runs = np.arange(RUNS)
        return max(0.0, of(runs)), float(_jackknife(np.array([of(np.delete(runs, run)) for run in runs])))

    def draw(self, size: int, generator: np.random.Generator) -> Integers:
        """Particles by weight, each as few times as its weight allows, in random order."""
        weights = np.repeat(self.weights, self.labels.shape[1])
        order = generator.permutation(self.count)
        chosen = order[_systematic(weights[order], size, generator)]
        return self.labels.reshape(self.count, -1)[generator.permutation(chosen)]


def _log_mean_exp(values: Floats, axis: int = -1) -> Floats:
    return np.logaddexp.reduce(values, axis=axis) - math.log(values.shape[axis])


def _jackknife(left_out: Floats) -> Floats:
    return left_out.std(axis=0) * math.sqrt(RUNS - 1) if np.isfinite(left_out).all() else np.array(np.inf)


def _systematic(weights: Floats, size: int, generator: np.random.Generator) -> Integers:
    cumulative = np.cumsum(weights)
    points = (np.arange(size) + 1 - generator.random()) / max(size, 1) * cumulative[-1]
    return np.searchsorted(cumulative, np.minimum(points, cumulative[-1]))


def run_smc(
    model: Model,
    particles: int | None,
    fixed_steps: int | None,
    generator: np.random.Generator,
    threads: int,
    limits: Limits,
) -> Population:
    limits.check_memory(model.num_variables * (_BYTES_PER_VARIABLE + RUNS * LANES * _BYTES_PER_STATE), "SMC")
    landscape = Landscape(reduce_model(model))
    room = (limits.memory / model.num_variables - _BYTES_PER_VARIABLE) / _BYTES_PER_STATE
    if particles:
        limits.check_memory(model.num_variables * particles * _BYTES_PER_STATE, f"SMC with {particles} particles")
    with ThreadPoolExecutor(threads) as pool:
        times, lengths = _pilot(
            Particles(landscape, _pilot_size(landscape, limits), generator), generator, limits.share(0.15)
        )
        for level, (seconds, most_steps) in enumerate(_LEVELS):
            # Under a time limit, the level that would take a quarter of what is left takes it all instead.
            last = level == len(_LEVELS) - 1 or fixed_steps is not None or seconds > limits.seconds_left / 4
            if last and limits.seconds_left < math.inf:
                seconds, most_steps = limits.seconds_left, _LEVELS[-1][1]
            each, steps = _sizes(seconds / landscape.seconds_per_sweep, most_steps, particles, room)
            if fixed_steps:
                each, steps = _sizes(math.inf, fixed_steps, particles, room)[0], fixed_steps
            if steps < _FEWEST_STEPS * 4 and not last:
                continue
            population = Particles(landscape, RUNS * each, generator, pool, threads)
            result = _anneal(population, times, lengths, steps, generator, limits.share(0.85))
            if last or (result and result.log_z()[1] < _GOOD_STDERR):
                break
    if result is None:
        raise NotFoundError(
            "SMC ended with no feasible particle, so there is no estimate; the model may still have a feasible "
            "assignment, which a longer time limit or a MAP solver may find"
        )
    if (effective := 1 / np.square(result.weights).sum()) < _FEWEST_EFFECTIVE_RUNS:
        warnings.warn(
            f"SMC rests on {effective:.1f} of its {RUNS} runs, so ln Z probably reads low, by more than its standard "
            "error, and marginals may miss modes; a longer time limit helps",
            AccuracyWarning,
            stacklevel=2,
        )
    return result


def _sizes(sweeps: float, most_steps: int, particles: int | None, room: float) -> tuple[int, int]:
    """Particles in each run, and steps, for a budget of single-particle sweeps."""
    if particles:
        each = math.ceil(particles / RUNS / LANES) * LANES
    else:
        wanted = (
            math.sqrt(sweeps / RUNS / _STEPS_PER_PARTICLE)
            if sweeps < RUNS * _MOST_PARTICLES_A_RUN * most_steps
            else math.inf
        )
        each = max(1, int(min(wanted, _MOST_PARTICLES_A_RUN, room / RUNS) / LANES)) * LANES
    return each, int(np.clip(sweeps / (RUNS * each), _FEWEST_STEPS, most_steps))


def _pilot_size(landscape: Landscape, limits: Limits) -> int:
    affordable = min(limits.seconds_left, _LEVELS[-1][0]) / 20 / (2 * _PILOT_POINTS * landscape.seconds_per_sweep)
    return int(np.clip(affordable // LANES * LANES, LANES, _PILOT_PARTICLES))


def _reweigh(before: float, after: float, soft: Floats, broken: Floats) -> Floats:
    if after == math.inf:
        return np.where(broken > 0, -np.inf, (1 - min(before, 1)) * soft)
    return (min(after, 1) - min(before, 1)) * soft - (after - before) * _PENALTY * broken


def _pilot(particles: Particles, generator: np.random.Generator, limits: Limits) -> tuple[Floats, Floats]:
    """Times, and the distance to each along the path, measured by the spread of the log weights."""
    landscape = particles.landscape
    scale = max(landscape.largest_step, _PENALTY * (landscape.hard is not None), 1.0)
    times = [0.0, *np.geomspace(0.05 / scale, 1, _PILOT_POINTS)]
    if landscape.hard is not None:
        times += list(np.geomspace(1, 10 * scale, _PILOT_POINTS // 2)[1:])
    lengths = [0.0]
    for before, after in itertools.pairwise(times):
        if not limits.seconds_left:  # no time to measure, so carry on at the same pace
            lengths.append(lengths[-1] + (lengths[-1] - lengths[-2] if len(lengths) > 1 else 1.0))
            continue
        broken = particles.totals(landscape.hard)
        if before >= 1 and not broken.any():
            break
        gains = _reweigh(before, after, particles.totals(landscape.soft), broken)
        lengths.append(lengths[-1] + gains.std() + 1e-3)
        # Gentle weights: full ones would leave one ancestor, and no spread to measure.
        particles.replace(_systematic(np.exp((gains - gains.max()) / max(1, gains.std())), particles.count, generator))
        particles.sweep(landscape.tempered(min(after, 1), after * _PENALTY), 2)
    return np.array(times[: len(lengths)]), np.array(lengths)


def _anneal(
    particles: Particles, times: Floats, lengths: Floats, steps: int, generator: np.random.Generator, limits: Limits
) -> Population | None:
    landscape = particles.landscape
    log_weights = np.zeros((RUNS, particles.count // RUNS))
    start, allowed = time.monotonic(), limits.seconds_left
    before, done = 0.0, 0.0
    with Progress(steps, "SMC", unit="step") as progress:
        while before < math.inf:
            # Steps lengthen when the clock is ahead of them. That depends on no particle, so it biases nothing.
            by_clock = (time.monotonic() - start) / allowed if allowed else 1.0
            finished, done = done >= 1, max(done + 1 / steps, by_clock)
            after = math.inf if finished else float(np.interp(done * lengths[-1], lengths, times))
            soft, broken = particles.totals(landscape.soft), particles.totals(landscape.hard)
            log_weights += _reweigh(before, after, soft, broken).reshape(RUNS, -1)
            _resample(particles, log_weights, generator, always=finished)
            if finished and not _revive(particles, log_weights):
                return None
            particles.sweep(
                landscape.tempered(min(after, 1), after * _PENALTY),
                _FINAL_SWEEPS if finished and limits.seconds_left else 1,
            )
            before = after
            progress.advance()
    model = landscape.model
    return Population(
        log_weights[:, 0] + landscape.constant + np.log(model.cardinalities).sum(),
        model.to_labels(particles.states).reshape(*log_weights.shape, -1),
        particles.totals(landscape.soft).reshape(RUNS, -1) + landscape.constant,
    )


def _resample(particles: Particles, log_weights: Floats, generator: np.random.Generator, *, always: bool) -> None:
    """Each run whose weights have spread takes their mean for all of its new particles."""
    each = log_weights.shape[1]
    tops = log_weights.max(axis=1, keepdims=True)
    weights = np.exp(log_weights - np.where(tops > -np.inf, tops, 0.0))
    spread = np.square(weights.sum(axis=1)) < _RESAMPLING_SHARE * each * np.square(weights).sum(axis=1)
    runs = np.flatnonzero((spread | always) & (tops[:, 0] > -np.inf))
    if len(runs):
        parents = np.arange(particles.count).reshape(RUNS, each)
        for run in runs:
            parents[run] = run * each + _systematic(weights[run], each, generator)
            log_weights[run] = tops[run] + math.log(weights[run].mean())
        particles.replace(parents.ravel())


def _revive(particles: Particles, log_weights: Floats) -> bool:
    """Give the runs of weight zero a live run's particles, so that every state is feasible. False if none lives."""
    alive = log_weights[:, 0] > -np.inf
    parents = np.arange(particles.count).reshape(RUNS, -1)
    parents[~alive] = parents[alive.argmax()]
    particles.replace(parents.ravel())
    return bool(alive.any())
