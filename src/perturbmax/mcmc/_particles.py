"""Many states of one model, moved together by single-site sweeps at any temperature."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np

from perturbmax._core import LANES, Floats, Integers, TooLargeError, aligned_zeros, new_key
from perturbmax._kernels import single_site
from perturbmax._kernels.single_site import Links, Scores
from perturbmax.model._factor_graph import factor_graph, joined, starts_of
from perturbmax.model._factors import FactorGroup
from perturbmax.model._reduction import ReducedModel

_MOST_STATES = 2**16
# What one particle's sweep and score cost, roughly.
_SECONDS_PER_VARIABLE = 2.2e-9
_SECONDS_PER_LINK = 0.35e-9
_SECONDS_PER_STATE = 1.0e-9
_SECONDS_PER_LOOKUP = 0.55e-9


class Landscape:
    """A model's score in two parts: `soft`, which is finite, and `hard`, which counts the broken constraints.

    A forbidden entry gets its table's lowest finite score in `soft`, so breaking a constraint never pays.
    """

    def __init__(self, model: ReducedModel) -> None:
        if model.cardinalities.max() > _MOST_STATES:
            raise TooLargeError(f"chains and particles take variables of at most {_MOST_STATES} states")
        self.model = model
        unary = np.where(model.unary > -np.inf, model.unary, 0.0)
        unary = np.pad(unary, ((0, 0), (0, unary.shape[1] == 1)))
        self.constant = model.constant
        edges, couplings, general = [], [], []
        for group in model.groups:
            linear: Any = np.isfinite(group.tables).reshape(len(group.tables), -1).all(axis=1) & (
                group.tables.shape[1:] == (2, 2)
            )
            if linear.any():
                edges.append(group.scopes[linear])
                couplings.append(self._linearise(group.take(linear), unary))
            if not linear.all():
                general.append(group.take(~linear))
        ends = joined(edges).reshape(-1, 2)
        order = np.argsort(ends.ravel(), kind="stable")
        self.links = Links(starts_of(np.bincount(ends.ravel(), minlength=len(unary))), ends[:, ::-1].ravel()[order])
        self.graph, tables = factor_graph(model.cardinalities, general)
        forbidden = tables == -np.inf
        if forbidden.any():
            lowest = np.minimum.reduceat(np.where(forbidden, np.inf, tables), self.graph.first_entry[:-1])
            tables = np.where(forbidden, np.repeat(lowest, np.diff(self.graph.first_entry)), tables)
        self.soft = Scores(unary, np.repeat(joined(couplings, np.float64), 2)[order], tables)
        self.hard = Scores(0 * unary, 0 * self.soft.couplings, forbidden.astype(float)) if forbidden.any() else None
        self.seconds_per_sweep = self._modelled_seconds()

    def _linearise(self, group: FactorGroup, unary: Floats) -> Floats:
        neither, second, first, both = group.tables.reshape(-1, 4).T
        self.constant += float(neither.sum())
        np.add.at(unary[:, 1], group.scopes.T, np.stack([first - neither, second - neither]))
        return both + neither - first - second

    def _modelled_seconds(self) -> float:
        states = self.model.cardinalities
        lookups = (states[self.graph.variable_of] + 1).sum() + len(self.graph.first_slot) * (
            1 + (self.hard is not None)
        )
        return float(
            len(states) * _SECONDS_PER_VARIABLE
            + len(self.links.neighbours) * _SECONDS_PER_LINK
            + states[states > 2].sum() * _SECONDS_PER_STATE
            + lookups * _SECONDS_PER_LOOKUP
        )

    @property
    def largest_step(self) -> float:
        """About the most that one factor can change the score by."""
        parts = (np.ptp(self.soft.unary, axis=1), np.abs(self.soft.couplings), np.ptp(np.append(self.soft.tables, 0)))
        return float(max(np.max(part, initial=0.0) for part in parts))

    def tempered(self, inverse_temperature: float, penalty: float) -> Scores:
        """`penalty` is the cost of each broken constraint, and may be inf."""
        unary, couplings, tables = (inverse_temperature * part for part in self.soft)
        if self.hard is not None:
            tables[self.hard.tables > 0] -= penalty
        return Scores(unary, couplings, tables)


class Particles:
    """Starts from uniform states. `count` is a multiple of LANES. A pool's threads change no result."""

    def __init__(
        self,
        landscape: Landscape,
        count: int,
        generator: np.random.Generator,
        pool: Executor | None = None,
        threads: int = 1,
    ) -> None:
        self.landscape, self.count, self._generator = landscape, count, generator
        self._pool, self._threads = pool, threads
        cardinalities = landscape.model.cardinalities
        dtype = np.uint8 if cardinalities.max() <= 256 else np.uint16
        self.blocks = np.zeros((count // LANES, len(cardinalities), LANES), dtype)
        self._spare = np.empty_like(self.blocks)
        self._no_trace = self.blocks[:0].copy()
        self.sweep(landscape.tempered(0.0, 0.0))

    @property
    def states(self) -> Integers:
        """Shape (count, n)."""
        return self.blocks.transpose(0, 2, 1).reshape(self.count, -1)

    def _in_parts(self, work: Callable[[int, int], None]) -> None:
        if self._pool is None or self._threads == 1:
            work(0, len(self.blocks))
        else:
            bounds = np.linspace(0, len(self.blocks), self._threads + 1).astype(int).tolist()
            list(self._pool.map(work, bounds[:-1], bounds[1:]))

    def sweep(self, scores: Scores, sweeps: int = 1, *, metropolis: bool = False, trace: Any = None) -> None:
        key, landscape = np.uint64(new_key(self._generator)), self.landscape
        trace = self._no_trace if trace is None else trace

        def work(start: int, stop: int) -> None:
            local = aligned_zeros(scores.unary.shape[1] * LANES, np.float64)
            states = self.blocks[start:stop]
            single_site.sweep(
                landscape.graph, landscape.links, scores, states, key, start, sweeps, metropolis, local, trace
            )

        self._in_parts(work)

    def totals(self, scores: Scores | None) -> Floats:
        totals, landscape = np.zeros(self.count), self.landscape

        def work(start: int, stop: int) -> None:
            single_site.total_scores(
                landscape.graph, landscape.links, scores, self.blocks[start:stop], totals[start * LANES :]
            )

        if scores is not None:
            self._in_parts(work)
        return totals

    def replace(self, parents: Integers) -> None:
        single_site.copy_particles(self.blocks, parents, self._spare)
        self.blocks, self._spare = self._spare, self.blocks
