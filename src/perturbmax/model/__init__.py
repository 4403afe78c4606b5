"""Models, their generators and canonical form, result types and errors."""

from perturbmax._core import (
    AccuracyWarning,
    ChainEstimate,
    ChainSamples,
    Estimate,
    FallbackWarning,
    InfeasibleError,
    InvalidInputError,
    MapResult,
    NotFoundError,
    NotSubmodularError,
    PartitionBound,
    PerturbMaxError,
    RejectionSamples,
    Samples,
    TooLargeError,
    UnsupportedModelError,
)
from perturbmax.model._canonical import canonical_form
from perturbmax.model._factors import FactorGroup as FactorGroup
from perturbmax.model._grid import EDGE_ENDS as EDGE_ENDS, GridModel, grid_model, spin_glass
from perturbmax.model._model import (
    Model,
    as_edges as as_edges,
    as_pairs as as_pairs,
    check_model as check_model,
    model_from_groups as model_from_groups,
    pairwise_model,
    unknown_state_error as unknown_state_error,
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
