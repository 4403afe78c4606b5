"""Perturb-max: noise, samples, bounds and intervals."""

from perturbmax.perturb._blocks import grid_blocks
from perturbmax.perturb._estimators import (
    entropy_bound,
    independence_bound,
    perturbed_marginals,
    perturbed_pair_marginals,
    uncertainty,
)
from perturbmax.perturb._gumbel import gumbel_noise
from perturbmax.perturb._intervals import certificate_radius, deviation_radius, tail_bound
from perturbmax.perturb._partition_bounds import alpha_bound, log_partition_bound, log_partition_lower_bound
from perturbmax.perturb._sampler import Batch, PerturbMax

__all__ = [
    "Batch",
    "PerturbMax",
    "alpha_bound",
    "certificate_radius",
    "deviation_radius",
    "entropy_bound",
    "grid_blocks",
    "gumbel_noise",
    "independence_bound",
    "log_partition_bound",
    "log_partition_lower_bound",
    "perturbed_marginals",
    "perturbed_pair_marginals",
    "tail_bound",
    "uncertainty",
]
