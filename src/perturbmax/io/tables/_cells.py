"""What the text of one cell means: a number in some country's spelling, a missing value, or a formula."""

import re

_MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a", "-"})
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

DECIMAL_COMMA = re.compile(r"[+-]?(\d{1,3}([. \xa0\u202f]\d{3})+|\d*),\d+([eE][+-]?\d+)?")  # 1,5 or 1.200,5
DECIMAL_POINT = re.compile(r"[+-]?\d*\.\d+")  # 1.5
# Either of the next two may be a decimal instead, so only the rest of the file can tell.
POINT_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")  # 1.200
COMMA_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")  # 1,200
# 1,200.5 or 1 200 or 1,200,000
_SURELY_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}((,\d{3})+\.\d*|([ '\u2019\xa0\u202f]\d{3})+(\.\d*)?|(,\d{3}){2,})")
_UNIT = re.compile(r"^[$\u20ac\xa3]|[%\u20ac]$")


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or holds one of the usual words for no value."""
    return cell.lower() in _MISSING


def as_number(cell: str) -> float | None:
    """The number that the cell spells, if any. A lone comma is taken for a decimal mark."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    if _SURELY_GROUPED.fullmatch(cell):
        cell = re.sub(r"[^\d.+-]", "", cell)
    elif DECIMAL_COMMA.fullmatch(cell):
        cell = re.sub(r"[.\s]", "", cell).replace(",", ".")
    try:
        return float(cell)
    except ValueError:
        return None


def is_amount(cell: str) -> bool:
    """Whether the cell is a number, with or without a currency or a per cent sign."""
    return as_number(_UNIT.sub("", cell).strip()) is not None


def defused(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay as they are."""
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) and as_number(value) is None:
        return f"'{value}"
    return value
