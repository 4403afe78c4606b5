"""Tree-reweighted message passing on grids with any table: good labels, and an upper bound."""

from perturbmax.solvers.trws._engine import TreeReweighted
from perturbmax.solvers.trws._pairing import paired_with_messages

__all__ = ["TreeReweighted", "paired_with_messages"]
