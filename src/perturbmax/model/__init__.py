"""Models, their generators and canonical form, result types and errors."""

from perturbmax.model._canonical import canonical_form
from perturbmax.model._errors import (
    AccuracyWarning,
    FallbackWarning,
    InfeasibleError,
    InvalidInputError,
    NotFoundError,
    NotSubmodularError,
    PerturbMaxError,
    TooLargeError,
    UnsupportedModelError,
)
from perturbmax.model._grid import GridModel, grid_model, spin_glass
from perturbmax.model._model import Model, pairwise_model
from perturbmax.model._results import (
    ChainEstimate,
    ChainSamples,
    Estimate,
    MapResult,
    PartitionBound,
    RejectionSamples,
    Samples,
)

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
    "PerturbMaxError",
    "RejectionSamples",
    "Samples",
    "TooLargeError",
    "UnsupportedModelError",
    "canonical_form",
    "grid_model",
    "pairwise_model",
    "spin_glass",
]
