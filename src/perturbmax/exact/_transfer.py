"""ln Z of a 4-connected grid by transfer matrices: elimination a row at a time, in a few matrix products."""

import math

import numpy as np

from perturbmax._core import Floats, Limits
from perturbmax.model._grid import GridModel
from perturbmax.model._model import Model

_MOST_ROW_STATES = 2**24
_BLOCK_STATES = 16
_SECONDS_PER_ENTRY = 1e-9
_SAFE_LOG_RANGE = 600.0
_BYTES_PER_ENTRY = 24  # a table, its successor, and room for temporaries


def grid_log_partition(model: Model, limits: Limits) -> float | None:
    """None where general elimination is needed: other models, hard zeros, or scores beyond float range."""
    if not isinstance(model, GridModel) or len(model.weights) != 2 or model.max_cardinality == 1:
        return None
    unary, (along, across) = model.unary, model.weights.values()
    if model.shape[1] > model.shape[0]:
        unary, along, across = unary.transpose(1, 0, 2), across.T, along.T
    rows, columns, states = unary.shape
    if columns * math.log(states) > math.log(_MOST_ROW_STATES):
        return None
    block = max(1, int(math.log(_BLOCK_STATES + 0.5, states)))
    tables = 2 * states ** (columns // 2 + 1) + math.ceil(columns / block) * states ** (2 * block)
    if (states**columns + rows * tables) * _BYTES_PER_ENTRY > limits.memory or min(
        unary.min(), model._frame.min()
    ) == -np.inf:
        return None
    # No entry of a row's vector is further below its largest than the factors that touch that row allow.
    spread = np.ptp(unary, axis=2).sum(axis=1) + np.abs(along).sum(axis=1)
    if 2 * (spread.max() + np.abs(across).sum(axis=1).max(initial=0)) > _SAFE_LOG_RANGE:
        return None
    if rows * columns * states**columns * _SECONDS_PER_ENTRY > min(limits.seconds_left, limits.patience):
        return None
    return model._constant + _sweep(unary, along, across, block)


def _sweep(unary: Floats, along: Floats, across: Floats, block: int) -> float:
    rows, columns, states = unary.shape
    tops = unary.max(axis=2, keepdims=True)
    unary = unary - tops
    # A row's own factors, as two tables that share the middle column.
    middle = columns // 2
    left = _chain_weights(unary[:, : middle + 1], along[:, :middle]).reshape(rows, -1, states, 1)
    unary[:, middle] = 0.0
    right = _chain_weights(unary[:, middle:], along[:, middle:]).reshape(rows, states, -1)
    transfers = [_transfer_matrices(across[:, start : start + block], states) for start in range(0, columns, block)]
    log_z, total = float(tops.sum()), 1.0
    vector, spare = np.ones(states**columns), np.empty(states**columns)
    for row in range(rows):
        for matrices in transfers if row else ():
            # Summing out the leading columns and appending their successors turns the axes once a row.
            size = matrices.shape[1]
            vector, spare = (
                np.matmul(vector.reshape(size, -1).T, matrices[row - 1], out=spare.reshape(-1, size)),
                vector,
            )
        vector = vector.reshape(left.shape[1], states, -1)
        vector *= left[row] / total
        vector *= right[row]
        total = float(vector.sum())
        log_z += math.log(total)
    return log_z


def _chain_weights(unary: Floats, weights: Floats) -> Floats:
    """For each row, the weight of every labelling of some adjacent columns."""
    rows, columns, states = unary.shape
    scores = unary[:, -1]
    for column in reversed(range(columns - 1)):
        pair = unary[:, column, :, None] + weights[:, column, None, None] * np.eye(states)
        scores = pair[..., None] + scores.reshape(rows, 1, states, -1)
    return np.exp(scores.reshape(rows, -1))


def _transfer_matrices(weights: Floats, states: int) -> Floats:
    """For each pair of adjacent rows, the weight between any two labellings of a few columns."""
    labels = np.indices([states] * weights.shape[1]).reshape(weights.shape[1], -1)
    agree = labels[:, :, None] == labels[:, None, :]
    return np.exp(np.tensordot(weights, agree, axes=1))
