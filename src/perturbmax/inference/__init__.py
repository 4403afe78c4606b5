"""The verbs, the table of methods, and how "auto" chooses among them.

`__all__` is public. The names that are imported `as` themselves are for the command line.
"""

from perturbmax.inference._asking import ask as ask
from perturbmax.inference._methods import methods_for as methods_for
from perturbmax.inference._verbs import entropy, explain, log_partition, marginals, maximize, pair_marginals, sample

__all__ = ["entropy", "explain", "log_partition", "marginals", "maximize", "pair_marginals", "sample"]
