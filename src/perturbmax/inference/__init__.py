"""The verbs, and how "auto" chooses a method for each."""

from perturbmax.inference._verbs import entropy, log_partition, marginals, maximize, pair_marginals, sample

__all__ = ["entropy", "log_partition", "marginals", "maximize", "pair_marginals", "sample"]
