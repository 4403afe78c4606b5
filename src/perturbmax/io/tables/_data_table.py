"""A table of data as text cells that still know their lines."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from perturbmax._core import Floats, InvalidInputError, TooLargeError, first_true
from perturbmax.io import PathLike
from perturbmax.io.tables._cells import (
    COMMA_GROUPED,
    DECIMAL_COMMA,
    DECIMAL_POINT,
    POINT_GROUPED,
    as_number,
    is_amount,
    is_missing,
)

MAX_CELLS = 10**8


@dataclass(frozen=True)
class DataTable:
    """The cells of a CSV or ARFF file. Its methods take a column's name.

    Attributes:
        path: the file, for errors.
        names: of the columns.
        rows: one cell for each name.
        lines: each row's line in the file.
        categorical: the columns that the file declares not to be numbers.
        declares_types: whether its format can say so, as ARFF does.
        relation: an ARFF file's title, in which MEKA keeps its options.
    """

    path: PathLike
    names: list[str]
    rows: list[list[str]]
    lines: list[int]
    categorical: set[str] = field(default_factory=set)
    declares_types: bool = False
    relation: str = ""

    def __post_init__(self) -> None:
        if not self.rows:
            raise InvalidInputError(f"{self.path}: holds no rows of data")
        if len(set(self.names)) < len(self.names):
            name, count = Counter(self.names).most_common(1)[0]
            raise InvalidInputError(f"{self.path}: {count} columns are called {name!r}")

    def error(self, row: int, name: str, cause: str) -> InvalidInputError:
        """An error that says where a cell is."""
        return InvalidInputError(f"{self.path}, line {self.lines[row]}, column {name!r}: {cause}")

    def cells(self, name: str) -> list[str]:
        """A column as text. A missing value is an error."""
        position = self.names.index(name)
        cells = [row[position] for row in self.rows]
        missing = [cell for cell in set(cells) if is_missing(cell)]
        if missing:
            row = min(cells.index(cell) for cell in missing)
            raise self.error(row, name, f"the value is missing ({cells[row]!r}); fill it in or drop the row")
        return cells

    def is_numeric(self, name: str) -> bool:
        """A column with any number in it is one of numbers, so that a typing slip is an error and not a category."""
        cells = self.cells(name)
        if name in self.categorical:
            return set(cells) <= {"0", "1"}
        return any(map(is_amount, cells))

    def numbers(self, name: str) -> Floats:
        """A column as finite numbers."""
        cells = self.cells(name)
        if any(map(POINT_GROUPED.fullmatch, cells)) and self._uses_decimal_commas:
            cells = [cell.replace(".", "") if POINT_GROUPED.fullmatch(cell) else cell for cell in cells]
        values: Floats
        try:
            values = np.array(cells, float)
        except ValueError:
            values = self._unusual_numbers(name, cells)
        is_finite = np.isfinite(values)
        if not is_finite.all():
            row = first_true(~is_finite)
            raise self.error(row, name, f"{cells[row]!r} is not a finite number")
        return values

    def _unusual_numbers(self, name: str, cells: list[str]) -> Floats:
        """NaN where a cell spells no number."""
        with_comma = [cell for cell in cells if DECIMAL_COMMA.fullmatch(cell)]
        if with_comma and all(map(COMMA_GROUPED.fullmatch, with_comma)) and not self._uses_decimal_commas:
            cause = f"{with_comma[0]!r} could hold a decimal or a thousands comma; write it without"
            raise self.error(cells.index(with_comma[0]), name, cause) from None
        return np.array([np.nan if number is None else number for number in map(as_number, cells)])

    @cached_property
    def _uses_decimal_commas(self) -> bool:
        """Whether some cell can only hold a decimal comma, and none can only hold a decimal point."""
        with_comma = {cell for row in self.rows for cell in row if "," in cell}
        if not any(DECIMAL_COMMA.fullmatch(cell) and not COMMA_GROUPED.fullmatch(cell) for cell in with_comma):
            return False
        with_point = (cell for row in self.rows for cell in row if DECIMAL_POINT.fullmatch(cell))
        return all(map(POINT_GROUPED.fullmatch, with_point))


def check_size(path: PathLike, cells: int) -> None:
    """Refuse a table of so many cells, before it is built."""
    if cells > MAX_CELLS:
        raise TooLargeError(f"{path}: has more than the limit of {MAX_CELLS:,} cells")
