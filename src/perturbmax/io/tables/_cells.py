"""What the text of one cell means: a number in some country's spelling, a missing value, or a formula."""

import re

POINT = "."
COMMA = ","
NO_VALUE = "\0"  # stands for ARFF's bare ?, since no text file holds it

# In lower case. The second kind could name a category, such as North America, so only among numbers is it missing.
MISSING_ANYWHERE = frozenset({"?", "n/a", "nan", "<na>", "null", "#n/a", "#na", "\\n"})
MISSING_AMONG_NUMBERS = MISSING_ANYWHERE | {"na", "n.a.", "none", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "-nan"}

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_CURRENCIES = "$\u20ac\xa3\xa5"
_SPACES = " '\u2019\xa0\u202f"  # which may group thousands beside either decimal mark


def _grammar(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}(?:[{grouping}{_SPACES}][0-9]{{3}})+|[0-9]+"
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    before = rf"(?P<sign>[+-]?)(?:[{_CURRENCIES}]\s?(?P<late_sign>-?))?"
    after = rf"(?:\s?(?P<unit>[%{_CURRENCIES}]))?"
    return re.compile(rf"{before}(?P<digits>{digits})(?P<exponent>[eE][+-]?[0-9]+)?{after}")


_GRAMMARS = {POINT: _grammar(POINT, COMMA), COMMA: _grammar(COMMA, POINT)}
_TO_PLAIN = {
    POINT: str.maketrans("", "", COMMA + _SPACES),
    COMMA: str.maketrans(COMMA, POINT, POINT + _SPACES),
}
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def as_number(cell: str, decimal: str) -> float | None:
    """The number that the cell spells with this decimal mark, if any. A currency is dropped, and 5% is 0.05."""
    cell = cell.replace("\N{MINUS SIGN}", "-")
    parts = _GRAMMARS[decimal].fullmatch(cell)
    if parts is None:
        return float(cell) if cell.isascii() and _INFINITY.fullmatch(cell) else None
    size = float(parts["digits"].translate(_TO_PLAIN[decimal]) + (parts["exponent"] or ""))
    if parts["unit"] == "%":
        size /= 100
    return -size if "-" in (parts["sign"], parts["late_sign"]) else size


def as_any_number(cell: str) -> float | None:
    """With a decimal point if that makes sense, and otherwise with a decimal comma."""
    number = as_number(cell, POINT)
    return as_number(cell, COMMA) if number is None else number


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return as_any_number(cell) is not None


def loose_key(cell: str) -> str | float:
    """The same for spellings that differ only in case, or in how they write one number."""
    number = as_any_number(cell)
    return cell.casefold() if number is None else number


def defused(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers and lone signs stay."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    if is_formula and value not in ("+", "-") and not is_number(str(value)):
        return f"'{value}"
    return value
