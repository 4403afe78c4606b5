"""MAP solvers. Each is prepared once for a model, then solves batches of unary changes."""

from perturbmax.solvers._choice import SOLVER_NAMES, prepare_solver
from perturbmax.solvers._highs import linear_program as linear_program, maximize_linear as maximize_linear
from perturbmax.solvers._protocol import Solutions, Solver

__all__ = ["SOLVER_NAMES", "Solutions", "Solver", "prepare_solver"]
