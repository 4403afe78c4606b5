"""Whether the first row of a CSV file holds names or data."""

import itertools
from collections import Counter
from collections.abc import Sequence

from perturbmax.io.tables._cells import MISSING_AMONG_NUMBERS, as_any_number, is_number, loose_key

_ENOUGH_ROWS = 5  # to know a column's values


def is_header(first: list[str], others: list[list[str]]) -> bool:
    """Each cell of the `first` row is compared with its column in the `others`."""
    filled = [cell for cell in first if cell]
    if len(first) > 2 and filled == [str(number) for number in range(len(filled))]:  # pandas' default names
        return True
    if not others:
        return not any(map(is_number, first))
    columns = (_values(column) for column in itertools.zip_longest(*others, fillvalue=""))
    heads = [(cell, column) for cell, column in zip(first, columns, strict=False) if _values([cell]) and column]
    numbers = [(cell, column) for cell, column in heads if is_number(cell)]
    words = [(cell, column) for cell, column in heads if not is_number(cell)]
    strangers = [column for cell, column in words if cell.casefold() not in map(str.casefold, column)]
    if any(_is_above_numbers(cell, column) for cell, column in words):
        return True
    if 2 * len(strangers) <= len(words) and words:  # most of its words are values of their columns
        return False
    if not numbers:
        return bool(strangers)
    # Numbers may be names, such as wavelengths or years.
    return any(map(_is_closed, strangers)) or (len(numbers) > 1 and all(_lies_far_out(*head) for head in numbers))


def _values(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell and cell.lower() not in MISSING_AMONG_NUMBERS]


def _is_above_numbers(word: str, column: list[str]) -> bool:
    """The word itself comes again, but seldom, where files were joined with their headers."""
    others = [cell for cell in column if cell != word]
    return all(map(is_number, others)) and len(set(others)) > 2 * (len(column) - len(others))


def _is_closed(column: list[str]) -> bool:
    """Whether its values repeat so much that a new one is a surprise."""
    counts = Counter(map(loose_key, column))
    return len(column) >= _ENOUGH_ROWS - 1 and min(counts.values()) > 1


def _lies_far_out(cell: str, column: list[str]) -> bool:
    """Further from the column's numbers than they are from each other."""
    value, *numbers = (number for number in map(as_any_number, [cell, *column]) if number is not None)
    if len(numbers) < _ENOUGH_ROWS:
        return False
    span = max(numbers) - min(numbers)
    return span > 0 and not min(numbers) - span <= value <= max(numbers) + span
