"""A graph from a list of its edges: as NetworkX, SNAP, DIMACS and spreadsheets write one."""

import csv
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping

import numpy as np

from perturbmax._core import Integers, InvalidInputError
from perturbmax.io._files import PathLike
from perturbmax.io._text import read_text

_DIMACS_HEADER = re.compile(r"^p\s+(edge|col)\s", re.MULTILINE)
_COMMENT = re.compile(r"(^|\s)[#%].*|\{.*\}\s*$|^\"?sep=.\"?$")  # or NetworkX's attributes, or Excel's first line
_NUMBER = re.compile(r"[0-9]{1,18}(\.0*)?")
_HEADING = re.compile(r"(source|src|from|parent|node|vertex|var(iable)?)[\s_]*(id|[01a])?", re.I)


def read_edges(path: PathLike) -> Integers:
    """From lines of two numbers or names. A third entry, such as a weight, is passed over. See `numbered_edges`."""
    rows = dict(_rows(path))
    if rows:
        first_line, first = next(iter(rows.items()))
        if _is_header(first, [cells for line, cells in rows.items() if line != first_line]):
            del rows[first_line]
            if not first[0]:  # the row numbers that pandas and R write
                rows = {line: cells[1:] for line, cells in rows.items()}
    if not rows:
        raise InvalidInputError(f"{path}: holds no edges")
    for line, cells in rows.items():
        if len(cells) not in (2, 3) or not all(cells[:2]):
            cause = f"expected an edge's two ends, and at most a weight, but found {' '.join(cells)[:40]!r}"
            raise InvalidInputError(f"{path}, line {line}: {cause}")
    return numbered_edges({f"{path}, line {line}": map(_node, cells[:2]) for line, cells in rows.items()})


def numbered_edges(edges: Mapping[str, Iterable[Hashable]]) -> Integers:
    """Shape (m, 2), with each edge once. Nodes are counted from 0: numbers by their size, and names as they come.

    Args:
        edges: each one's two ends, under its place for an error.
    """
    pairs: dict[frozenset[Hashable], tuple[Hashable, Hashable]] = {}
    for place, (first, second) in edges.items():
        if first == second:
            raise InvalidInputError(f"{place}: the edge joins {first!r} to itself")
        pairs.setdefault(frozenset((first, second)), (first, second))
    nodes = list(dict.fromkeys(node for pair in pairs.values() for node in pair))
    whole_numbers = [node for node in nodes if isinstance(node, int)]
    if len(whole_numbers) == len(nodes):
        nodes = [*sorted(whole_numbers)]
    numbers = {node: number for number, node in enumerate(nodes)}
    return np.array([[numbers[first], numbers[second]] for first, second in pairs.values()], np.int64).reshape(-1, 2)


def _rows(path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """The cells of each line that has any."""
    text = read_text(path)
    is_dimacs = _DIMACS_HEADER.search(text) is not None
    for number, line in enumerate(text.split("\n"), 1):
        content = _COMMENT.sub("", line).rstrip(",;\t ").strip(" ")
        if is_dimacs:
            content = content[1:].strip() if content.startswith("e") else ""
        if content:
            separator = next((mark for mark in "\t;," if mark in content), " ")
            try:
                cells = next(csv.reader([content], delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise InvalidInputError(f"{path}, line {number}: {error}") from None
            yield number, [cell.strip() for cell in cells]


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    """Words above numbers, or words that head a column and are no other edge's end."""
    if not first[0]:
        return True
    if any(_NUMBER.fullmatch(cell) for cell in first[:2]):
        return False
    ends = {cell for cells in others for cell in cells[:2]}
    if ends and all(map(_NUMBER.fullmatch, ends)):
        return True
    return _HEADING.fullmatch(first[0]) is not None and ends.isdisjoint(first[:2])


def _node(cell: str) -> int | str:
    return int(cell.partition(".")[0]) if _NUMBER.fullmatch(cell) else cell
