"""Max-product belief propagation: exact on trees, in linear time and memory; a heuristic elsewhere."""

from perturbmax.solvers.max_product._engine import MaxProduct

__all__ = ["MaxProduct"]
