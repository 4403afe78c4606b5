"""Inference and learning in discrete graphical models with nothing but a MAP solver."""

from perturbmax.inference import entropy, log_partition, marginals, maximize, sample
from perturbmax.io import read_uai, write_uai
from perturbmax.model import (
    Estimate,
    GridModel,
    InfeasibleError,
    InvalidInputError,
    MapResult,
    Model,
    NotSubmodularError,
    PartitionBound,
    PerturbMaxError,
    Samples,
    TooLargeError,
    UnsupportedModelError,
    canonical_form,
    grid_model,
    pairwise_model,
    spin_glass,
)
from perturbmax.perturb import PerturbMax
from perturbmax.solvers import Solutions, Solver

__version__ = "0.1.0"

__all__ = [
    "Estimate",
    "GridModel",
    "InfeasibleError",
    "InvalidInputError",
    "MapResult",
    "Model",
    "NotSubmodularError",
    "PartitionBound",
    "PerturbMax",
    "PerturbMaxError",
    "Samples",
    "Solutions",
    "Solver",
    "TooLargeError",
    "UnsupportedModelError",
    "canonical_form",
    "entropy",
    "grid_model",
    "log_partition",
    "marginals",
    "maximize",
    "pairwise_model",
    "read_uai",
    "sample",
    "spin_glass",
    "write_uai",
]
