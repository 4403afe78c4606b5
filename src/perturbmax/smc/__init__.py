"""Sequential Monte Carlo. It lies above the solvers, because it checks itself against a quick search."""

from perturbmax.smc._method import SMC

__all__ = ["SMC"]
