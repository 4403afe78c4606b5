"""A contraction of any size, cut into pieces between which Ctrl-C and the time limit get through."""

import math
from collections.abc import Collection

import numpy as np

from perturbmax._core import Limits
from perturbmax.exact._algebra import Algebra, Table

WORK = "exact elimination"
_MOST_ENTRIES = 2**23  # of a table that is handled whole


def contract(algebra: Algebra, first: Table, second: Table, reduced: Collection[int], limits: Limits) -> Table:
    """The product of two tables, reduced over some variables that both hold."""
    if first.values.size < second.values.size:
        first, second = second, first
    algebra.make_room(first, second)
    if first.values.size * second.values.size <= min(_MOST_ENTRIES, algebra.most_terms):
        return algebra.contract(first, second, reduced)
    sizes = dict(zip(first.scope + second.scope, first.values.shape + second.values.shape, strict=True))
    outer = _outer_variables(first, sizes, reduced, algebra.most_terms)
    if not outer:
        return algebra.contract(first, second, reduced)

    kept = [variable for variable in outer if variable not in reduced]
    summed = [variable for variable in outer if variable in reduced]
    result = None
    for states in np.ndindex(*(sizes[variable] for variable in outer)):
        limits.check_time(WORK)
        held = dict(zip(outer, states, strict=True))
        piece = algebra.contract(_holding(first, held), _holding(second, held), reduced)
        if result is None:
            values = np.empty([sizes[variable] for variable in (*kept, *piece.scope)], piece.values.dtype)
            high = piece.high + sum(math.log(sizes[variable]) for variable in summed)
            result = Table((*kept, *piece.scope), values, piece.shift, piece.low, high)
        target = result.values[*(held[variable] for variable in kept), ...]
        is_first_term = not any(held[variable] for variable in summed)
        target[...] = piece.values if is_first_term else algebra.merge(target, piece.values)
    assert result is not None
    return result


def _outer_variables(first: Table, sizes: dict[int, int], reduced: Collection[int], most_terms: int) -> list[int]:
    """The variables to loop over, so that each piece is small. Reduced ones come last: their pieces need merging."""
    inner = dict(sizes)
    outer = []
    for variable in sorted(sizes, key=reduced.__contains__):
        input_entries = math.prod(inner.get(other, 1) for other in first.scope)
        result_entries = math.prod(size for other, size in inner.items() if other not in reduced)
        if max(input_entries, result_entries) <= _MOST_ENTRIES and math.prod(inner.values()) <= most_terms:
            break
        outer.append(variable)
        del inner[variable]
    return outer


def _holding(table: Table, held: dict[int, int]) -> Table:
    """A view of the table with some variables at given states."""
    index = (held.get(variable, slice(None)) for variable in table.scope)
    scope = tuple(variable for variable in table.scope if variable not in held)
    return Table(scope, table.values[*index, ...], table.shift, table.low, table.high)
