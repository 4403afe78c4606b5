"""Grid models, held as a few dense arrays, and the spin glasses of the papers."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import (
    Floats,
    Integers,
    InvalidInputError,
    RandomSource,
    as_count,
    as_generator,
    as_positive,
    as_scores,
    check_choice,
    check_shape,
    checked_scores,
    frozen,
)
from perturbmax.model._factors import FactorGroup
from perturbmax.model._model import Model

_ALL, _HEAD, _TAIL = slice(None), slice(None, -1), slice(1, None)
# For each direction, the pixels at the two ends of its edges.
EDGE_ENDS = {
    "horizontal": ((_ALL, _HEAD), (_ALL, _TAIL)),
    "vertical": ((_HEAD, _ALL), (_TAIL, _ALL)),
    "diagonal": ((_HEAD, _HEAD), (_TAIL, _TAIL)),
    "antidiagonal": ((_HEAD, _TAIL), (_TAIL, _HEAD)),
}


FRAME_TOP = 2
_FRAME_BLOCK = 16
_ALIASING_COLUMNS = 512  # rows of a multiple of this length would compete for the same cache sets


def _blank_frame(shape: tuple[int, ...], directions: int) -> Floats:
    """Room for each weight at its edge's upper pixel (or right pixel, if horizontal), inside a margin of zeros.

    The grid cut reads this array as it stands, so it needs no copy of the weights and no tests for borders.
    """
    pitch = (shape[1] // _FRAME_BLOCK + 1) * _FRAME_BLOCK
    pitch += _FRAME_BLOCK * (pitch % _ALIASING_COLUMNS == 0)
    return np.zeros((directions, 2 * FRAME_TOP + (shape[0] // 4 + 1) * 4, pitch))


def _weights_in(frame: Floats, shape: tuple[int, ...]) -> dict[str, Floats]:
    pixels = frame[:, FRAME_TOP : FRAME_TOP + shape[0], : shape[1]]
    places = {name: ends[name == "horizontal"] for name, ends in EDGE_ENDS.items()}
    return {name: plane[place] for (name, place), plane in zip(places.items(), pixels, strict=False)}


class GridModel(Model):
    """A Potts model on an image grid. Build one with `grid_model`."""

    def __init__(self, unary: Floats, frame: Floats, constant: float = 0.0) -> None:
        self._unary = unary
        self._frame = frame
        self._constant = constant
        self._shape = unary.shape[:2]
        self._weights = _weights_in(frame, self._shape)
        self._cardinalities = np.broadcast_to(np.int64(unary.shape[2]), self.num_variables)
        self.max_cardinality = unary.shape[2]

    @property
    def unary(self) -> Floats:
        """Each pixel's score for each label, shape (H, W, k)."""
        return self._unary

    @property
    def weights(self) -> dict[str, Floats]:
        """The edge weights by direction, under the names of `grid_model`'s arguments."""
        return dict(self._weights)

    def _edges(self, pixels: Any) -> Iterator[tuple[Floats, Any, Any]]:
        """Each direction's weights, with the entries of `pixels` (..., H, W) at its edges' two ends."""
        for direction, weights in self._weights.items():
            first, second = EDGE_ENDS[direction]
            yield weights, pixels[..., *first], pixels[..., *second]

    def _groups(self) -> tuple[FactorGroup, ...]:
        numbers = np.arange(self.num_variables)
        agree = np.eye(self.max_cardinality, dtype=bool)
        parts = [(numbers[:, None], self._unary.reshape(len(numbers), -1))]
        for weights, first, second in self._edges(numbers.reshape(self.shape)):
            scopes = np.stack([first.ravel(), second.ravel()], axis=1)
            parts.append((scopes, np.where(agree, weights.reshape(-1, 1, 1), 0.0)))
        if self._constant:
            parts.append((np.zeros((1, 0), np.int64), np.array([self._constant])))
        starts = np.cumsum([0, *(len(scopes) for scopes, _ in parts)])
        return tuple(
            FactorGroup(scopes, tables, start + np.arange(len(scopes)))
            for start, (scopes, tables) in zip(starts, parts, strict=False)
            if len(scopes)
        )

    def _score_rows(self, labels: Integers) -> Floats:
        pixels = labels.reshape(-1, *self.shape)
        scores = np.full(len(labels), self._constant)
        for label in range(self.max_cardinality):
            scores += _sum_where(self._unary[..., label], pixels == label)
        for weights, first, second in self._edges(pixels):
            scores += _sum_where(weights, first == second)
        return scores

    def _observe(self, variables: Integers, labels: Integers) -> "GridModel":
        unary = self._unary.copy()
        rows = unary.reshape(self.num_variables, -1)
        for variable, label in zip(variables.tolist(), labels.tolist(), strict=True):
            rows[variable, :label] = rows[variable, label + 1 :] = -np.inf
        return GridModel(frozen(unary), self._frame, self._constant)


def _sum_where(scores: Floats, chosen: Any) -> Floats:
    """For each (H, W) mask in `chosen`, the sum of the scores that it selects."""
    if scores.size and scores.min() == -np.inf:  # multiplying would turn -inf * 0 into NaN
        return np.where(chosen, scores, 0.0).sum(axis=(1, 2))
    return np.einsum("ij,sij->s", scores, chosen)


def grid_model(
    unary: ArrayLike,
    horizontal: ArrayLike,
    vertical: ArrayLike,
    *,
    diagonal: ArrayLike | None = None,
    antidiagonal: ArrayLike | None = None,
) -> GridModel:
    """A model on an H x W grid, where an edge's weight counts when its two pixels have the same label.

    A single number in place of an array of weights serves every edge of that direction.

    Args:
        unary: shape (H, W, k).
        horizontal: shape (H, W-1); [r, c] joins (r, c) and (r, c+1).
        vertical: shape (H-1, W); [r, c] joins (r, c) and (r+1, c).
        diagonal: shape (H-1, W-1); [r, c] joins (r, c) and (r+1, c+1).
        antidiagonal: shape (H-1, W-1); [r, c] joins (r, c+1) and (r+1, c).
    """
    scores = as_scores(unary, "unary")
    if scores.ndim != 3 or scores.size == 0:
        raise InvalidInputError(f"unary must have shape (H, W, k), each at least 1, not {scores.shape}")
    given = {"horizontal": horizontal, "vertical": vertical}
    if diagonal is not None or antidiagonal is not None:
        given["diagonal"] = 0.0 if diagonal is None else diagonal
        given["antidiagonal"] = 0.0 if antidiagonal is None else antidiagonal
    frame = _blank_frame(scores.shape, len(given))
    for direction, target in _weights_in(frame, scores.shape).items():
        weights = checked_scores(given[direction], direction)
        if weights.ndim and (weights.size or target.size):
            check_shape(weights, target.shape, direction)
        if target.size:
            target[:] = weights
    return GridModel(scores, frozen(frame))


def spin_glass(
    shape: tuple[int, int],
    *,
    coupling: float = 1.0,
    attractive: bool = True,
    field: float = 1.0,
    field_law: Literal["normal", "uniform"] = "normal",
    rng: RandomSource = None,
) -> GridModel:
    """A random grid with the score sum_i h_i s_i + sum_ij w_ij s_i s_j, where s = 2 y - 1.

    Couplings w are U[0, coupling] if `attractive`, else U[-coupling, coupling]. Fields h are
    N(0, field^2), or U[-field, field] with `field_law="uniform"`.
    """
    if np.shape(shape) != (2,):
        raise InvalidInputError(f"shape must be (rows, columns), not {shape!r}")
    rows, columns = (as_count(side, "each side of the grid") for side in shape)
    coupling = as_positive(coupling, "coupling", or_zero=True)
    field = as_positive(field, "field", or_zero=True)
    check_choice(field_law, ("normal", "uniform"), "field_law")
    generator = as_generator(rng)
    if field_law == "normal":
        fields = generator.normal(0.0, field, (rows, columns))
    else:
        fields = generator.uniform(-field, field, (rows, columns))
    lowest = 0.0 if attractive else -coupling
    horizontal = generator.uniform(lowest, coupling, (rows, columns - 1))
    vertical = generator.uniform(lowest, coupling, (rows - 1, columns))
    # w s_i s_j = 2 w [y_i = y_j] - w
    grid = grid_model(np.stack([-fields, fields], axis=-1), 2 * horizontal, 2 * vertical)
    return GridModel(grid.unary, grid._frame, -float(horizontal.sum() + vertical.sum()))
