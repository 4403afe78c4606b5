"""Exact MAP by max-sum elimination, for any model of small width."""

from perturbmax.solvers.elimination._engine import MaxElimination

__all__ = ["MaxElimination"]
