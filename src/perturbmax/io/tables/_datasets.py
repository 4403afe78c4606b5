"""From a CSV or ARFF file to features and labels."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from perturbmax._core import Bools, Floats, InvalidInputError
from perturbmax.io import PathLike, read_text
from perturbmax.io.tables._arff import looks_like_arff, parse_arff
from perturbmax.io.tables._cells import as_number
from perturbmax.io.tables._csv import parse_csv
from perturbmax.io.tables._data_table import DataTable, check_size

Columns: TypeAlias = dict[str, list[str] | None]  # each feature column's categories, or None for a number

_COUNTED = re.compile(r"(?P<end>first:|last:|-)?(?P<count>[0-9]{1,9})")


def read_data(path: PathLike) -> DataTable:
    """A CSV or ARFF file. Its content says which it is."""
    text = unicodedata.normalize("NFC", read_text(path))  # macOS and Windows spell accents differently
    if looks_like_arff(text):
        return parse_arff(path, text)
    return parse_csv(path, text)


def select_columns(table: DataTable, words: Sequence[str]) -> list[str]:
    """By name, by a pattern such as "tag_*", or as "first:N", "last:N" or just N, which counts from the end."""
    chosen: list[str] = []
    for word in _split_at_commas(table, words):
        matches = _matching_columns(table, word)
        if word and not matches:
            last = ", ".join(table.names[-8:])
            raise InvalidInputError(f"{table.path}: no column matches {word!r}; the last are {last}")
        chosen += matches
    return list(dict.fromkeys(chosen))


def _split_at_commas(table: DataTable, words: Sequence[str]) -> Iterator[str]:
    """A column's own name stays whole."""
    for word in words:
        parts = [word] if word in table.names else word.split(",")
        for part in parts:
            yield part.strip()


def _matching_columns(table: DataTable, word: str) -> list[str]:
    names = table.names
    if word in names:
        return [word]
    in_another_case = [name for name in names if name.casefold() == word.casefold()]
    if in_another_case:
        return in_another_case[-1:]
    counted = _COUNTED.fullmatch(word)
    if counted and 0 < int(counted["count"]) <= len(names):
        count = int(counted["count"])
        return names[:count] if counted["end"] == "first:" else names[-count:]
    return [name for name in names if fnmatch.fnmatchcase(name, word)]


def describe_features(table: DataTable, left_out: Sequence[str]) -> Columns:
    """What each column holds, apart from those that are `left_out`."""
    names = [name for name in table.names if name not in left_out]
    if not names:
        raise InvalidInputError(f"{table.path}: no column is left to serve as a feature")
    return {name: None if table.is_numeric(name) else sorted(set(table.cells(name))) for name in names}


def feature_matrix(table: DataTable, columns: Columns) -> Floats:
    """Columns are found by name. A category becomes an indicator, and one unseen in training sets none."""
    for name in columns:
        if name not in table.names:
            cause = f"lacks the column {name!r}, one of the model's {len(columns)} features"
            raise InvalidInputError(f"{table.path}: {cause}")
    width = sum(len(categories) if categories else 1 for categories in columns.values())
    check_size(table.path, len(table.rows) * width)
    parts: list[Floats | Bools] = []
    for name, categories in columns.items():
        if categories is None:
            parts.append(table.numbers(name))
        else:
            cells = np.array(table.cells(name))
            parts.append(cells[:, None] == np.array(categories))
    return np.column_stack(parts).astype(float)


def label_cells(table: DataTable, names: Sequence[str]) -> NDArray[np.str_]:
    """As text, shape (rows, labels). Spellings of one number, or of true and false, are one class."""
    return np.array([_classes_in(table, name) for name in names]).T


def _classes_in(table: DataTable, name: str) -> list[str]:
    """Each row's class."""
    cells = table.cells(name)
    spellings = list(dict.fromkeys(cells))
    numbers = {cell: number for cell in spellings if (number := as_number(cell)) is not None}
    if len(numbers) < len(spellings):
        return [cell.lower() if cell.lower() in ("true", "false") else cell for cell in cells]
    classes = {}
    for cell, number in numbers.items():
        if not number.is_integer():
            raise table.error(cells.index(cell), name, f"{cell!r} is not a class; labels are names or whole numbers")
        classes[cell] = str(int(number))
    return [classes[cell] for cell in cells]
