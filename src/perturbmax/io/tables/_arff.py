"""Weka's ARFF, dense and sparse. SciPy's reader takes no sparse rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from perturbmax._core import InvalidInputError
from perturbmax.io import PathLike
from perturbmax.io.tables._data_table import DataTable, check_size

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*(?P<type>\S.*)", re.IGNORECASE)
_PIECE = re.compile(rf"{_QUOTED}|[^,%'\"]+|.")  # quoted text, plain text, or one mark
_FIRST_WORD = re.compile(r"^[^\S\n]*([^%\s]\S*)", re.MULTILINE)  # outside comments
_SPARSE_INDEX = re.compile(r"[0-9]{1,9}")
_QUOTES = ("'", '"')
_NUMERIC_TYPES = ("numeric", "real", "integer")
_TEXT_TYPES = ("string", "date")
_SNIFFED_CHARACTERS = 2**20


class _LineError(Exception):
    """What is wrong with a line. `parse_arff` adds where it is."""


class _Attribute(NamedTuple):
    name: str
    is_numeric: bool
    choices: list[str]  # empty unless it is nominal


def looks_like_arff(text: str) -> bool:
    """Whether the text opens as an ARFF file does."""
    first = _FIRST_WORD.search(text[:_SNIFFED_CHARACTERS])
    return first is not None and first[1].lower() in ("@relation", "@attribute")


def parse_arff(path: PathLike, text: str) -> DataTable:
    """The table in `text`. `path` is for errors."""
    attributes: list[_Attribute] = []
    rows: list[list[str]] = []
    lines = []
    relation = ""
    in_data = False
    for number, line in _numbered_lines(text):
        try:
            if in_data:
                check_size(path, (len(rows) + 1) * len(attributes))
                rows.append(_sparse_row(line, attributes) if line.startswith("{") else _dense_row(line, attributes))
                lines.append(number)
            elif declared := _ATTRIBUTE.fullmatch(line):
                attributes.append(_attribute(_unquote(declared["name"]), declared["type"]))
            elif line.lower().startswith("@data"):
                in_data = True
            elif line.lower().startswith("@relation"):
                relation = line[len("@relation") :].strip()
            else:
                raise _LineError(f"expected @attribute or @data, but found {line[:30]!r}")
        except _LineError as error:
            raise InvalidInputError(f"{path}, line {number}: {error}") from None
    names = [attribute.name for attribute in attributes]
    categorical = {attribute.name for attribute in attributes if not attribute.is_numeric}
    return DataTable(path, names, rows, lines, categorical, declares_types=True, relation=relation)


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """All but blank lines and comments."""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("%"):
            yield number, line


def _attribute(name: str, declared_type: str) -> _Attribute:
    if declared_type.startswith("{"):
        choices = [_unquote(choice) for choice in _inside_braces(declared_type)]
        return _Attribute(name, is_numeric=False, choices=choices)
    word = re.split(r"[\s%]", declared_type)[0].lower()
    if word not in (*_NUMERIC_TYPES, *_TEXT_TYPES):
        raise _LineError(f"the attribute type {word!r} is not supported")
    return _Attribute(name, is_numeric=word in _NUMERIC_TYPES, choices=[])


def _dense_row(line: str, attributes: list[_Attribute]) -> list[str]:
    uses_tabs = "\t" in line and "," not in line
    cells = [_unquote(cell) for cell in (line.split("\t") if uses_tabs else _split(line))]
    if len(cells) != len(attributes):
        raise _LineError(f"has {len(cells)} values, but there are {len(attributes)} attributes")
    for cell, attribute in zip(cells, attributes, strict=True):
        if attribute.choices:
            _check_declared(cell, attribute)
    return cells


def _sparse_row(line: str, attributes: list[_Attribute]) -> list[str]:
    """From {index value, index value, ...}. What it leaves out is 0, or a nominal attribute's first value."""
    cells = [attribute.choices[0] if attribute.choices else "0" for attribute in attributes]
    given = []
    for entry in _inside_braces(line):
        words = entry.split(None, 1)
        if len(words) != 2 or not _SPARSE_INDEX.fullmatch(words[0]) or int(words[0]) >= len(attributes):
            raise _LineError(f"{entry[:30]!r} is not an index below {len(attributes)} and a value")
        place = int(words[0])
        cells[place] = _unquote(words[1])
        given.append(place)
    for place in given:
        if attributes[place].choices:
            _check_declared(cells[place], attributes[place])
    return cells


def _check_declared(cell: str, attribute: _Attribute) -> None:
    if cell != "?" and cell not in attribute.choices:
        raise _LineError(f"{cell[:30]!r} is not a declared value of {attribute.name!r}")


def _split(text: str) -> list[str]:
    """At commas outside quotes, up to a comment."""
    if not any(mark in text for mark in (*_QUOTES, "%")):
        return [cell.strip() for cell in text.split(",")]
    cells: list[list[str]] = [[]]
    for piece in _PIECE.findall(text):
        if piece == "%":
            break
        if piece in _QUOTES:
            raise _LineError("a quote is left open")
        if piece == ",":
            cells.append([])
        else:
            cells[-1].append(piece)
    return ["".join(pieces).strip() for pieces in cells]


def _inside_braces(text: str) -> list[str]:
    cells = _split(text.removeprefix("{"))
    if not cells[-1].endswith("}"):
        raise _LineError("a { is not closed")
    cells[-1] = cells[-1].removesuffix("}").strip()
    return [cell for cell in cells if cell]


def _unquote(cell: str) -> str:
    if not cell.startswith(_QUOTES):
        return cell
    return re.sub(r"\\(.)", r"\1", cell[1:-1])
