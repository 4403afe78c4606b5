"""Linear programs on HiGHS, kept alive between solves so that each starts from the last basis."""

import mmap
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from perturbmax._core import Floats, LazyModule, Limits, run_aside

if TYPE_CHECKING:
    from scipy.sparse import sparray

_highspy = LazyModule("highspy")

Highs: TypeAlias = Any  # highspy.Highs, which has no type stubs


def linear_program(matrix: "sparray", rows: tuple[Floats, Floats], columns: tuple[Floats, Floats]) -> Highs:
    """A quiet maximisation over rows[0] <= matrix @ x <= rows[1] and columns[0] <= x <= columns[1]."""
    matrix = matrix.tocsc()
    height, width = matrix.shape
    highs = _highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.passModel(
        width,
        height,
        matrix.nnz,
        _highspy.MatrixFormat.kColwise,
        _highspy.ObjSense.kMaximize,
        0.0,  # the objective's constant
        np.zeros(width),
        *columns,
        *rows,
        matrix.indptr,
        matrix.indices,
        matrix.data,
        np.zeros(width, np.int32),  # no column is an integer
    )
    return highs


def set_objective(highs: Highs, objective: Floats) -> None:
    highs.changeColsCost(len(objective), np.arange(len(objective), dtype=np.int32), objective)


def maximize_linear(highs: Highs, objective: Floats | None) -> str:
    """Solve, for a new objective if given. Returns the status without its "k": Optimal, Infeasible, Unbounded, ..."""
    if objective is not None:
        set_objective(highs, objective)
    highs.run()
    return str(highs.getModelStatus().name).removeprefix("k")


def maximize_within(highs: Highs, limits: Limits, most_bytes: float = np.inf) -> str | None:
    """`maximize_linear`, for a program that may be long. HiGHS has stages that look at neither clock nor Ctrl-C.

    Args:
        most_bytes: by which the process may grow before the search is interrupted.

    Returns:
        The status; or None if HiGHS overran, and has been left to stop by itself. `highs` is then of no more use.
    """
    is_unwanted = threading.Event()
    most_resident = _resident_bytes() + most_bytes

    def interrupt_if_unwanted(event: Any) -> None:
        if is_unwanted.is_set():
            event.interrupt()

    def give_up() -> bool:
        if _resident_bytes() > most_resident:
            is_unwanted.set()
        return limits.is_overdue()

    for callback in (highs.cbSimplexInterrupt, highs.cbIpmInterrupt, highs.cbMipInterrupt):
        callback.clear()
        callback.subscribe(interrupt_if_unwanted)
    try:
        return run_aside(lambda: maximize_linear(highs, None), give_up)
    finally:
        is_unwanted.set()


def _resident_bytes() -> int:
    """Of this process; 0 on a system that does not say."""
    with suppress(OSError), open("/proc/self/statm", "rb") as file:
        return int(file.read().split()[1]) * mmap.PAGESIZE
    return 0
