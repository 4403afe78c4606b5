"""The rows that experiments yield: some labels, and one quantity with its kind, value and standard error."""

import math
import time
from collections.abc import Callable
from typing import Any, SupportsFloat, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from perturbmax._core import Estimate
from perturbmax.rows import TIMING

T = TypeVar("T")
Row: TypeAlias = dict[str, Any]  # by column

UNKNOWN = math.nan  # the standard error of a value that has none


def row(quantity: str, kind: str, value: SupportsFloat, stderr: SupportsFloat = 0.0, /, **labels: object) -> Row:
    """Each label becomes a column. Columns stand in the order in which they first occur."""
    return {**labels, "quantity": quantity, "kind": kind, "value": float(value), "stderr": float(stderr)}


def estimate_row(quantity: str, estimate: Estimate, **labels: object) -> Row:
    """A result of the library, under its own kind."""
    return row(quantity, estimate.kind, estimate.value, estimate.stderr, **labels)


def mean_row(quantity: str, values: ArrayLike, kind: str = "estimate", /, **labels: object) -> Row:
    """The mean of independent values, with its standard error."""
    array = np.asarray(values, float)
    stderr = array.std(ddof=1) / math.sqrt(len(array)) if len(array) > 1 else math.inf
    return row(quantity, kind, array.mean(), stderr, **labels)


def timing_row(quantity: str, value: SupportsFloat, /, **labels: object) -> Row:
    """A value that depends on the machine's speed, and so is never held against the reference."""
    return row(quantity, TIMING, value, UNKNOWN, **labels)


def timed(call: Callable[[], T]) -> tuple[T, float]:
    """The call's result, and the seconds that it took."""
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def best_time(call: Callable[[], object], rounds: int) -> float:
    """The fewest seconds that the call took in so many rounds."""
    return min(timed(call)[1] for _ in range(rounds))
