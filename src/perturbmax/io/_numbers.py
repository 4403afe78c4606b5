"""A text file as one array of numbers that can still say where each number stood."""

import itertools
import math
import re
import sys
from collections.abc import Iterator

import numpy as np

from perturbmax._core import Floats, Integers, InvalidInputError
from perturbmax.io._files import PathLike, read_text

_COMMENT = re.compile(r"(?:#|//|%(?<!\d%))[^\n]*|^[ \t]*c(?:[ \t][^\n]*)?$", re.MULTILINE)
_WORD = re.compile(r"\S+")
_SPACE = re.compile(r"\s")
_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eEdD]([+-]?\d{1,18}))?")
_CHARACTERS_AT_ONCE = 2**20
_LARGEST_EXACT_INTEGER = 2**53


class NumberFile:
    """The whitespace-separated numbers of a file, after comments and an optional opening keyword."""

    def __init__(self, path: PathLike, *, keywords: tuple[str, ...] = ()) -> None:
        self.path = path
        text = read_text(path).replace("\N{MINUS SIGN}", "-")
        self._text = _COMMENT.sub("", text) if any(mark in text for mark in "#/%c") else text
        self._start = self._skip_keyword(keywords) if keywords else 0
        self._logs_beyond_range: dict[int, float] = {}
        pieces, count = [np.zeros(0)], 0
        for words in self._word_lists():
            pieces.append(self._convert(words, count))
            count += len(words)
        self.values: Floats = np.concatenate(pieces)

    def __len__(self) -> int:
        return len(self.values)

    def error(self, index: int, cause: str) -> InvalidInputError:
        """An error about the number at `index`; past the last number, about the end of the file."""
        word = self._find(index)
        line = self._text.count("\n", 0, word.start() if word else len(self._text.rstrip())) + 1
        return InvalidInputError(f"{self.path}, line {line}: {cause}")

    def spelling(self, index: int) -> str:
        word = self._find(index)
        return _quote(word.group() if word else "")

    def require(self, end: int, what: str) -> None:
        if end > len(self):
            raise self.error(len(self), f"the file is truncated: it ends before {what}")

    def count(self, index: int, what: str) -> int:
        self.require(index + 1, what)
        return int(self.counts(np.array([index]), what)[0])

    def counts(self, indices: Integers, what: str) -> Integers:
        values = self.values[indices]
        whole = (values >= 0) & (values <= _LARGEST_EXACT_INTEGER) & (values == np.floor(values))
        if not whole.all():
            index = int(indices[~whole].min())
            raise self.error(index, f"{what} must be a whole number from 0 to 2^53, not {self.spelling(index)}")
        return values.astype(np.int64)

    def logs(self) -> Floats:
        """The natural log of every number, right even where the number itself is beyond float range."""
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(self.values)
        logs[list(self._logs_beyond_range)] = list(self._logs_beyond_range.values())
        return logs

    def _find(self, index: int) -> re.Match[str] | None:
        return next(itertools.islice(_WORD.finditer(self._text, self._start), index, None), None)

    def _skip_keyword(self, keywords: tuple[str, ...]) -> int:
        self._start = 0
        word = self._find(0)
        if word is None or word.group().upper() not in keywords:
            found = f"found {self.spelling(0)}" if word else "the file is empty"
            raise self.error(0, f"expected {' or '.join(keywords)}, but {found}")
        return word.end()

    def _word_lists(self) -> Iterator[list[str]]:
        """In pieces, because a Python string for each word of a large file would need gigabytes."""
        start = self._start
        while start < len(self._text):
            space = _SPACE.search(self._text, start + _CHARACTERS_AT_ONCE)
            end = space.end() if space else len(self._text)
            yield self._text[start:end].split()
            start = end

    def _convert(self, words: list[str], first: int) -> Floats:
        try:
            values = np.fromiter(map(float, words), np.float64, len(words))
        except ValueError:
            values = np.array([self._convert_unusual(word, first + at) for at, word in enumerate(words)])
        for at in np.flatnonzero((np.abs(values) < sys.float_info.min) | (values == np.inf)).tolist():
            if words[at] not in ("0", "0.0") and (log := _log_of_decimal(words[at])) is not None:
                self._logs_beyond_range[first + at] = log
                if math.isnan(log):
                    values[at] = -sys.float_info.min
        return values

    def _convert_unusual(self, word: str, index: int) -> float:
        try:
            if _DECIMAL.fullmatch(word):
                return float(word.lower().replace("d", "e"))
            return float.fromhex(word) if "0x" in word.lower() else float(word)
        except (ValueError, OverflowError):
            hint = "; write decimals with a point, and separate numbers with spaces" if "," in word else ""
            raise self.error(index, f"{_quote(word)} is not a number{hint}") from None


def _log_of_decimal(word: str) -> float | None:
    """NaN for a negative number; None for zero and for words such as "inf"."""
    match = _DECIMAL.fullmatch(word)
    if match is None:
        return None
    sign, whole, fraction, exponent = match.groups()
    digits = (whole + fraction).lstrip("0")
    if not digits or (leading := float(f"0.{digits[:20]}")) == 0:
        return None
    power = int(exponent or 0) + len(digits) - len(fraction)
    return math.nan if sign == "-" else math.log(leading) + power * math.log(10)


def _quote(word: str) -> str:
    return repr(word if len(word) <= 30 else word[:30] + "...")
