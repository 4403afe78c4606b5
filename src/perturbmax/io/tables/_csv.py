"""CSV as spreadsheets save it: any usual separator, title rows, empty rows and columns, or no header."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from perturbmax._core import InvalidInputError
from perturbmax.io import PathLike
from perturbmax.io.tables._cells import as_number, is_missing
from perturbmax.io.tables._data_table import DataTable, check_size

_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)  # Excel's first line
_SEPARATORS = "\t;|, "  # the first wins a tie; the comma comes late, since it may be a decimal mark
_SNIFFED_ROWS = 200

# How well a separator fits a file. In between lies the share of rows that it cuts alike.
_UNREADABLE = -1.0
_UNFIT = 0.0
_ONE_COLUMN_FIT = 0.01  # the comma's, so that it serves where nothing cuts the rows
_SPACE_FIT = 0.02
_BEST_FIT = 0.5  # half of the rows will do, since titles and notes differ


class _Record(NamedTuple):
    """A row that is not empty."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell)


def parse_csv(path: PathLike, text: str) -> DataTable:
    """The table in `text`. `path` is for errors."""
    declared = _DECLARED_SEPARATOR.match(text)
    if declared:
        separator = declared[1]
        text = "\n" + text[declared.end() :]  # the lines keep their numbers
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fitness(path, text, candidate))
    check_size(path, text.count(separator))
    records = list(_records(path, text, separator))
    if not records:
        raise InvalidInputError(f"{path}: the file is empty")
    records = _without_titles(records)

    # Unnamed columns are a spreadsheet's margins, or the row numbers that pandas and R write.
    first = records[0].cells
    if _is_header(first, [record.cells for record in records[1:_SNIFFED_ROWS]]):
        kept = [place for place, name in enumerate(first) if name]
        _check_widths(path, records, kept[-1] + 1)
        names = [first[place] for place in kept]
        body = records[1:]
    else:
        _check_widths(path, records, len(first))
        kept = [place for place in range(len(first)) if any(record.cells[place] for record in records)]
        names = [f"column{number + 1}" for number in range(len(kept))]
        body = records
    rows = [[cells[place] for place in kept] for _, cells in body]
    return DataTable(path, names, rows, [record.line for record in body])


def _records(path: PathLike, text: str, separator: str) -> Iterator[_Record]:
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    except ValueError:
        raise InvalidInputError(f"{path}, line 1: {separator!r} cannot separate cells") from None
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield _Record(reader.line_num, cells)
    except csv.Error as error:
        raise InvalidInputError(f"{path}, line {reader.line_num}: {error}; is a quote left open?") from None


def _fitness(path: PathLike, text: str, separator: str) -> float:
    """Mostly, the share of rows that this separator cuts into the same number of cells."""
    try:
        sniffed = list(itertools.islice(_records(path, text, separator), _SNIFFED_ROWS))
    except InvalidInputError:
        return _UNREADABLE
    widths = Counter(len(record.cells) for record in sniffed)
    usual_width, count = widths.most_common(1)[0] if sniffed else (1, 0)
    if usual_width == 1:
        return _ONE_COLUMN_FIT if separator == "," else _UNFIT
    if separator == " ":  # text holds spaces too, so every row must agree
        return _SPACE_FIT if count == len(sniffed) else _UNFIT
    return min(count / len(sniffed), _BEST_FIT)


def _without_titles(records: list[_Record]) -> list[_Record]:
    """A title or a comment fills far fewer cells than a row does."""
    usual, _ = Counter(record.filled for record in records[:_SNIFFED_ROWS]).most_common(1)[0]
    most_in_a_title = min(usual - 1, max(usual // 3, 1))
    return list(itertools.dropwhile(lambda record: record.filled <= most_in_a_title, records))


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    """Data, unless some cell is text that heads numbers, or all are text and one does not occur again."""
    if not others:
        return True
    filled = [cell for cell in first if cell]
    if len(first) > 2 and filled == [str(number) for number in range(len(filled))]:  # pandas' default names
        return True
    columns = itertools.zip_longest(*others, fillvalue="")
    heads = [(cell, column) for cell, column in zip(first, columns, strict=False) if not is_missing(cell)]
    words = [(cell, column) for cell, column in heads if as_number(cell) is None]
    if any(as_number(column[0]) is not None for _, column in words):
        return True
    return len(words) == len(heads) and any(cell not in column for cell, column in words)


def _check_widths(path: PathLike, records: list[_Record], width: int) -> None:
    """Empty cells may follow the last column."""
    for line, cells in records:
        if len(cells) < width or any(cells[width:]):
            cause = f"has {len(cells)} cells, but line {records[0].line} has {width}"
            raise InvalidInputError(f"{path}, line {line}: {cause}")
