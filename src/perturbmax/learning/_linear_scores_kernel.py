"""Reading and changing one unit's linear score, for dense or sparse rows. Both training kernels are built on it."""

from perturbmax._core.compiled import advance, inline, load, multiply_add, pointer, prefetch, splat, store, sum_lanes
from perturbmax.learning._linear_scores import WIDTH, Rows, Weights

_VALUES_IN_A_CACHE_LINE = 8


@inline
def prefetch_row(rows: Rows, row: int) -> None:
    """Start to fetch a row that will soon be needed."""
    for place in range(rows.starts[row], rows.starts[row + 1], _VALUES_IN_A_CACHE_LINE):
        prefetch(pointer(rows.values), place)


@inline
def unary_score(rows: Rows, weights: Weights, row: int, unit: int) -> float:
    """The unit's score for the centred row, with its intercept."""
    start = rows.starts[row]
    length = rows.starts[row + 1] - start
    values = advance(pointer(rows.values), start)
    sums = pointer(weights.sums[unit])
    product = 0.0
    if len(rows.columns):
        for place in range(length):
            product += values[place] * sums[rows.columns[start + place]]
    else:
        partial = splat(0.0, WIDTH)
        for place in range(0, length, WIDTH):
            partial = multiply_add(load(values, place, WIDTH), load(sums, place, WIDTH), partial)
        product = sum_lanes(partial)
    return product - weights.along_centre[unit] + weights.totals[unit] * (rows.constant - rows.along_centre[row])


@inline
def add_row(rows: Rows, weights: Weights, row: int, unit: int, amount: float) -> None:
    """Add `amount` times the centred row, with its intercept feature, to the unit's weights."""
    start = rows.starts[row]
    length = rows.starts[row + 1] - start
    values = advance(pointer(rows.values), start)
    sums = pointer(weights.sums[unit])
    if len(rows.columns):
        for place in range(length):
            sums[rows.columns[start + place]] += amount * values[place]
    else:
        for place in range(0, length, WIDTH):
            store(sums, place, multiply_add(load(values, place, WIDTH), amount, load(sums, place, WIDTH)))
    weights.totals[unit] += amount
    weights.along_centre[unit] += amount * rows.along_centre[row]
