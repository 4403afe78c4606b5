"""Sixteen Markov chains from scattered starts, and what they say about their own mixing."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from perturbmax._core import (
    LANES,
    AccuracyWarning,
    Floats,
    Integers,
    Limits,
    NotFoundError,
    Progress,
    UnsupportedModelError,
    label_dtype,
    new_key,
)
from perturbmax._kernels.statistics import count_labels
from perturbmax.mcmc._diagnostics import effective_samples, split_r_hat
from perturbmax.mcmc._particles import Landscape, Particles
from perturbmax.model._model import Model
from perturbmax.model._pairwise import as_pairwise
from perturbmax.model._reduction import reduce_model

CHAINS = LANES
FEWEST_DRAWS = 200  # of each chain: the diagnostics cannot judge fewer
_LARGEST_R_HAT = 1.05
_FEWEST_EFFECTIVE_SAMPLES = 100
_WATCHED_VARIABLES = 12
_UPDATES_AT_ONCE = 2**18
_START_ATTEMPTS = (30, 300, 3000)


class _Mover(Protocol):
    def advance(self, draws: int, thin: int) -> Integers:
        """Labels of shape (draws, CHAINS, n), `thin` sweeps apart."""


def _feasible_start(model: Model, generator: np.random.Generator, limits: Limits) -> Particles:
    landscape = Landscape(reduce_model(model))
    particles = Particles(landscape, CHAINS, generator)
    for steps in _START_ATTEMPTS:
        if not particles.totals(landscape.hard).any():
            break
        for penalty in np.geomspace(0.5, 30, steps):
            limits.check_time("the search for a feasible start")
            particles.sweep(landscape.tempered(0.0, penalty))
    feasible = np.flatnonzero(particles.totals(landscape.hard) == 0)
    if not len(feasible):
        raise NotFoundError('no chain found a feasible start; try the method "smc"')
    particles.replace(np.resize(feasible, CHAINS))
    return particles


class _SingleSite:
    def __init__(self, start: Particles, *, metropolis: bool) -> None:
        self._particles, self._metropolis = start, metropolis
        self._scores = start.landscape.tempered(1.0, math.inf)

    def advance(self, draws: int, thin: int) -> Integers:
        blocks = self._particles.blocks
        trace = np.empty((draws, *blocks.shape[1:]), blocks.dtype)
        self._particles.sweep(self._scores, thin, metropolis=self._metropolis, trace=trace)
        return self._particles.landscape.model.to_labels(trace.transpose(0, 2, 1))


class _SwendsenWang:
    def __init__(self, model: Model, start: Particles, generator: np.random.Generator) -> None:
        self._unary, self._edges, self._bonds = _as_potts(model)
        self._labels = np.ascontiguousarray(start.landscape.model.to_labels(start.states).T)
        self._generator = generator
        count = len(self._unary) + len(self._edges)
        self._scratch = (
            np.zeros(count + -count % LANES),
            np.zeros(len(self._unary), np.int64),
            np.zeros_like(self._unary),
        )

    def advance(self, draws: int, thin: int) -> Integers:
        from perturbmax._kernels.clusters import update

        trace, key = np.empty((draws, *self._labels.shape), self._labels.dtype), np.uint64(new_key(self._generator))
        update(self._unary, self._edges, self._bonds, self._labels, key, thin, self._scratch, trace)
        return trace.transpose(0, 2, 1)


def _as_potts(model: Model) -> tuple[Floats, Integers, Floats]:
    """Fields, edges and signed bond probabilities. Any finite binary table is a Potts table plus fields."""
    unary, edges, tables = as_pairwise(model, "Swendsen-Wang")
    states = unary.shape[1]
    if states == 1:
        return unary, edges[:0], np.zeros(0)
    usable: Any = np.isfinite(tables).all(axis=(1, 2))
    tables = np.where(usable[:, None, None], tables, 0.0)
    rows, columns = tables.mean(axis=2), tables.mean(axis=1)
    rest = tables - rows[:, :, None] - columns[:, None, :]
    weights = rest[:, 0, 0] - rest[:, 0, 1]
    misfit = np.abs(rest - rest[:, :1, 1:2] - weights[:, None, None] * np.eye(states)).max(axis=(1, 2), initial=0)
    usable &= (misfit <= 1e-12 * (1 + np.abs(tables).max(axis=(1, 2), initial=0))) & (
        (weights > -1e-12) | (states == 2)
    )
    for edge in np.flatnonzero(~usable)[:1]:
        raise UnsupportedModelError(
            f"Swendsen-Wang needs finite binary or attractive Potts edges, but edge {tuple(edges[edge].tolist())} is "
            'neither; use the method "gibbs"'
        )
    np.add.at(unary, edges.T, np.stack([rows, columns]))
    return unary, edges, -np.sign(weights) * np.expm1(-np.abs(weights)) * ((weights > 0) | (states == 2))


@dataclass(frozen=True)
class ChainRun:
    count: int
    frequencies: Floats  # (CHAINS, n, k)
    labels: Integers  # (kept draws, CHAINS, n)
    mixing: dict[str, Any]  # the fields that chain results add


def run_chains(
    model: Model, method: str, samples: int, generator: np.random.Generator, limits: Limits, *, thin: int, keep: bool
) -> ChainRun:
    """Discard as many sweeps as the first half of the run takes, then draw `samples` in all, or what time allows."""
    count, states = model.num_variables, model.max_cardinality
    draws = 2 * math.ceil(max(samples / CHAINS, FEWEST_DRAWS) / 2)
    limits.check_memory(CHAINS * (count * (40 * states + 60 + keep * draws) + 12 * _WATCHED_VARIABLES * draws), method)
    start = _feasible_start(model, generator, limits)
    mover: _Mover
    if method == "swendsen-wang":
        mover = _SwendsenWang(model, start, generator)
    else:
        mover = _SingleSite(start, metropolis=method == "metropolis")
    watched = np.unique(np.linspace(0, count - 1, _WATCHED_VARIABLES).astype(int))
    halves: Floats = np.zeros((2, CHAINS * count, states))
    lengths = [0, 0]
    scores, traces, kept = [], [], [np.zeros((0, CHAINS, count), label_dtype(states))]
    with Progress(draws * 3 // 2, method, unit="draw") as progress:
        for _ in _pieces(mover, count, draws // 2, thin, limits.share(0.2), progress):
            pass
        for half, share in enumerate((0.3, 0.45)):
            for piece in _pieces(mover, count, draws // 2, thin, limits.share(share), progress):
                count_labels(piece.reshape(len(piece), -1), halves[half])
                lengths[half] += len(piece)
                scores.append(model._score_rows(piece.reshape(-1, count)).reshape(-1, CHAINS))
                traces.append(piece[:, :, watched])
                kept.extend([piece] * keep)
    halves = halves.reshape(2, CHAINS, count, states)
    mixing = _judge(method, halves, lengths, np.concatenate(scores), np.concatenate(traces))
    return ChainRun(CHAINS * sum(lengths), halves.sum(axis=0) / sum(lengths), np.concatenate(kept), mixing)


def _pieces(
    mover: _Mover, variables: int, draws: int, thin: int, limits: Limits, progress: Progress
) -> Iterator[Integers]:
    step = max(2, _UPDATES_AT_ONCE // (CHAINS * variables * thin))
    for start in range(0, draws, step):
        size = min(step, draws - start)
        yield np.ascontiguousarray(mover.advance(size, thin))
        progress.advance(size)
        if not limits.seconds_left:
            return


def _judge(method: str, halves: Floats, lengths: list[int], scores: Floats, traces: Integers) -> dict[str, Any]:
    shares = (halves / np.reshape(lengths, (2, 1, 1, 1))).reshape(2 * CHAINS, -1)
    parts = np.split(scores - scores[0, 0], lengths[:1])
    means = np.column_stack([shares, np.concatenate([part.mean(axis=0) for part in parts])])
    variances = np.column_stack([shares * (1 - shares), np.concatenate([part.var(axis=0) for part in parts])])
    r_hat = split_r_hat(means, variances, min(lengths))
    effective = min(effective_samples(trace) for trace in (scores, *traces.transpose(2, 0, 1)))
    mixed = r_hat <= _LARGEST_R_HAT and effective >= _FEWEST_EFFECTIVE_SAMPLES and sum(lengths) >= FEWEST_DRAWS
    if not mixed:
        warnings.warn(
            f"the {method} chains have not mixed (R-hat {r_hat:.3g}, effective sample size {effective:.0f}); "
            'draw more samples, raise thin, or use the method "smc"',
            AccuracyWarning,
            stacklevel=2,
        )
    return {"r_hat": r_hat, "effective_samples": effective, "mixed": mixed}
