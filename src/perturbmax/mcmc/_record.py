"""What is kept of a run of chains. It stops growing with the run, and so does the time to judge it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perturbmax._core import LANES, Floats, Integers, Limits, Price, RunningMean, count_labels
from perturbmax.mcmc._diagnostics import effective_samples, split_r_hat
from perturbmax.model import Model

CHAINS = LANES
FEWEST_DRAWS = 200  # of each chain: the diagnostics cannot judge fewer
_WORK = "judging the chains"
_LARGEST_R_HAT = 1.05
_FEWEST_EFFECTIVE_SAMPLES = 100
_WATCHED_VARIABLES = 12
_MOST_BLOCKS = 2**11
_BYTES_PER_DRAW = 8 * CHAINS * (_WATCHED_VARIABLES + 1)


class Mixing(NamedTuple):
    r_hat: float
    effective_samples: float
    mixed: bool


def _count_dtype(draws: int) -> np.dtype[np.uint16 | np.float64]:
    return np.dtype(np.uint16 if draws < 2**16 else np.float64)


class Record:
    """Each half chain's label counts and score moments, and traces of the score and of a few variables.

    Args:
        most_draws: of each chain.
        unit: of the scores, so that their squares cannot overflow.
    """

    def __init__(self, model: Model, most_draws: int, unit: float, limits: Limits) -> None:
        self._unit = unit
        self._limits = limits.untimed()  # the time for judging has been set aside
        self._counts = np.zeros((2, CHAINS, model.num_variables, model.max_cardinality), _count_dtype(most_draws))
        self._scores = (RunningMean(), RunningMean())
        self._first_score: float | None = None
        self._watched = np.unique(np.linspace(0, model.num_variables - 1, _WATCHED_VARIABLES).astype(int))
        self._traces = _Traces(min(most_draws, _MOST_BLOCKS), len(self._watched) + 1)

    @staticmethod
    def bytes_for(model: Model, most_draws: int, draws_at_once: int) -> int:
        counts = 2 * CHAINS * model.num_variables * model.max_cardinality * _count_dtype(most_draws).itemsize
        return counts + (2 * min(most_draws, _MOST_BLOCKS) + 4 * draws_at_once) * _BYTES_PER_DRAW

    @staticmethod
    def seconds_for(model: Model) -> float:
        """Modelled, for reading off the frequencies and the diagnostics."""
        return 2 * CHAINS * model.num_variables * model.max_cardinality * Price.ARRAY_ENTRY

    @property
    def draws(self) -> int:
        """Of each chain, so far."""
        return self._scores[0].count + self._scores[1].count

    def add(self, half: int, labels: Integers, scores: Floats) -> None:
        """Take in labels of shape (draws, CHAINS, n), and their scores, up to a constant, of shape (draws, CHAINS)."""
        count_labels(labels.reshape(len(labels), -1), self._counts[half].reshape(-1, self._counts.shape[-1]))
        if self._first_score is None:
            self._first_score = float(scores[0, 0])
        centred = (scores - self._first_score) / self._unit
        self._scores[half].add(centred)
        self._traces.add(np.dstack([centred, labels[:, :, self._watched]]))

    def frequencies(self) -> tuple[Floats, Floats]:
        """Of each variable's labels, and their standard errors from the spread of the chains."""
        value, stderr = np.empty(self._counts.shape[2:]), np.empty(self._counts.shape[2:])
        for variables in self._variable_pieces():
            by_chain = self._counts[:, :, variables].sum(axis=0, dtype=float) / self.draws
            value[variables] = by_chain.mean(axis=0)
            stderr[variables] = by_chain.std(axis=0, ddof=1) / math.sqrt(CHAINS)
        return value, stderr

    def mixing(self) -> Mixing:
        """The largest R-hat, over the score and every label, and the smallest effective sample size."""
        lengths = np.array([half.count for half in self._scores])
        means = np.concatenate([half.mean for half in self._scores])
        variances = np.concatenate([half.variance for half in self._scores])
        r_hat = split_r_hat(means[:, None], variances[:, None], lengths.min())
        for variables in self._variable_pieces():
            shares = (self._counts[:, :, variables] / lengths.reshape(2, 1, 1, 1)).reshape(2 * CHAINS, -1)
            r_hat = max(r_hat, split_r_hat(shares, shares * (1 - shares), lengths.min()))
        effective = self._traces.smallest_effective_size()
        mixed = r_hat <= _LARGEST_R_HAT and effective >= _FEWEST_EFFECTIVE_SAMPLES and self.draws >= FEWEST_DRAWS
        return Mixing(r_hat, effective, mixed)

    def _variable_pieces(self) -> Iterator[slice]:
        _, _, count, states = self._counts.shape
        return self._limits.pieces(count, 32 * 2 * CHAINS * states, _WORK)


class _Traces:
    """Running sums of some quantities at the end of each block of draws. Blocks double in length as needed."""

    def __init__(self, most_blocks: int, quantities: int) -> None:
        self._sums = np.zeros((most_blocks + 1, CHAINS, quantities))
        self._blocks = 0
        self._block_length = 1
        self._total = np.zeros((CHAINS, quantities))
        self._moments = RunningMean()

    def add(self, values: Floats) -> None:
        """Of shape (draws, CHAINS, quantities)."""
        before = self._moments.count // CHAINS
        while (before + len(values)) // self._block_length >= len(self._sums):
            self._blocks //= 2
            self._block_length *= 2
            self._sums[: self._blocks + 1] = self._sums[: 2 * self._blocks + 1 : 2]
        sums = self._total + values.cumsum(axis=0)
        next_end = (self._blocks + 1) * self._block_length
        ends = sums[next_end - before - 1 :: self._block_length]
        self._sums[self._blocks + 1 : self._blocks + 1 + len(ends)] = ends
        self._blocks += len(ends)
        self._total = sums[-1].copy()
        self._moments.add(values.reshape(-1, values.shape[-1]))

    def smallest_effective_size(self) -> float:
        """That of the blocks' means, times how much less they vary than single draws."""
        sizes = [float(self._moments.count)]
        for quantity, variance in enumerate(self._moments.variance):
            means = np.diff(self._sums[: self._blocks + 1, :, quantity], axis=0) / self._block_length
            if means.var() > 0:
                sizes.append(effective_samples(means) * float(variance / means.var()))
        return min(sizes)
