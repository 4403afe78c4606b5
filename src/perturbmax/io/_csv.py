"""CSV as spreadsheets save it: any usual separator, title rows, empty rows and columns, or no header."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from perturbmax._core import InvalidInputError
from perturbmax.io._data_table import MISSING, DataTable, as_number, check_size
from perturbmax.io._files import PathLike

_SEPARATORS = "\t;|, "  # the comma comes late, since it may be a decimal mark
_SNIFFED_ROWS = 200


def parse_csv(path: PathLike, text: str) -> DataTable:
    declared = re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE)
    if declared:
        text = "\n" + text[declared.end() :]
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda choice: _fitness(path, text, choice))
    check_size(path, text.count(separator))
    records = list(_records(path, text, separator))
    if not records:
        raise InvalidInputError(f"{path}: the file is empty")
    filled = Counter(sum(map(bool, cells)) for _, cells in records[:_SNIFFED_ROWS]).most_common(1)[0][0]
    # A title or a comment fills far fewer cells than a row does.
    records = list(
        itertools.dropwhile(lambda record: sum(map(bool, record[1])) <= min(filled - 1, max(filled // 3, 1)), records)
    )
    first = records[0][1]
    has_header = _is_header(first, [cells for _, cells in records[1:_SNIFFED_ROWS]])
    width = max(place for place, cell in enumerate(first, 1) if cell) if has_header else len(first)
    for line, cells in records:
        if len(cells) < width or any(cells[width:]):
            raise InvalidInputError(
                f"{path}, line {line}: has {len(cells)} cells, but line {records[0][0]} has {width}"
            )
    # Unnamed columns are a spreadsheet's margins, or the row numbers that pandas and R write.
    kept = [
        place for place in range(width) if (first[place] if has_header else any(cells[place] for _, cells in records))
    ]
    names = [first[place] if has_header else f"column{number}" for number, place in enumerate(kept, 1)]
    body = records[has_header:]
    return DataTable(path, names, [[cells[place] for place in kept] for _, cells in body], [line for line, _ in body])


def _records(path: PathLike, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    try:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    except ValueError:
        raise InvalidInputError(f"{path}, line 1: {separator!r} cannot separate cells") from None
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InvalidInputError(f"{path}, line {reader.line_num}: {error}; is a quote left open?") from None


def _fitness(path: PathLike, text: str, separator: str) -> float:
    """The share of rows that this separator cuts into the same number of cells, if that is above one."""
    try:
        widths = Counter(len(cells) for _, cells in itertools.islice(_records(path, text, separator), _SNIFFED_ROWS))
    except InvalidInputError:
        return -1
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    if width == 1:
        return 0.01 * (separator == ",")
    return (separator != " ") * min(count / widths.total(), 0.5) + 0.02 * (count == widths.total() and separator == " ")


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    """Data, unless some cell is text that heads numbers, or none of its cells is a number or occurs again."""
    columns = itertools.zip_longest(*others, fillvalue="")
    pairs = [(cell, column) for cell, column in zip(first, columns, strict=False) if cell.lower() not in MISSING]
    words = [(cell, column) for cell, column in pairs if as_number(cell) is None]
    if any(as_number(column[0]) is not None for _, column in words):
        return True
    counting = [cell for cell in first if cell] == list(map(str, range(sum(map(bool, first)))))  # pandas' default names
    return (
        (counting and len(first) > 2)
        or (len(words) == len(pairs) and not all(cell in column for cell, column in words))
        or not others
    )
