"""MAP as a linear program over the local polytope, and as an integer program, both on HiGHS."""

from perturbmax.solvers.linear._branch_and_cut import BranchAndCut
from perturbmax.solvers.linear._highs import linear_program, maximize_linear
from perturbmax.solvers.linear._polytope import local_polytope_program
from perturbmax.solvers.linear._relaxation import LinearProgram

__all__ = ["BranchAndCut", "LinearProgram", "linear_program", "local_polytope_program", "maximize_linear"]
