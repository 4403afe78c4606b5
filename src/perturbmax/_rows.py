"""Picking rows out of a tidy table."""

from typing import Any


def where(table: Any, **wanted: Any) -> Any:
    """The rows whose columns have the given values."""
    for column, value in wanted.items():
        table = table[table[column] == value]
    return table
