"""Standardised features, laid out for the kernels, and the way back to weights on the user's own features."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from perturbmax._core import Floats
from perturbmax.learning._linear_scores_kernel import WIDTH, Rows, Weights

INTERCEPT_FEATURE = 5.0  # so an intercept pays 1/25 of a weight's penalty
_WIDEST_RANGE = 8.0  # in scales; it stops a rare indicator from being blown up by its small deviation
_CONSTANT = 1e-12


class Design:
    centre: Floats
    scale: Floats

    def __init__(self, features: Any, standardize: bool) -> None:
        count, self.width = features.shape
        self.centre, self.scale = (
            _centre_and_scale(features) if standardize else (np.zeros(self.width), np.ones(self.width))
        )
        padded = self.width + -self.width % WIDTH
        self._implicit_centre = np.zeros(padded)
        if sparse.issparse(features):
            matrix = sparse.csr_array(features @ sparse.diags_array(1 / self.scale))
            matrix.sum_duplicates()
            self._implicit_centre[: self.width] = self.centre / self.scale
            matrix.resize((count, padded))
            layout = matrix.data, np.append(matrix.indices, 0).astype(np.int64), matrix.indptr.astype(np.int64)
        else:
            matrix = np.zeros((count, padded))
            matrix[:, : self.width] = (features - self.centre) / self.scale
            layout = matrix.ravel(), np.zeros(0, np.int64), np.arange(count + 1) * padded
        self._matrix, along = matrix, matrix @ self._implicit_centre
        constant = float(self._implicit_centre @ self._implicit_centre) + INTERCEPT_FEATURE**2
        self.rows = Rows(*layout, along, (matrix * matrix).sum(axis=1) - 2 * along + constant, constant)

    def zero_weights(self, variables: int, states: int, edges: int) -> Weights:
        units = variables * states
        sums = np.zeros((units, len(self._implicit_centre)))
        return Weights(sums, np.zeros(units), np.zeros(units), np.zeros((edges, states, states)))

    def _standardised(self, weights: Weights) -> tuple[Floats, Floats]:
        return weights.sums - np.outer(weights.totals, self._implicit_centre), weights.totals * INTERCEPT_FEATURE**2

    def squared_norm(self, weights: Weights) -> float:
        slopes, intercepts = self._standardised(weights)
        return float(np.square(slopes).sum() + np.square(intercepts / INTERCEPT_FEATURE).sum())

    def scores(self, weights: Weights) -> Floats:
        """Every example's unary scores, shape (examples, n * k)."""
        slopes, intercepts = self._standardised(weights)
        return self._matrix @ slopes.T + (intercepts - slopes @ self._implicit_centre)

    def in_original_units(self, weights: Weights) -> tuple[Floats, Floats]:
        """Slopes of shape (n, k, features) and intercepts of shape (n, k)."""
        slopes, intercepts = self._standardised(weights)
        slopes = slopes[:, : self.width] / self.scale
        states = weights.pairs.shape[1]
        return slopes.reshape(-1, states, self.width), (intercepts - slopes @ self.centre).reshape(-1, states)


def _centre_and_scale(features: Any) -> tuple[Floats, Floats]:
    if sparse.issparse(features):
        centre, variance = mean_variance_axis(sparse.csr_matrix(features), 0)
        span = (features.max(axis=0) - features.min(axis=0)).toarray().ravel()
    else:
        centre, variance, span = features.mean(axis=0), features.var(axis=0), np.ptp(features, axis=0)
    constant = span <= _CONSTANT * np.abs(centre)
    return centre, np.where(
        constant, np.maximum(np.abs(centre), 1.0), np.maximum(np.sqrt(variance), span / _WIDEST_RANGE)
    )
