"""The rows of tidy tables, as experiments, figures and claims all know them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

# What depends on the machine's speed, and so is never held against the reference.
TIMING = "timing"  # a row's kind
TIMED_TEST = "Timed test"  # how a claim's evidence begins


def where(table: "DataFrame", **wanted: object) -> "DataFrame":
    """The rows whose columns have the given values. A table has a column only if some row fills it."""
    for column, value in wanted.items():
        table = table[table[column] == value] if column in table else table.iloc[:0]
    return table


def as_share_of_first(table: "DataFrame", by: list[str]) -> "DataFrame":
    """Each count as a share of the first in its group. A first count of zero is taken for one."""
    first = table.groupby(by)["value"].transform("first")
    return table.assign(value=table["value"] / first.clip(lower=1))
