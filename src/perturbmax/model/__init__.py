"""Models, their generators and canonical form, result types and errors."""

from perturbmax.model._canonical import canonical_form
from perturbmax.model._errors import (
    InfeasibleError,
    InvalidInputError,
    NotSubmodularError,
    PerturbMaxError,
    TooLargeError,
    UnsupportedModelError,
)
from perturbmax.model._grid import GridModel, grid_model, spin_glass
from perturbmax.model._model import Model, pairwise_model
from perturbmax.model._results import Estimate, MapResult, PartitionBound, Samples

__all__ = [
    "Estimate",
    "GridModel",
    "InfeasibleError",
    "InvalidInputError",
    "MapResult",
    "Model",
    "NotSubmodularError",
    "PartitionBound",
    "PerturbMaxError",
    "Samples",
    "TooLargeError",
    "UnsupportedModelError",
    "canonical_form",
    "grid_model",
    "pairwise_model",
    "spin_glass",
]
