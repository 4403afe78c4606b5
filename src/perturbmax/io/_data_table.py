"""A table of data as text cells that still know their lines, and the numbers that the cells spell."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from perturbmax._core import Floats, InvalidInputError, TooLargeError
from perturbmax.io._files import PathLike

MAX_CELLS = 10**8
MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "-"})
_DECIMAL_COMMA = re.compile(r"[+-]?(\d{1,3}([. \xa0\u202f]\d{3})+|\d*),\d+([eE][+-]?\d+)?")
_DECIMAL_POINT = re.compile(r"[+-]?\d*\.\d+")
_POINT_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}((,\d{3})+\.\d*|([ '\u2019\xa0\u202f]\d{3})+(\.\d*)?|(,\d{3}){2,})")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class DataTable:
    path: PathLike
    names: list[str]
    rows: list[list[str]]
    lines: list[int]
    categorical: set[str] = field(default_factory=set)  # columns that the file declares to be so

    def __post_init__(self) -> None:
        if not self.rows:
            raise InvalidInputError(f"{self.path}: holds no rows of data")
        for name, count in Counter(self.names).most_common(1):
            if count > 1:
                raise InvalidInputError(f"{self.path}: {count} columns are called {name!r}")

    def error(self, row: int, name: str, cause: str) -> InvalidInputError:
        return InvalidInputError(f"{self.path}, line {self.lines[row]}, column {name!r}: {cause}")

    def cells(self, name: str) -> list[str]:
        """With none missing."""
        position = self.names.index(name)
        cells = [row[position] for row in self.rows]
        if absent := [cells.index(cell) for cell in set(cells) if cell.lower() in MISSING]:
            raise self.error(
                min(absent), name, f"the value is missing ({cells[min(absent)]!r}); fill it in or drop the row"
            )
        return cells

    def numbers(self, name: str) -> Floats:
        cells = self.cells(name)
        if any(map(_POINT_GROUPED.fullmatch, cells)) and self._uses_decimal_commas:
            cells = [cell.replace(".", "") if _POINT_GROUPED.fullmatch(cell) else cell for cell in cells]
        try:
            values = np.array(cells, float)
        except ValueError:
            commas = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
            if commas and all(_THOUSANDS.fullmatch(cell) for cell in commas) and not self._uses_decimal_commas:
                cause = f"{commas[0]!r} could hold a decimal or a thousands comma; write it without"
                raise self.error(cells.index(commas[0]), name, cause) from None
            values = np.array([np.nan if (number := as_number(cell)) is None else number for cell in cells])
        for row in np.flatnonzero(~np.isfinite(values))[:1]:
            raise self.error(row, name, f"{cells[row]!r} is not a finite number")
        return values

    @cached_property
    def _uses_decimal_commas(self) -> bool:
        """Whether some cell can only hold a decimal comma, and none can only hold a decimal point."""
        commas = {cell for row in self.rows for cell in row if "," in cell}
        if not any(_DECIMAL_COMMA.fullmatch(cell) and not _THOUSANDS.fullmatch(cell) for cell in commas):
            return False
        points = (cell for row in self.rows for cell in row if _DECIMAL_POINT.fullmatch(cell))
        return all(map(_POINT_GROUPED.fullmatch, points))

    def is_numeric(self, name: str) -> bool:
        """A column with any number in it is one of numbers, so that a typing slip is an error and not a category."""
        cells = self.cells(name)
        if name in self.categorical:
            return set(cells) <= {"0", "1"}
        return any(as_number(re.sub(r"^[$\u20ac\xa3]|[%\u20ac]$", "", cell).strip()) is not None for cell in cells)


def as_number(cell: str) -> float | None:
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if _GROUPED.fullmatch(cell):
        cell = re.sub(r"[^\d.+-]", "", cell)
    elif _DECIMAL_COMMA.fullmatch(cell):
        cell = re.sub(r"[.\s]", "", cell).replace(",", ".")
    try:
        return float(cell)
    except ValueError:
        return None


def check_size(path: PathLike, cells: int) -> None:
    if cells > MAX_CELLS:
        raise TooLargeError(f"{path}: has more than the limit of {MAX_CELLS:,} cells")


def defused(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay as they are."""
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) and as_number(value) is None:
        return f"'{value}"
    return value
