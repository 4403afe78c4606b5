"""What all three methods train on, and the way back from their weights to the user's own features."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, RandomSource
from perturbmax.learning._labeling.batch import Batch
from perturbmax.learning._labeling.scaling import Scaling, squared_norms
from perturbmax.solvers import SolverChoice


class Weights(NamedTuple):
    """A variable scores features @ slopes + intercept, and an edge the sum of its features times their tables."""

    slopes: Floats  # (features, k)
    intercept: Floats  # (k,)
    tables: Floats  # (edge features, k, k)

    def unary_scores(self, batch: Batch) -> Floats:
        """Shape (variables, k)."""
        scores = np.ascontiguousarray(batch.features @ self.slopes)
        scores += self.intercept
        return scores


class Penalties(NamedTuple):
    """On the slopes and the intercept, and on the tables."""

    penalty: float
    pair_penalty: float

    def of(self, weights: Weights) -> float:
        """What they add to the objective."""
        unary = np.vdot(weights.slopes, weights.slopes) + np.vdot(weights.intercept, weights.intercept)
        return float(self.penalty * unary + self.pair_penalty * np.vdot(weights.tables, weights.tables)) / 2


class Options(NamedTuple):
    """`GraphLabeler`'s arguments, checked."""

    method: str
    attractive: bool  # the tables are zero off their diagonals, and nowhere negative
    symmetric: bool
    smoothing: float
    standardize: bool
    solver: SolverChoice | None
    tol: float
    max_iter: int | None
    rng: RandomSource


class Trained(NamedTuple):
    """What a trainer returns. The weights are on the standardised features."""

    weights: Weights
    objective: float
    relative_gap: float | None
    passes: int


class Problem:
    """Labelled examples, with standardised features.

    Args:
        batch, labels: the examples, and each variable's label as a number below `states`.
        example_weights: all positive.

    Attributes:
        total_weight: of the variables, each of which has its example's.
        shares: each variable's part of that.
        norms: squared, of each variable's features, with a 1 for the intercept.
        mean_norm, mean_edge_norm: their mean, and the same for the edges' features.
    """

    def __init__(self, batch: Batch, labels: Integers, example_weights: Floats, states: int, options: Options) -> None:
        self.labels = labels
        self.states = states
        self.options = options
        self.total_weight = float(example_weights @ batch.sizes)
        self.example_shares = example_weights / self.total_weight
        self.shares = np.repeat(self.example_shares, batch.sizes)
        self._scaling = Scaling.none(batch.features.shape[1])
        self._edge_scaling = Scaling.none(batch.edge_features.shape[1])
        for matrix in (batch.features, batch.edge_features):
            if not isinstance(matrix, np.ndarray):
                matrix.sum_duplicates()  # the norms need it, and a batch's sparse matrices are its own
        edge_shares = np.repeat(self.example_shares, np.diff(batch.edge_starts))
        if options.standardize:
            self._scaling = Scaling.of(batch.features, self.shares, may_centre=True)
            self._edge_scaling = Scaling.of(batch.edge_features, edge_shares, may_centre=False)
        features = self._scaling.apply(batch.features)
        self.batch = replace(batch, features=features, edge_features=self._edge_scaling.apply(batch.edge_features))
        self.norms = squared_norms(features) + 1
        self.mean_norm = float(self.shares @ self.norms)
        edge_norms = squared_norms(self.batch.edge_features)
        self.mean_edge_norm = float(np.average(edge_norms, weights=edge_shares)) if edge_norms.any() else 1.0

    @property
    def loops_per_variable(self) -> float:
        """The edges beyond those of a tree in each example, over the variables."""
        spare_edges = np.diff(self.batch.edge_starts) - np.maximum(self.batch.sizes - 1, 0)
        return float(self.example_shares @ np.maximum(spare_edges, 0))

    def zero_weights(self) -> Weights:
        states = self.states
        tables = np.zeros((self.batch.edge_features.shape[1], states, states))
        return Weights(np.zeros((self.batch.features.shape[1], states)), np.zeros(states), tables)

    def in_original_units(self, weights: Weights) -> Weights:
        slopes = weights.slopes / self._scaling.scale[:, None]
        intercept = weights.intercept - self._scaling.centre @ slopes
        return Weights(slopes, intercept, weights.tables / self._edge_scaling.scale[:, None, None])
