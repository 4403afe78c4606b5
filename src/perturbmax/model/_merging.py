"""Adding up the factors that are on the same set of variables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from perturbmax._core import Bools, Integers, Limits, split_by_row
from perturbmax.model._factors import FactorGroup

_WORK = "merging parallel factors"
_SMALL_TABLE = 16
_FEW_ENTRIES = 2**16


def is_cheap_to_expand(factors: int, entries: float) -> bool:
    """Whether giving some factors their own tables, of so many entries in all, adds little to a model's size."""
    return entries <= max(_FEW_ENTRIES, _SMALL_TABLE * factors)


def merge_parallel(groups: Iterable[FactorGroup], limits: Limits) -> list[FactorGroup]:
    """The same factors with ascending scopes, and one for each set of variables.

    Parallel factors stay apart only where merging would expand large shared tables.
    """
    by_shape = defaultdict(list)
    for group in groups:
        for part in _with_ascending_scopes(group, limits):
            by_shape[part.shape].append(part)
    return [group for parts in by_shape.values() for group in _merge(parts, limits)]


def _with_ascending_scopes(group: FactorGroup, limits: Limits) -> Iterator[FactorGroup]:
    if (group.scopes[:, :-1] < group.scopes[:, 1:]).all():
        yield group
        return
    limits.check_memory(group.tables.nbytes, _WORK)
    for axes, rows in split_by_row(np.argsort(group.scopes, axis=1)):
        part = group.subset(rows)
        tables = part.tables.transpose(0, *(axis + 1 for axis in axes))
        yield part._replace(scopes=part.scopes[:, axes], tables=tables)


def _merge(parts: list[FactorGroup], limits: Limits) -> Iterator[FactorGroup]:
    """For groups of one shape."""
    has_twin = _has_twin(np.concatenate([part.scopes for part in parts]))
    ends = np.cumsum([part.size for part in parts])
    own = []
    for part, twins in zip(parts, np.split(has_twin, ends[:-1]), strict=True):
        count = int(twins.sum())
        if not part.is_shared:
            own.append(part)
        elif count and is_cheap_to_expand(count, count * part.entries):
            paired = part.take(np.flatnonzero(twins))
            own.append(FactorGroup(paired.scopes, paired.expanded(), paired.positions))
            if count < part.size:
                yield part.take(np.flatnonzero(~twins))
        else:
            yield part
    if own:
        stacked = _concatenate(own, limits)
        yield _add_twins(stacked, limits) if has_twin.any() else stacked


def _has_twin(scopes: Integers) -> Bools:
    has_twin = np.zeros(len(scopes), bool)
    if scopes.shape[1] == 2:  # one key sorts far faster than two, and most models have no twins
        keys = np.sort(scopes[:, 0] * (scopes.max() + 1) + scopes[:, 1])
        if (keys[1:] != keys[:-1]).all():
            return has_twin
    order, repeats = _sort_scopes(scopes)
    has_twin[order[1:][repeats]] = True
    has_twin[order[:-1][repeats]] = True
    return has_twin


def _sort_scopes(scopes: Integers) -> tuple[Integers, Bools]:
    """Their order, and for each after the first, whether it equals the one before."""
    order = np.lexsort(scopes.T[::-1])
    return order, (scopes[order[1:]] == scopes[order[:-1]]).all(axis=1)


def _concatenate(parts: list[FactorGroup], limits: Limits) -> FactorGroup:
    if len(parts) == 1:
        return parts[0]
    limits.check_memory(2 * sum(part.tables.nbytes for part in parts), _WORK)
    return FactorGroup(
        np.concatenate([part.scopes for part in parts]),
        np.concatenate([part.tables for part in parts]),
        np.concatenate([part.positions for part in parts]),
    )


def _add_twins(group: FactorGroup, limits: Limits) -> FactorGroup:
    limits.check_memory(4 * group.tables.nbytes, _WORK)
    order, repeats = _sort_scopes(group.scopes)
    starts = np.flatnonzero(np.append(True, ~repeats))
    firsts = order[starts]
    return FactorGroup(group.scopes[firsts], np.add.reduceat(group.tables[order], starts), group.positions[firsts])
