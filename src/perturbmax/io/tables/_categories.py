"""Columns of categories: which spellings are one category, and which category a new cell is."""

from collections import Counter
from collections.abc import Iterable, Sequence

from perturbmax.io.tables._cells import MISSING_AMONG_NUMBERS, loose_key
from perturbmax.io.tables._data_table import DataTable, listed


def usual_spellings(table: DataTable, name: str, *, verbatim: bool) -> dict[str, str]:
    """From each spelling of a value to its category. Those that differ only in case become the commonest one.

    Args:
        verbatim: keep them apart, as ARFF always does.
    """
    counts = table.spellings(name)
    for cell in table.missing_among(counts, are_numbers=False):
        del counts[cell]
    alike: dict[str, list[str]] = {}
    for cell, _ in counts.most_common():
        alike.setdefault(cell.casefold(), []).append(cell)
        if cell.lower() in MISSING_AMONG_NUMBERS and not table.declares_types and table.options.missing is None:
            table.decisions.add("read as a value, not as missing: {} (--missing)", f"{cell!r} in {name}")
    is_merged = not (verbatim or table.declares_types)
    topic = "merged spellings: {} (--categorical keeps them apart)" if is_merged else "differ only in case: {}"
    for group in alike.values():
        if len(group) > 1:
            table.decisions.add(topic, f"{'/'.join(group)} in {name}")
    return {cell: group[0] if is_merged else cell for group in alike.values() for cell in group}


def matched(spellings: Iterable[str], categories: Sequence[str]) -> dict[str, int]:
    """The position of each spelling's category, for those that have one: its very own, or else its only near one."""
    exact = {category: place for place, category in enumerate(categories)}
    found = {cell: exact[cell] for cell in spellings if cell in exact}
    others = [cell for cell in spellings if cell not in exact]
    if others:
        keys = [loose_key(category) for category in categories]
        sharing = Counter(keys)
        near = {key: place for place, key in enumerate(keys) if sharing[key] == 1}
        found |= {cell: near[key] for cell in others if (key := loose_key(cell)) in near}
    return found


def quoted(cells: Iterable[str]) -> str:
    """For a message."""
    return listed(repr(cell[:40]) for cell in cells)
