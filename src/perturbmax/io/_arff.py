"""Weka's ARFF, dense and sparse. SciPy's reader takes no sparse rows."""

import re

from perturbmax._core import InvalidInputError
from perturbmax.io._data_table import DataTable, check_size
from perturbmax.io._files import PathLike

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_PIECE = re.compile(rf"{_QUOTED}|[^,%'\"]+|.")
_NUMERIC = ("numeric", "real", "integer")


def looks_like_arff(text: str) -> bool:
    first = re.search(r"^[^\S\n]*([^%\s]\S*)", text[: 2**20], re.MULTILINE)
    return first is not None and first[1].lower() in ("@relation", "@attribute")


def parse_arff(path: PathLike, text: str) -> DataTable:
    names: list[str] = []
    choices: list[list[str] | None] = []  # None for a number, [] for free text
    rows: list[list[str]] = []
    lines, in_data = [], False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            if not line or line[0] == "%":
                continue
            if in_data:
                check_size(path, (len(rows) + 1) * len(names))
                rows.append(_row(line, names, choices))
                lines.append(number)
            elif declared := _ATTRIBUTE.fullmatch(line):
                names.append(_unquote(declared[1]))
                choices.append(_choices(declared[2]))
            elif not (in_data := line.lower().startswith("@data")) and not line.lower().startswith("@relation"):
                raise SyntaxError(f"expected @attribute or @data, but found {line[:30]!r}")
        except SyntaxError as error:
            raise InvalidInputError(f"{path}, line {number}: {error.msg}") from None
    return DataTable(
        path, names, rows, lines, {name for name, own in zip(names, choices, strict=True) if own is not None}
    )


def _split(text: str) -> list[str]:
    """At commas outside quotes, up to a comment."""
    if not any(mark in text for mark in "'\"%"):
        return [cell.strip() for cell in text.split(",")]
    cells: list[list[str]] = [[]]
    for piece in _PIECE.findall(text):
        if piece == "%":
            break
        if piece in "'\"":
            raise SyntaxError("a quote is left open")
        cells.append([]) if piece == "," else cells[-1].append(piece)
    return ["".join(pieces).strip() for pieces in cells]


def _unquote(cell: str) -> str:
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if cell[:1] in ("'", '"') else cell


def _inside_braces(text: str) -> list[str]:
    cells = _split(text[1:])
    if not cells[-1].endswith("}"):
        raise SyntaxError("a { is not closed")
    return [cell for cell in (*cells[:-1], cells[-1][:-1].strip()) if cell]


def _choices(kind: str) -> list[str] | None:
    if kind[0] == "{":
        return list(map(_unquote, _inside_braces(kind)))
    word = re.split(r"[\s%]", kind)[0].lower()
    if word not in (*_NUMERIC, "string", "date"):
        raise SyntaxError(f"the attribute type {word!r} is not supported")
    return None if word in _NUMERIC else []


def _row(line: str, names: list[str], choices: list[list[str] | None]) -> list[str]:
    if line[0] == "{":  # what a sparse row leaves out is 0, or a nominal attribute's first value
        cells = [own[0] if own else "0" for own in choices]
        given = []
        for entry in _inside_braces(line):
            index, value = [*entry.split(None, 1), ""][:2]
            if not (re.fullmatch(r"[0-9]{1,9}", index) and int(index) < len(names) and value):
                raise SyntaxError(f"{entry[:30]!r} is not an index below {len(names)} and a value")
            cells[int(index)] = _unquote(value)
            given.append(int(index))
    else:
        cells = list(map(_unquote, _split(line) if "," in line or "\t" not in line else line.split("\t")))
        given = list(range(len(cells)))
        if len(cells) != len(names):
            raise SyntaxError(f"has {len(cells)} values, but there are {len(names)} attributes")
    for place in given:
        if (own := choices[place]) and cells[place] != "?" and cells[place] not in own:
            raise SyntaxError(f"{cells[place][:30]!r} is not a declared value of {names[place]!r}")
    return cells
