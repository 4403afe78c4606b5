"""Learning: pseudo-max, the max-margin learners that it replaces, and moment matching."""

import importlib
from typing import TYPE_CHECKING, Any

from perturbmax.learning._identifiability import (
    Examples,
    ParameterRanges,
    identifying_examples,
    parameter_ranges,
    recover_model,
)

if TYPE_CHECKING:
    from perturbmax.learning._cross_validation import PseudoMaxClassifierCV
    from perturbmax.learning._max_margin import MaxMarginClassifier
    from perturbmax.learning._moments import MomentMatcher
    from perturbmax.learning._pseudo_max import PseudoMaxClassifier
    from perturbmax.learning._saving import load_classifier, save_classifier

__all__ = [
    "Examples",
    "MaxMarginClassifier",
    "MomentMatcher",
    "ParameterRanges",
    "PseudoMaxClassifier",
    "PseudoMaxClassifierCV",
    "identifying_examples",
    "load_classifier",
    "parameter_ranges",
    "recover_model",
    "save_classifier",
]

# These load scikit-learn, which takes a second, so they are imported on first use.
_LAZY = {
    "MaxMarginClassifier": "_max_margin",
    "MomentMatcher": "_moments",
    "PseudoMaxClassifier": "_pseudo_max",
    "PseudoMaxClassifierCV": "_cross_validation",
    "load_classifier": "_saving",
    "save_classifier": "_saving",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
