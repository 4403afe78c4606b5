"""Inference and learning in discrete graphical models with nothing but a MAP solver."""

from perturbmax.inference import entropy, log_partition, marginals, maximize, pair_marginals, sample
from perturbmax.io import read_uai, write_answer, write_uai
from perturbmax.model import (
    AccuracyWarning,
    ChainEstimate,
    ChainSamples,
    Estimate,
    FallbackWarning,
    GridModel,
    InfeasibleError,
    InvalidInputError,
    MapResult,
    Model,
    NotFoundError,
    NotSubmodularError,
    PartitionBound,
    PerturbMaxError,
    RejectionSamples,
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
    "AccuracyWarning",
    "ChainEstimate",
    "ChainSamples",
    "Estimate",
    "FallbackWarning",
    "GridModel",
    "InfeasibleError",
    "InvalidInputError",
    "MapResult",
    "Model",
    "NotFoundError",
    "NotSubmodularError",
    "PartitionBound",
    "PerturbMax",
    "PerturbMaxError",
    "RejectionSamples",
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
    "pair_marginals",
    "pairwise_model",
    "read_uai",
    "sample",
    "spin_glass",
    "write_answer",
    "write_uai",
]
