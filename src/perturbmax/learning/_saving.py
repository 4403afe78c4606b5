"""A fitted classifier as a versioned JSON file, which loads without pickle."""

import json
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from perturbmax._core import InvalidInputError, as_floats, check_shape
from perturbmax.io import PathLike, read_versioned, write_text
from perturbmax.learning._classifier import PairwiseClassifier
from perturbmax.learning._graphs import padded_model
from perturbmax.learning._max_margin import MaxMarginClassifier
from perturbmax.learning._pseudo_max import PseudoMaxClassifier
from perturbmax.model._model import as_edges

FORMAT, FORMAT_VERSION = "perturbmax-classifier", 1
_LEARNERS = {"pseudo-max": PseudoMaxClassifier, "max-margin": MaxMarginClassifier}
_SUMMARY = ("objective_", "duality_gap_", "n_iter_")


def save_classifier(classifier: PairwiseClassifier, path: PathLike, *, metadata: Any = None) -> None:
    """A cross-validated classifier is saved as the plain one that it chose. `metadata` is any JSON value."""
    check_is_fitted(classifier)
    learner = "max-margin" if isinstance(classifier, MaxMarginClassifier) else "pseudo-max"
    names = _LEARNERS[learner]().get_params().keys() - {"random_state"}
    settings = {name: getattr(classifier, f"{name}_", getattr(classifier, name, None)) for name in sorted(names)}
    content = {"format": FORMAT, "format_version": FORMAT_VERSION, "learner": learner, "settings": settings}
    content |= {
        "metadata": metadata,
        "feature_names": getattr(classifier, "feature_names_in_", None),
        "single_target": not isinstance(classifier.classes_, list),
        "classes": classifier._classes,
    }
    content |= {
        name[:-1]: getattr(classifier, name) for name in (*_SUMMARY, "edges_", "intercept_", "coef_", "pair_coef_")
    }
    write_text(path, json.dumps(content, default=lambda array: array.tolist(), allow_nan=False) + "\n")


def load_classifier(path: PathLike) -> PairwiseClassifier:
    """The classifier, with what was saved beside it as `metadata_`."""
    content = read_versioned(path, FORMAT, FORMAT_VERSION)
    try:
        return _restore(content)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InvalidInputError(f"{path}: the saved classifier is damaged: {cause}") from None


def _restore(content: dict[str, Any]) -> PairwiseClassifier:
    classifier = _LEARNERS[content["learner"]](**content["settings"])
    classes = [np.array(values).reshape(len(values)) for values in content["classes"]]
    classifier.classes_ = classes[0] if content["single_target"] else classes
    shape = len(classes), max(map(len, classes))
    classifier.edges_ = as_edges(content["edges"], len(classes))
    classifier.coef_, classifier.intercept_ = (
        as_floats(content["coef"], "coef"),
        as_floats(content["intercept"], "intercept"),
    )
    classifier.pair_coef_ = as_floats(content["pair_coef"], "pair_coef").reshape(
        len(classifier.edges_), shape[1], shape[1]
    )
    classifier.n_features_in_ = classifier.coef_.shape[2]
    check_shape(classifier.coef_, (*shape, classifier.n_features_in_), "coef")
    check_shape(classifier.intercept_, shape, "intercept")
    padded_model(
        classifier._cardinalities,
        classifier.coef_.sum(axis=2) + classifier.intercept_,
        classifier.edges_,
        classifier.pair_coef_,
    )
    if content["feature_names"] is not None:
        classifier.feature_names_in_ = np.array(content["feature_names"], object)
    for name in _SUMMARY:
        setattr(classifier, name, content[name[:-1]])
    classifier.metadata_ = content["metadata"]
    return classifier
