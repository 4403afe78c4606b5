"""What experiments yield: notes, and rows of some labels and one quantity with its kind, value and standard error."""

import math
import time
from collections.abc import Callable
from typing import Any, SupportsFloat, TypeAlias, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import Estimate, InvalidInputError, Kind, check_choice
from perturbmax.rows import MEASUREMENT, TIMING

T = TypeVar("T")
Row: TypeAlias = dict[str, Any]  # by column

UNKNOWN = math.nan  # the standard error of a value that has none
_KINDS = (*get_args(Kind), TIMING)


class Note(str):
    """A sentence for the reader, such as why a panel is left out. Yield it among the tasks, or among a task's rows.

    It is printed once, kept in the table's record, and added to the captions.
    """


def row(quantity: str, kind: str, value: SupportsFloat, stderr: SupportsFloat = 0.0, /, **labels: object) -> Row:
    """One measurement.

    Args:
        quantity: the name of what was measured.
        kind: "exact", "upper_bound", "lower_bound", "estimate", "approximation" or "timing".
        value: one number.
        stderr: its standard error, or `UNKNOWN`.
        labels: each becomes a column. Columns stand in the order in which they first occur.
    """
    check_choice(kind, _KINDS, f"the kind of {quantity}")
    if np.size(value) != 1:  # type: ignore[arg-type]
        raise InvalidInputError(f"the value of {quantity} must be one number; yield a row for each entry of an array")
    measurement = (quantity, kind, _as_number(value), _as_number(stderr))
    check_labels(labels)
    return labels | dict(zip(MEASUREMENT, measurement, strict=True))


def _as_number(value: SupportsFloat) -> float:
    return float(value.item() if isinstance(value, np.ndarray) else value)


def check_labels(labels: dict[str, Any]) -> None:
    """Refuse a label that would take the place of one of the table's own columns."""
    for name in labels:
        if name in (*MEASUREMENT, "seed"):
            raise InvalidInputError(f"{name!r} is one of a table's own columns; give your label another name")


def estimate_row(quantity: str, estimate: Estimate, **labels: object) -> Row:
    """A result of the library, under its own kind.

    Args:
        quantity, labels: as for `row`.
        estimate: whose value is one number.
    """
    return row(quantity, estimate.kind, estimate.value, estimate.stderr, **labels)


def mean_row(quantity: str, values: ArrayLike, kind: str = "estimate", /, **labels: object) -> Row:
    """The mean of some values, with its standard error.

    Args:
        quantity, kind, labels: as for `row`.
        values: independent of each other.
    """
    array = np.asarray(values, float).ravel()
    stderr = array.std(ddof=1) / math.sqrt(len(array)) if len(array) > 1 else math.inf
    return row(quantity, kind, array.mean(), stderr, **labels)


def timing_row(quantity: str, value: SupportsFloat, /, **labels: object) -> Row:
    """A value that depends on the machine's speed, and so is never held against the reference.

    Args:
        quantity, value, labels: as for `row`.
    """
    return row(quantity, TIMING, value, UNKNOWN, **labels)


def timed(call: Callable[[], T]) -> tuple[T, float]:
    """A call's result, and the seconds that it took.

    Args:
        call: takes no arguments.
    """
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def best_time(call: Callable[[], object], rounds: int) -> float:
    """The fewest seconds that a call took.

    Args:
        call: takes no arguments.
        rounds: how often to try it.
    """
    return min(timed(call)[1] for _ in range(rounds))
