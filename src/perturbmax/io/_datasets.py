"""From a CSV or ARFF file to features and labels."""

import fnmatch
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from perturbmax._core import Floats, InvalidInputError
from perturbmax.io._arff import looks_like_arff, parse_arff
from perturbmax.io._csv import parse_csv
from perturbmax.io._data_table import DataTable, as_number, check_size
from perturbmax.io._files import PathLike, read_text

Columns = dict[str, list[str] | None]  # each feature column's categories, or None for a number


def read_data(path: PathLike) -> DataTable:
    text = unicodedata.normalize("NFC", read_text(path))  # macOS and Windows spell accents differently
    return (parse_arff if looks_like_arff(text) else parse_csv)(path, text)


def select_columns(table: DataTable, words: Sequence[str]) -> list[str]:
    """By name, by a pattern such as "tag_*", or as "first:N", "last:N" or just N, which counts from the end."""
    folded = {name.casefold(): name for name in table.names}
    chosen: list[str] = []
    for word in (part.strip() for text in words for part in ([text] if text in table.names else text.split(","))):
        counted = re.fullmatch(r"(first:|last:|-)?([0-9]{1,9})", word)
        if word in table.names or word.casefold() in folded:
            chosen.append(word if word in table.names else folded[word.casefold()])
        elif counted and 0 < (count := int(counted[2])) <= len(table.names):
            chosen += table.names[:count] if counted[1] == "first:" else table.names[-count:]
        elif matches := [name for name in table.names if fnmatch.fnmatchcase(name, word)]:
            chosen += matches
        elif word:
            raise InvalidInputError(
                f"{table.path}: no column matches {word!r}; the last are {', '.join(table.names[-8:])}"
            )
    return list(dict.fromkeys(chosen))


def describe_features(table: DataTable, left_out: Sequence[str]) -> Columns:
    names = [name for name in table.names if name not in left_out]
    if not names:
        raise InvalidInputError(f"{table.path}: no column is left to serve as a feature")
    return {name: None if table.is_numeric(name) else sorted(set(table.cells(name))) for name in names}


def feature_matrix(table: DataTable, columns: Columns) -> Floats:
    """Columns are found by name. A category becomes an indicator, and one unseen in training sets none."""
    for name in columns:
        if name not in table.names:
            raise InvalidInputError(
                f"{table.path}: lacks the column {name!r}, one of the model's {len(columns)} features"
            )
    check_size(table.path, len(table.rows) * sum(len(categories or "1") for categories in columns.values()))
    parts = (
        table.numbers(name) if categories is None else np.array(table.cells(name))[:, None] == np.array(categories)
        for name, categories in columns.items()
    )
    return np.column_stack(list(parts)).astype(float)


def label_cells(table: DataTable, names: Sequence[str]) -> Any:
    """As text, shape (rows, labels). Spellings of one number, or of true and false, are one class."""
    columns = []
    for name in names:
        cells = table.cells(name)
        numbers = {cell: as_number(cell) for cell in set(cells)}
        spellings = {cell: cell.lower() if cell.lower() in ("true", "false") else cell for cell in numbers}
        if None not in numbers.values():
            for cell, number in numbers.items():
                if number is None or not number.is_integer():
                    raise table.error(
                        cells.index(cell), name, f"{cell!r} is not a class; labels are names or whole numbers"
                    )
                spellings[cell] = str(int(number))
        columns.append([spellings[cell] for cell in cells])
    return np.array(columns).T
