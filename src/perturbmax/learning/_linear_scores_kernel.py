"""Linear unary scores on centred features, for dense or sparse rows, without ever centring a sparse row.

Row u of the weights is `sums[u] - totals[u] * centre`, and its intercept is `totals[u]` times a constant.
"""

from typing import Any, NamedTuple

from perturbmax._core.compiled import advance, inline, load, multiply_add, pointer, prefetch, splat, store, sum_lanes

_VALUES_IN_A_CACHE_LINE = 8
WIDTH = 16  # dense rows are padded to a multiple of this


class Rows(NamedTuple):
    values: Any
    columns: Any  # empty if the rows are dense
    starts: Any
    along_centre: Any  # each row's product with the centre
    norms: Any  # squared, of the centred row with its intercept feature
    constant: float  # the same for a row of zeros


class Weights(NamedTuple):
    sums: Any  # (n * k, features)
    totals: Any
    along_centre: Any  # each row of `sums` times the centre
    pairs: Any  # (edges, k, k)


@inline
def prefetch_row(rows: Rows, row: int) -> None:
    for place in range(rows.starts[row], rows.starts[row + 1], _VALUES_IN_A_CACHE_LINE):
        prefetch(pointer(rows.values), place)


@inline
def unary_score(rows: Rows, weights: Weights, row: int, unit: int) -> float:
    start, stop, own = rows.starts[row], rows.starts[row + 1], pointer(weights.sums[unit])
    values, product = advance(pointer(rows.values), start), 0.0
    if len(rows.columns):
        for place in range(stop - start):
            product += values[place] * own[rows.columns[start + place]]
    else:
        partial = splat(0.0, WIDTH)
        for place in range(0, stop - start, WIDTH):
            partial = multiply_add(load(values, place, WIDTH), load(own, place, WIDTH), partial)
        product = sum_lanes(partial)
    return product - weights.along_centre[unit] + weights.totals[unit] * (rows.constant - rows.along_centre[row])


@inline
def add_row(rows: Rows, weights: Weights, row: int, unit: int, amount: float) -> None:
    start, stop, own = rows.starts[row], rows.starts[row + 1], pointer(weights.sums[unit])
    values = advance(pointer(rows.values), start)
    if len(rows.columns):
        for place in range(stop - start):
            own[rows.columns[start + place]] += amount * values[place]
    else:
        for place in range(0, stop - start, WIDTH):
            store(own, place, multiply_add(load(values, place, WIDTH), amount, load(own, place, WIDTH)))
    weights.totals[unit] += amount
    weights.along_centre[unit] += amount * rows.along_centre[row]
