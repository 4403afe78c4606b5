"""Argument types that several commands share."""

import argparse
import math
import re

_UNITS = {"": 1e9, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "KI": 2**10, "MI": 2**20, "GI": 2**30, "TI": 2**40}


def _whole(text: str, least: int) -> int:
    if not re.fullmatch(r"[0-9]{1,100}", text) or int(text) < least:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least {least}, not {text!r}")
    return int(text)


def count(text: str) -> int:
    """A whole number of at least 1."""
    return _whole(text, 1)


def seed(text: str) -> int:
    """A whole number of at least 0."""
    return _whole(text, 0)


def positive(text: str) -> float:
    """A finite number above 0."""
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", text) or float(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive number, not {text!r}")
    return float(text)


def _means_no_limit(text: str) -> bool:
    return text.strip().lower() in ("inf", "infinity")


def seconds(text: str) -> float:
    """A time limit."""
    return math.inf if _means_no_limit(text) else positive(text)


def memory(text: str) -> float:
    """Bytes, from text such as 500MB or 2GiB. A bare number is gigabytes, or bytes from a million up."""
    if _means_no_limit(text):
        return math.inf
    match = re.fullmatch(r"(\d+\.?\d*(?:E\d\d?)?|\.\d+) *(?:([KMGT]I?)B?|(B))?", text.upper().strip())
    if not match or float(match[1]) == 0:
        raise argparse.ArgumentTypeError(f"expected a size such as 500MB or 4GB, not {text!r}")
    number, prefix, bare_bytes = float(match[1]), match[2] or "", match[3]
    is_in_bytes = bare_bytes or (not prefix and number >= 1e6)
    return number if is_in_bytes else number * _UNITS[prefix]
