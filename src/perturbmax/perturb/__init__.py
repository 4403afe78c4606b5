"""Perturb-max: noise, samples, bounds and intervals."""

from perturbmax.perturb._estimators import (
    entropy_bound,
    independence_bound,
    log_partition_bound,
    perturbed_marginals,
    uncertainty,
)
from perturbmax.perturb._intervals import certificate_radius, deviation_radius, tail_bound
from perturbmax.perturb._noise import gumbel_noise
from perturbmax.perturb._sampler import Batch, PerturbMax

__all__ = [
    "Batch",
    "PerturbMax",
    "certificate_radius",
    "deviation_radius",
    "entropy_bound",
    "gumbel_noise",
    "independence_bound",
    "log_partition_bound",
    "perturbed_marginals",
    "tail_bound",
    "uncertainty",
]
