"""What a saved labeler holds beside the parts that it shares with a saved classifier."""

from typing import Any

import numpy as np

from perturbmax._core import Floats, InvalidInputError, as_floats, as_positive, check_shape
from perturbmax.learning._labeling.base import TiedLabeler
from perturbmax.learning._labeling.examples import Layout
from perturbmax.learning._labeling.labeler import GraphLabeler
from perturbmax.learning._labeling.labels import as_classes
from perturbmax.learning._labeling.problem import Weights


def labeler_content(labeler: TiedLabeler) -> dict[str, object]:
    """Its classes, and what its examples must look like. A vocabulary is listed in the order of its columns."""
    layout = labeler._layout
    return {
        "classes": labeler.classes_,
        "vocabulary": None if layout.vocabulary is None else list(layout.vocabulary),
        "feature_names": layout.columns,
        "has_edge_features": layout.edge_features is not None,
    }


def restore_labeler(labeler: GraphLabeler, content: dict[str, Any]) -> None:
    """Make it the fitted labeler that a file holds. The kernels trust its shapes, so all of them are checked."""
    labeler._options()
    classes = as_classes([_with_tuples(value) for value in content["classes"]])
    states = len(classes)
    coef, intercept, tables = (_finite(content[name], name) for name in ("coef", "intercept", "pair_coef"))
    features = coef.shape[1]
    edge_features = len(tables) if content["has_edge_features"] else None
    tables = tables.reshape(1 if edge_features is None else edge_features, states, states)
    check_shape(coef, (states, features), "coef")
    check_shape(intercept, (states,), "intercept")

    names, columns = content["vocabulary"], content["feature_names"]
    for listed in (names, columns):
        if listed is not None and not len(listed) == len(set(listed)) == features:
            raise InvalidInputError(f"it has {features} features, but not as many different names for them")
    vocabulary = None if names is None else {name: column for column, name in enumerate(names)}
    layout = Layout(features, vocabulary, columns, edge_features)
    labeler._set_model(classes, layout, Weights(np.ascontiguousarray(coef.T), intercept, tables))
    labeler.penalty_ = as_positive(labeler.penalty, "penalty")
    labeler.pair_penalty_ = as_positive(labeler.pair_penalty, "pair_penalty")


def _with_tuples(value: Any) -> Any:
    """JSON has turned them into lists."""
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _finite(values: Any, name: str) -> Floats:
    array = as_floats(values, name)
    if not np.isfinite(array).all():
        raise InvalidInputError(f"{name} holds NaN or infinity")
    return array
