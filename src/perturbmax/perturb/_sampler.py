"""The perturb-max sampler: add noise to each label of each variable, and maximise."""

import math
import threading
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._batches import run_batches
from perturbmax.exact._plan import DEFAULT_MEMORY_LIMIT
from perturbmax.model._checks import Floats, Integers, RandomSource, as_count, as_floats, label_dtype
from perturbmax.model._errors import InvalidInputError, UnsupportedModelError
from perturbmax.model._model import Model
from perturbmax.perturb._noise import draw, label_noise, new_key
from perturbmax.solvers._choice import prepare_solver
from perturbmax.solvers._protocol import DrawsItsOwnNoise, Solutions, SolverChoice, checked_solutions

# A batch is long enough to hide Python's overhead, and short enough for Ctrl-C and for the cache.
_BATCH_SECONDS = 0.01
_BATCH_NOISE_VALUES = 2**18
_UNKNOWN_SECONDS_PER_SOLVE = 1e-4
_BATCHES_PER_THREAD = 16
_VECTOR_LANES = 16


@dataclass(frozen=True)
class Batch:
    """Some draws of zero-mean Gumbel noise, shape (size, n, k), with the solver's answers for them."""

    model: Model
    noise: Floats
    solutions: Solutions

    @property
    def labels(self) -> Integers:
        """Shape (size, n)."""
        return self.solutions.labels

    def chosen_noise(self) -> Floats:
        """The sum of the noise on each sample's labels."""
        from perturbmax._kernels.statistics import sum_chosen

        totals = np.empty(len(self.noise))
        sum_chosen(self.noise, self.labels, totals)
        return totals

    def maxima(self) -> Floats:
        """Each sample's perturbed maximum V or, where the solver did not prove its labels best, its bound on V."""
        values = self.model._score_rows(self.labels) + self.chosen_noise()
        if np.all(self.solutions.optimal):
            return values
        bounds = self.solutions.upper_bounds
        values = np.where(self.solutions.optimal, values, np.inf if bounds is None else bounds)
        if (values == np.inf).any():
            raise UnsupportedModelError(
                "the solver proved neither its labels best nor an upper bound, so it cannot bound ln Z"
            )
        return values


class PerturbMax:
    """Samples of argmax_y [score(y) + sum_i noise_i(y_i)], with independent Gumbel noise.

    Their law is the perturb-max distribution. It equals the Gibbs distribution only for independent
    variables, and drifts from it as the couplings grow.

    Args:
        solver: a name, or your own solver; see `perturbmax.solvers.prepare_solver`. It is prepared once.
        memory_limit: in bytes, for the solver.
    """

    def __init__(
        self, model: Model, solver: SolverChoice = "auto", *, memory_limit: float = DEFAULT_MEMORY_LIMIT
    ) -> None:
        self.model = model
        self.solver = prepare_solver(model, solver, memory_limit=memory_limit)
        self._guard = nullcontext() if getattr(self.solver, "thread_safe", False) else threading.Lock()
        self._noise_shape = (model.num_variables, model.max_cardinality)
        self._fused = self.solver if isinstance(self.solver, DrawsItsOwnNoise) and self.solver.draws_noise else None

    def sample(self, size: int, *, rng: RandomSource = None, threads: int = 1) -> Integers:
        """Labels of shape (size, *shape), in the smallest integer type. `threads` never changes them."""
        size, threads = as_count(size, "size", least=0), as_count(threads, "threads")
        labels = self._empty_labels(size)
        key = new_key(rng)

        def work(start: int, stop: int) -> None:
            self._sample_into(key, start, labels[start:stop])

        # Any cut into batches gives the same labels, so threads may have many small ones to even out their load.
        most = size if threads == 1 else math.ceil(size / (_BATCHES_PER_THREAD * threads))
        batch = self._batch_size(holds_noise=self._fused is None, most=most)
        for _ in run_batches(work, size, batch, threads, "sampling", ahead=_BATCHES_PER_THREAD):
            pass
        return labels.reshape(size, *self.model.shape)

    def solve(self, noise: ArrayLike) -> Integers:
        """The maximisers, shape (size, *shape), for finite noise of shape (size, *shape, k)."""
        noise = as_floats(noise, "noise")
        row_shape = (*self.model.shape, self.model.max_cardinality)
        if noise.shape[1:] != row_shape:
            raise InvalidInputError(f"noise must have shape (size, {str(row_shape)[1:]}, not {noise.shape}")
        rows = noise.reshape(len(noise), *self._noise_shape)
        labels = self._empty_labels(len(rows))

        def work(start: int, stop: int) -> None:
            offsets = rows[start:stop]
            if not np.isfinite(offsets).all():
                offsets = np.where(np.arange(row_shape[-1]) < self.model.cardinalities[:, None], offsets, 0.0)
                if not np.isfinite(offsets).all():
                    raise InvalidInputError("noise must be finite; to forbid a label, condition the model")
            labels[start:stop] = self._solve(offsets).labels

        for _ in run_batches(work, len(rows), self._batch_size(holds_noise=True), 1, "solving"):
            pass
        return labels.reshape(len(rows), *self.model.shape)

    def batches(self, samples: int, *, rng: RandomSource = None, threads: int = 1) -> Iterator[Batch]:
        """A stream of samples with their noise, for your own statistics. `threads` never changes it."""
        samples, threads, key = as_count(samples, "samples"), as_count(threads, "threads"), new_key(rng)

        def work(start: int, stop: int) -> Batch:
            noise = draw(key, start, (stop - start, *self._noise_shape))
            return Batch(self.model, noise, self._solve(noise))

        return run_batches(work, samples, self._batch_size(holds_noise=True), threads, "sampling")

    def _label_batches(self, samples: int, rng: RandomSource, threads: int) -> Iterator[Integers]:
        """What `sample` returns, as a stream of arrays of shape (size, n)."""
        samples, threads, key = as_count(samples, "samples"), as_count(threads, "threads"), new_key(rng)

        def work(start: int, stop: int) -> Integers:
            labels = self._empty_labels(stop - start)
            self._sample_into(key, start, labels)
            return labels

        return run_batches(work, samples, self._batch_size(holds_noise=self._fused is None), threads, "sampling")

    def _empty_labels(self, size: int) -> Integers:
        return np.empty((size, self.model.num_variables), label_dtype(self.model.max_cardinality))

    def _sample_into(self, key: int, start: int, labels: Integers) -> None:
        if self._fused:
            self._fused._sample(key, start, labels)
        else:
            labels[:] = self._solve(label_noise(key, start, (len(labels), *self._noise_shape))).labels

    def _solve(self, offsets: Floats) -> Solutions:
        with self._guard:
            return checked_solutions(self.solver, self.model, offsets)

    def _batch_size(self, *, holds_noise: bool, most: float = math.inf) -> int:
        seconds = max(getattr(self.solver, "seconds_per_solve", _UNKNOWN_SECONDS_PER_SOLVE), 1e-9)
        size = min(_BATCH_SECONDS / seconds, max(most, _BATCH_SECONDS / seconds / _BATCHES_PER_THREAD))
        if holds_noise:
            size = min(size, _BATCH_NOISE_VALUES / math.prod(self._noise_shape))
        step = _VECTOR_LANES if getattr(self.solver, "batched", False) else 1
        return step * max(1, int(size / step))
