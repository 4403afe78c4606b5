"""The perturb-max sampler: add noise to each label of each variable, and maximise."""

import math
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import (
    DEFAULT_MEMORY_LIMIT,
    AccuracyWarning,
    Floats,
    Integers,
    InvalidInputError,
    Limits,
    NotFoundError,
    RandomSource,
    UnsupportedModelError,
    as_count,
    as_floats,
    draw_noise,
    label_dtype,
    label_noise,
    new_key,
    run_batches,
)
from perturbmax.model._model import Model, check_model
from perturbmax.perturb._blocks import as_partition
from perturbmax.solvers._choice import MANY_SOLVES, prepare_within
from perturbmax.solvers._factor_noise import FactorNoiseSolver
from perturbmax.solvers._protocol import DrawsItsOwnNoise, Solutions, Solver, SolverChoice, checked_solutions, name_of

T = TypeVar("T")

# A batch is long enough to hide Python's overhead, and short enough for Ctrl-C and for the cache.
_BATCH_SECONDS = 0.01
_BATCH_NOISE_VALUES = 2**18
_UNKNOWN_SECONDS_PER_SOLVE = 1e-4
_BATCHES_PER_THREAD = 32
_VECTOR_LANES = 16


@dataclass(frozen=True)
class Batch:
    """Some draws of zero-mean Gumbel noise, shape (size, *noise_shape), with the solver's answers for them."""

    model: Model
    noise: Floats
    solutions: Solutions
    choices: Integers  # (size, terms): the entry of each noise term that the labels take

    @property
    def labels(self) -> Integers:
        """Shape (size, n)."""
        return self.solutions.labels

    def chosen_noise(self) -> Floats:
        """The sum of the noise on each sample's labels."""
        from perturbmax._kernels.statistics import sum_chosen

        totals = np.empty(len(self.noise))
        sum_chosen(self.noise, self.choices, totals)
        return totals

    def scores(self) -> Floats:
        """The perturbed score of each sample's labels."""
        return self.model._score_rows(self.labels) + self.chosen_noise()

    def maxima(self) -> Floats:
        """Each sample's perturbed maximum V or, where the solver did not prove its labels best, its bound on V."""
        values = self.scores()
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
        blocks: a tile shape such as (2, 5) on a grid, or lists of variables. Each block then gets one draw for
            every joint state. Larger blocks are closer to Gibbs, and one block is exact.
        memory_limit: in bytes, for the solver.
        time_limit: seconds from now. After it, estimators stop with the samples that they have, and `sample` fails.

    Attributes:
        noise_shape: (n, k), or with blocks (their number, the largest one's joint states).
    """

    def __init__(
        self,
        model: Model,
        solver: SolverChoice = "auto",
        *,
        blocks: Sequence[Any] | None = None,
        memory_limit: float = DEFAULT_MEMORY_LIMIT,
        time_limit: float | None = None,
    ) -> None:
        check_model(model)
        self.model, self._limits = model, Limits.starting_now(memory_limit, time_limit)
        self.blocks = None if blocks is None else as_partition(model, blocks)
        self.solver: Solver
        if self.blocks is None:
            self.solver = prepare_within(model, solver, MANY_SOLVES, self._limits)
            self.noise_shape = (model.num_variables, model.max_cardinality)
        else:
            self.solver = by_block = FactorNoiseSolver(model, self.blocks, solver, self._limits)
            self.noise_shape = (len(self.blocks), by_block.entries)
        self._guard = nullcontext() if getattr(self.solver, "thread_safe", False) else threading.Lock()
        self._fused = self.solver if isinstance(self.solver, DrawsItsOwnNoise) and self.solver.draws_noise else None

    def sample(self, size: int, *, rng: RandomSource = None, threads: int = 1) -> Integers:
        """Labels of shape (size, *shape), in the smallest integer type. `threads` never changes them."""
        size, threads = as_count(size, "size", least=0), as_count(threads, "threads")
        labels = self._empty_labels(size)
        key = new_key(rng)

        def work(start: int, stop: int) -> None:
            self._limits.check_time(f"drawing {size} samples")
            self._sample_into(key, start, labels[start:stop])

        # Any cut into batches gives the same labels, so threads may have many small ones to even out their load.
        most = size if threads == 1 else math.ceil(size / (_BATCHES_PER_THREAD * threads))
        batch = self._batch_size(holds_noise=self._fused is None, most=most)
        for _ in run_batches(work, size, batch, threads, "sampling", ahead=_BATCHES_PER_THREAD):
            pass
        return labels.reshape(size, *self.model.shape)

    def solve(self, noise: ArrayLike) -> Integers:
        """The maximisers, shape (size, *shape), for finite noise of shape (size, *shape, k).

        With blocks, the noise has shape (size, *noise_shape).
        """
        noise = as_floats(noise, "noise")
        row_shape = self.noise_shape if self.blocks else (*self.model.shape, self.model.max_cardinality)
        if noise.shape[1:] != row_shape:
            raise InvalidInputError(f"noise must have shape (size, {str(row_shape)[1:]}, not {noise.shape}")
        rows = noise.reshape(len(noise), *self.noise_shape)
        labels = self._empty_labels(len(rows))

        def work(start: int, stop: int) -> None:
            offsets = rows[start:stop]
            if not self.blocks and not np.isfinite(offsets).all():  # padding may hold anything
                offsets = np.where(np.arange(row_shape[-1]) < self.model.cardinalities[:, None], offsets, 0.0)
            if not np.isfinite(offsets).all():
                raise InvalidInputError("noise must be finite; to forbid a label, condition the model")
            labels[start:stop] = self._maximizers(offsets)

        for _ in run_batches(work, len(rows), self._batch_size(holds_noise=True), 1, "solving"):
            pass
        return labels.reshape(len(rows), *self.model.shape)

    def batches(self, samples: int, *, rng: RandomSource = None, threads: int = 1) -> Iterator[Batch]:
        """A stream of samples with their noise, for your own statistics. `threads` never changes it."""
        return self._batches(samples, rng, threads, scale=1.0)

    def _batches(self, samples: int, rng: RandomSource, threads: int, *, scale: float) -> Iterator[Batch]:
        key = new_key(rng)

        def work(start: int, stop: int) -> Batch:
            noise = draw_noise(key, start, (stop - start, *self.noise_shape))
            if scale != 1:
                noise *= scale
            solutions = self._solve(noise)
            return Batch(self.model, noise, solutions, self._choices(solutions.labels))

        return self._stream(work, samples, threads, holds_noise=True)

    def _choices(self, labels: Integers) -> Integers:
        if self.blocks is None:
            return labels
        cardinalities = self.model.cardinalities
        return np.stack(
            [np.ravel_multi_index(labels[:, block].T, cardinalities[list(block)]) for block in self.blocks], axis=1
        )

    def _stream(self, work: Callable[[int, int], T], samples: int, threads: int, *, holds_noise: bool) -> Iterator[T]:
        size = self._batch_size(holds_noise=holds_noise)
        for batch in run_batches(work, as_count(samples, "samples"), size, as_count(threads, "threads"), "sampling"):
            yield batch
            if not self._limits.seconds_left:
                return

    def _label_batches(self, samples: int, rng: RandomSource, threads: int) -> Iterator[Integers]:
        """What `sample` returns, as a stream of arrays of shape (size, n)."""
        key = new_key(rng)

        def work(start: int, stop: int) -> Integers:
            labels = self._empty_labels(stop - start)
            self._sample_into(key, start, labels)
            return labels

        return self._stream(work, samples, threads, holds_noise=self._fused is None)

    def _empty_labels(self, size: int) -> Integers:
        return np.empty((size, self.model.num_variables), label_dtype(self.model.max_cardinality))

    def _sample_into(self, key: int, start: int, labels: Integers) -> None:
        if self._fused:
            self._fused._sample(key, start, labels)
        else:
            labels[:] = self._maximizers(label_noise(key, start, (len(labels), *self.noise_shape)))

    def _maximizers(self, offsets: Floats) -> Integers:
        answer = self._solve(offsets)
        if not np.all(answer.optimal):
            if self.model._score_rows(answer.labels).min() == -np.inf:
                raise NotFoundError(f"the solver {name_of(self.solver)} returned labels that the model forbids")
            message = f"the solver {name_of(self.solver)} left maximisers unproved, so the law may differ"
            warnings.warn(message, AccuracyWarning, stacklevel=2)
        return answer.labels

    def _solve(self, offsets: Floats) -> Solutions:
        with self._guard:
            return checked_solutions(self.solver, self.model, offsets)

    def _batch_size(self, *, holds_noise: bool, most: float = math.inf) -> int:
        seconds = max(getattr(self.solver, "seconds_per_solve", _UNKNOWN_SECONDS_PER_SOLVE), 1e-9)
        size = min(_BATCH_SECONDS / seconds, max(most, _BATCH_SECONDS / seconds / _BATCHES_PER_THREAD))
        if holds_noise:
            size = min(size, _BATCH_NOISE_VALUES / math.prod(self.noise_shape))
        step = _VECTOR_LANES if getattr(self.solver, "batched", False) else 1
        return step * max(1, int(size / step))
