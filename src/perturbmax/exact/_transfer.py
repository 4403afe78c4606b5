"""ln Z of a 4-connected grid by transfer matrices: elimination a row at a time, in a few matrix products."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perturbmax._core import Cost, Floats, Limits, Price, Rank, aligned_zeros
from perturbmax.exact._contraction import WORK
from perturbmax.model import Model, lattice_of

_MOST_ROW_STATES = 2**24
_BLOCK_STATES = 16
_SAFE_LOG_RANGE = 600.0
_BYTES_PER_ENTRY = 24  # a table, its successor, and room for temporaries


class Strip(NamedTuple):
    """A grid, turned so that its rows are the shorter side."""

    unary: Floats  # (rows, columns, k)
    along: Floats  # the weights within each row
    across: Floats  # the weights between rows
    constant: float

    @property
    def block(self) -> int:
        """How many columns one transfer matrix covers."""
        return max(1, int(math.log(_BLOCK_STATES + 0.5, self.unary.shape[2])))

    @property
    def row_bytes(self) -> int:
        """Of the tables that hold one row's factors."""
        _, columns, states = self.unary.shape
        entries = 2 * states ** (columns // 2 + 1) + math.ceil(columns / self.block) * states ** (2 * self.block)
        return entries * _BYTES_PER_ENTRY

    def cost(self) -> Cost:
        rows, columns, states = self.unary.shape
        seconds = rows * (columns * states**columns * Price.TRANSFERRED_ENTRY + Price.ARRAY_CALL)
        memory = (states**columns + rows * columns) * _BYTES_PER_ENTRY + 2 * self.row_bytes
        return Cost(Rank.EXACT, seconds, memory, least_seconds=seconds)


def as_strip(model: Model, limits: Limits) -> Strip | None:
    """None where general elimination is needed: other models, wide rows, hard zeros, or scores beyond float range."""
    lattice = lattice_of(model)
    if (
        lattice is None
        or lattice.table is not None
        or lattice.offsets != ((0, 1), (1, 0))
        or model.max_cardinality == 1
    ):
        return None
    horizontal, vertical = lattice.weights_by_offset()
    if model.shape[1] > model.shape[0]:
        strip = Strip(lattice.unary.transpose(1, 0, 2), vertical.T, horizontal.T, lattice.constant)
    else:
        strip = Strip(lattice.unary, horizontal, vertical, lattice.constant)
    if min(model.shape) * math.log(model.max_cardinality) > math.log(_MOST_ROW_STATES):
        return None
    cost = strip.cost()
    if cost.memory > limits.room or cost.seconds > limits.seconds_allowed or strip.unary.min() == -np.inf:
        return None
    # No entry of a row's vector is further below its largest than the factors that touch that row allow.
    within_row = np.ptp(strip.unary, axis=2).sum(axis=1) + np.abs(strip.along).sum(axis=1)
    between_rows = np.abs(strip.across).sum(axis=1)
    return strip if 2 * (within_row.max() + between_rows.max(initial=0)) <= _SAFE_LOG_RANGE else None


class _Row(NamedTuple):
    transfers: list[Floats]  # from the row above, for each block of columns
    left: Floats  # the row's own factors, as two tables that share the middle column
    right: Floats


def strip_log_partition(strip: Strip, limits: Limits) -> float:
    """The vector holds the weight of each labelling of the current row, over the scales taken out so far."""
    _, columns, states = strip.unary.shape
    log_z = strip.constant + float(strip.unary.max(axis=2).sum())
    vector, spare = (aligned_zeros(states**columns, np.float64) for _ in range(2))
    vector += 1.0
    for row in _rows(strip, limits):
        for matrix in row.transfers:
            limits.check_time(WORK)
            # Summing out the leading columns and appending their successors turns the axes once a row.
            product = np.matmul(vector.reshape(len(matrix), -1).T, matrix, out=spare.reshape(-1, len(matrix)))
            vector, spare = product, vector
        scale = vector.item(0)  # any entry will do, since `as_strip` has bounded their range
        log_z += math.log(scale)
        vector = vector.reshape(len(row.left), states, -1)
        vector *= row.left / scale
        vector *= row.right
    return log_z + math.log(vector.sum())


def _rows(strip: Strip, limits: Limits) -> Iterator[_Row]:
    """Their tables are built for many rows at once, which saves Python time."""
    count, columns, states = strip.unary.shape
    middle = columns // 2
    for rows in limits.pieces(count, strip.row_bytes, WORK):
        unary = strip.unary[rows] - strip.unary[rows].max(axis=2, keepdims=True)
        along = strip.along[rows]
        lefts = _chain_weights(unary[:, : middle + 1], along[:, :middle]).reshape(len(unary), -1, states, 1)
        unary[:, middle] = 0.0
        rights = _chain_weights(unary[:, middle:], along[:, middle:]).reshape(len(unary), states, -1)
        first_gap = max(rows.start - 1, 0)
        across = strip.across[first_gap : rows.stop - 1]
        blocks = (across[:, start : start + strip.block] for start in range(0, columns, strip.block))
        transfers = [_transfer_matrices(weights, states) for weights in blocks]
        for row, left, right in zip(range(rows.start, rows.stop), lefts, rights, strict=True):
            yield _Row([matrices[row - 1 - first_gap] for matrices in transfers] if row else [], left, right)


def _chain_weights(unary: Floats, weights: Floats) -> Floats:
    """For each row, the weight of every labelling of some adjacent columns."""
    rows, columns, states = unary.shape
    scores, agree = unary[:, -1], np.eye(states)
    for column in reversed(range(columns - 1)):
        pair = unary[:, column, :, None] + weights[:, column, None, None] * agree
        scores = pair[..., None] + scores.reshape(rows, 1, states, -1)
    return np.exp(scores.reshape(rows, -1))


def _transfer_matrices(weights: Floats, states: int) -> Floats:
    """For each pair of adjacent rows, the weight between any two labellings of a few columns."""
    pairs, columns = weights.shape
    labels = np.arange(states**columns) // states ** np.arange(columns - 1, -1, -1)[:, None] % states
    agree = labels[:, :, None] == labels[:, None, :]
    return np.exp(weights @ agree.reshape(columns, -1)).reshape(pairs, *agree.shape[1:])
