"""Finding a table's columns by what the user, or a trained model, calls them."""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence

from perturbmax._core import InvalidInputError
from perturbmax.io.tables._data_table import DataTable, name_key

_COUNTED = re.compile(r"(?P<end>first:|last:|-)?(?P<count>[0-9]{1,9})")


def find_columns(table: DataTable, names: Iterable[str]) -> dict[str, str]:
    """The table's own name for each one that it has: the very same, or else its only one in another case."""
    wanted = dict.fromkeys(names)
    spare: dict[str, list[str]] = {}
    for own in table.names:
        if own not in wanted:
            spare.setdefault(name_key(own), []).append(own)
    found = {}
    for name in wanted:
        if name in table.columns:
            found[name] = name
        elif len(near := spare.pop(name_key(name), [])) == 1:
            found[name] = near[0]
            table.decisions.add("matched columns: {}", f"{near[0]} for {name}")
    return found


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
        parts = [word] if word in table.columns else word.split(",")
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
