"""Which columns hold numbers, which decimal mark each one uses, and their values."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from perturbmax._core import Floats
from perturbmax.io.tables._cells import COMMA, POINT, as_number, is_number
from perturbmax.io.tables._data_table import DataTable

_PLAIN = re.compile(r"[0-9eE+\-.]*")
_MOST_CODES = 12  # a column with more distinct numbers holds measurements


def holds_numbers(table: DataTable, name: str) -> bool:
    """As the file declares, or as the column's own cells show. A slip among numbers is an error, not a category."""
    column = table.columns[name]
    if column.declared_numeric is not None:
        return column.declared_numeric or _is_indicator(table, name)
    if _plain_values(column.cells) is not None:
        return True
    spellings = table.spellings(name)
    values = spellings.keys() - table.missing_among(spellings, are_numbers=True)
    words = {cell for cell in values if not is_number(cell)}
    if not words:
        return bool(values) or len(spellings.keys() - {""}) < 2
    numbers = len(values) - len(words)
    are_one_offs = all(spellings[word] == 1 for word in words)
    if len(words) < min(numbers, _MOST_CODES) and (numbers > _MOST_CODES or are_one_offs):
        remedies = "correct it, name it with --missing, or name the column with --categorical"
        raise table.error_at(words, name, f"{{}} is not a finite number, unlike the other cells; {remedies}")
    return False


def _is_indicator(table: DataTable, name: str) -> bool:
    others = table.spellings(name).keys() - {"0", "1"}
    return others == table.missing_among(others, are_numbers=False)


def _plain_values(cells: Sequence[str]) -> Floats | None:
    """The quick way, for a column that holds nothing but numbers as programs write them."""
    if not _PLAIN.fullmatch("".join(cells)):
        return None
    try:
        return np.array(cells, float)
    except ValueError:
        return None


class NumberReader:
    """Reads some columns of a table as numbers. No other column has a say in what they mean.

    Args:
        names: those columns.
        known_marks: the decimal marks that some had in training.

    Attributes:
        marks: the decimal mark of each column read so far, if it showed or needed one.
    """

    def __init__(self, table: DataTable, names: Sequence[str], known_marks: Mapping[str, str] | None = None) -> None:
        self._table = table
        self._names = names
        self._known_marks = known_marks or {}
        self.marks: dict[str, str] = {}

    def values(self, name: str) -> Floats:
        """One for each cell that the column stores. A missing one is NaN."""
        table = self._table
        cells = table.columns[name].cells
        mark = self._mark_of(name)
        values = _plain_values(cells) if mark == POINT and not table.options.missing else None
        if values is not None and np.isfinite(values).all():
            return values
        spellings = set(cells)
        missing = table.missing_among(spellings, are_numbers=True)
        numbers = {cell: as_number(cell, mark) for cell in spellings - missing}
        unusable = [cell for cell, number in numbers.items() if number is None or not np.isfinite(number)]
        if unusable:
            is_other_mark = all(numbers[cell] is None and is_number(cell) for cell in unusable)
            with_mark = f" with the decimal mark {mark!r}, which the column is read with (--decimal)"
            raise table.error_at(unusable, name, "{} is not a finite number" + (with_mark if is_other_mark else ""))
        if any(cell.endswith("%") for cell in numbers):
            table.decisions.add("read per cent as hundredths in {}", name)
        return np.array([numbers.get(cell, np.nan) for cell in cells], float)

    def _mark_of(self, name: str) -> str:
        table = self._table
        if table.declares_types:
            return POINT
        mark = table.options.decimal or _shown_mark(table.columns[name].cells)
        if table.options.decimal is None:
            mark = self._settled(name, mark)
        if mark is not None:
            self.marks[name] = mark
        if mark == COMMA:
            table.decisions.add("read with a decimal comma: {} (--decimal)", name)
        return mark or POINT

    def _settled(self, name: str, shown: str | None) -> str | None:
        """A cell such as 1,250 or 1.250 means two things. Its own column decides, or training, or the other columns."""
        table = self._table
        cells = table.columns[name].cells
        if shown == COMMA or (shown == POINT and COMMA not in "".join(cells)):
            return shown
        doubtful = [cell for cell in _marked(cells) if _is_doubtful(cell)]
        with_comma = [cell for cell in doubtful if COMMA in cell]
        if shown == POINT:
            is_grouped_elsewhere = any(COMMA in cell and not _is_doubtful(cell) for cell in _marked(cells))
            if with_comma and not is_grouped_elsewhere:
                cause = "{} could hold a decimal or a thousands comma; say which with --decimal"
                raise table.error_at(with_comma, name, cause)
            return POINT
        if not doubtful:
            return None
        mark = self._known_marks.get(name) or self._likelier_mark(has_commas=bool(with_comma))
        if with_comma or mark == COMMA or table.options.separator == ";":
            example = f"{name} ({doubtful[0]} is {as_number(doubtful[0], mark):g})"
            table.decisions.add("could hold decimals or thousands: {} (--decimal)", example)
        return mark

    def _likelier_mark(self, *, has_commas: bool) -> str:
        """Where commas separate the cells, a point is a decimal one. Semicolons go with decimal commas."""
        separator = self._table.options.separator
        if separator == COMMA and not has_commas:
            return POINT
        if len(self._shown_marks) == 1:
            return next(iter(self._shown_marks))
        return COMMA if has_commas and separator == ";" else POINT

    @cached_property
    def _shown_marks(self) -> set[str]:
        marks = (_shown_mark(self._table.columns[name].cells) for name in self._names)
        return set(filter(None, marks))


def _marked(cells: Sequence[str]) -> list[str]:
    return [cell for cell in dict.fromkeys(cells) if POINT in cell or COMMA in cell]


def _is_doubtful(cell: str) -> bool:
    readings = {as_number(cell, POINT), as_number(cell, COMMA)}
    return len(readings) == 2 and None not in readings


def _shown_mark(cells: Sequence[str]) -> str | None:
    """By the first cell that is a number with only one of the two."""
    for cell in cells:
        if POINT in cell or COMMA in cell:
            marks = [mark for mark in (POINT, COMMA) if as_number(cell, mark) is not None]
            if len(marks) == 1:
                return marks[0]
    return None
