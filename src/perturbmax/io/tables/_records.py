"""Cutting a CSV file into rows of cells, with Python's own parser, and choosing the separator to cut at."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from perturbmax._core import InvalidInputError
from perturbmax.io import PathLike
from perturbmax.io.tables._cells import is_number
from perturbmax.io.tables._data_table import name_key

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}  # the first wins a tie
SNIFFED_ROWS = 200

_SNIFFED_CHARACTERS = 2**22
_END = "\ufffe"  # a last line of our own, which only an open quote can swallow
_MARKS = frozenset("\t;,|")
_LEAST_AGREEMENT = 0.5  # among the rows' widths; titles and notes differ


class Record(NamedTuple):
    """A row, and the line that it starts on."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell)

    def holds(self, keys: Collection[str]) -> int:
        """How many of the names with these keys."""
        return sum(name_key(cell) in keys for cell in set(self.cells))


def records(path: PathLike, text: str, separator: str) -> Iterator[Record]:
    """Blank lines are no rows. Cells lose the spaces around them."""
    lines: Iterator[str] = io.StringIO(f"{text}\n{_END}")
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    except ValueError:
        raise InvalidInputError(f"{path}: {separator!r} cannot separate cells") from None
    start = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise InvalidInputError(f"{path}, line {start}: a quote is left open")
            if cells:
                yield Record(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInputError(f"{path}, line {start}: {error}; is a quote left open?") from None


def choose_separator(path: PathLike, text: str, expected_keys: Collection[str]) -> str:
    """The one that reveals the most of the expected names, or else the one that cuts the most regular table."""
    sniffed = {separator: _first_records(path, text, separator) for separator in SEPARATORS.values()}
    names_found = {
        separator: max((record.holds(expected_keys) for record in sample), default=0) if expected_keys else 0
        for separator, sample in sniffed.items()
    }
    fitness = {separator: _fitness(sample, separator) for separator, sample in sniffed.items()}
    best = max(sniffed, key=lambda separator: (names_found[separator], fitness[separator]))
    is_one_column = names_found[best] == 1 and any(record.holds(expected_keys) for record in sniffed["\t"][:1])
    if is_one_column and len(sniffed["\t"][0].cells) == 1:
        return "\t"  # which leaves its decimal commas whole
    return best if any(fitness[best]) or names_found[best] else ","


def _first_records(path: PathLike, text: str, separator: str) -> list[Record]:
    """Up to the first that cannot be read."""
    filled = (record for record in records(path, text[:_SNIFFED_CHARACTERS], separator) if any(record.cells))
    sample = []
    try:
        for record in itertools.islice(filled, SNIFFED_ROWS):
            sample.append(record)
    except InvalidInputError:
        pass
    return sample


def _fitness(sample: list[Record], separator: str) -> tuple[bool, float]:
    """Whether all rows are cut alike; and then how many are, plus the share of cells that no other mark would cut."""
    widths = Counter(len(record.cells) for record in sample)
    usual_width, count = widths.most_common(1)[0] if sample else (1, 0)
    if usual_width == 1 or count < _LEAST_AGREEMENT * len(sample):
        return False, 0.0
    cells = [cell for record in sample for cell in record.cells[:SNIFFED_ROWS]]
    whole_share = sum(_MARKS.isdisjoint(cell) or is_number(cell) for cell in cells) / len(cells)
    agreement = count / len(sample)
    if separator == " ":  # text holds spaces too, so they come last
        return False, _LEAST_AGREEMENT * agreement * whole_share
    return count == len(sample), agreement + whole_share
