"""What the labelers' kernels share: reading a row of features, and vectors of labels."""

import numpy as np

from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    advance,
    inline,
    lane_numbers,
    load,
    multiply_add,
    pointer,
    select,
)
from perturbmax.learning._labeling.batch import WIDTH, Rows


@inline
def row_of(rows: Rows, row: int) -> tuple[Pointer, Pointer, int]:
    """Its values, their columns and their number."""
    start = pointer(rows.starts)[row]
    count = pointer(rows.starts)[row + 1] - start
    first_column = 0 if rows.is_dense else start
    return advance(pointer(rows.values), start), advance(pointer(rows.columns), first_column), count


@inline
def add_products(total: Lanes, rows: Rows, row: int, weights: Pointer, stride: int) -> Lanes:
    """The total, plus each of the row's values times its column's vector. Those lie `stride` apart."""
    values, columns, count = row_of(rows, row)
    for place in range(count):
        total = multiply_add(load(weights, columns[place] * stride, WIDTH), values[place], total)
    return total


@inline
def is_label(first: int, states: int) -> Lanes:
    """Which lanes of the vector that begins at label `first` hold a label, rather than padding."""
    return lane_numbers(WIDTH) < states - first


@inline
def without_padding(scores: Lanes, first: int, states: int) -> Lanes:
    """The same vector, with -inf where it holds no label."""
    return select(is_label(first, states), scores, -np.inf)
