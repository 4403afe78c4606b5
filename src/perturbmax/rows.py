"""The rows of tidy tables."""

from typing import Any

# What depends on the machine's speed, and so is never held against the reference.
TIMING = "timing"  # a row's kind
TIMED_TEST = "Timed test"  # how a claim's evidence begins


def where(table: Any, **wanted: Any) -> Any:
    """The rows whose columns have the given values."""
    for column, value in wanted.items():
        table = table[table[column] == value]
    return table
