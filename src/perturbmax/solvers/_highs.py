"""Linear programs on HiGHS, kept alive between solves so that each starts from the last basis."""

from typing import Any

import numpy as np

from perturbmax._core import Floats


def linear_program(matrix: Any, rows: tuple[Floats, Floats], columns: tuple[Floats, Floats]) -> Any:
    """A quiet maximisation over rows[0] <= matrix @ x <= rows[1] and columns[0] <= x <= columns[1]."""
    import highspy

    matrix = matrix.tocsc()
    program = highspy.HighsLp()
    program.num_row_, program.num_col_ = matrix.shape
    program.sense_ = highspy.ObjSense.kMaximize
    program.col_cost_ = np.zeros(matrix.shape[1])
    program.row_lower_, program.row_upper_ = rows
    program.col_lower_, program.col_upper_ = columns
    stored = program.a_matrix_
    stored.start_, stored.index_, stored.value_ = matrix.indptr, matrix.indices, matrix.data
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.passModel(program)
    return highs


def maximize_linear(highs: Any, objective: Floats | None) -> str:
    """Solve, for a new objective if given. Returns the status without its "k": Optimal, Infeasible, Unbounded, ..."""
    if objective is not None:
        highs.changeColsCost(len(objective), np.arange(len(objective), dtype=np.int32), objective)
    highs.run()
    return str(highs.getModelStatus().name).removeprefix("k")
