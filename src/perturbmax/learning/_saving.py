"""A fitted classifier as a versioned JSON file, which loads without pickle."""

import json
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from perturbmax._core import InvalidInputError, as_floats, check_shape
from perturbmax.io import PathLike, read_versioned, write_text
from perturbmax.learning._classifier import PairwiseClassifier
from perturbmax.learning._max_margin import MaxMarginClassifier
from perturbmax.learning._pseudo_max import PseudoMaxClassifier
from perturbmax.model import as_edges

FORMAT = "perturbmax-classifier"
FORMAT_VERSION = 1
_LEARNERS = {"pseudo-max": PseudoMaxClassifier, "max-margin": MaxMarginClassifier}


def save_classifier(classifier: PairwiseClassifier, path: PathLike, *, metadata: object = None) -> None:
    """Write a classifier as JSON.

    Args:
        classifier: a fitted one. A cross-validated classifier is saved as the plain one that it chose.
        path: a file there is replaced only once the new one is complete, and keeps its permissions.
            A pipe or a device is written to.
        metadata: any JSON value, to be kept beside it.
    """
    check_is_fitted(classifier)
    learner = "max-margin" if isinstance(classifier, MaxMarginClassifier) else "pseudo-max"
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "learner": learner,
        "settings": _settings(classifier, learner),
        "metadata": metadata,
        "feature_names": getattr(classifier, "feature_names_in_", None),
        "single_target": classifier._has_single_target,
        "classes": classifier._classes,
        "objective": classifier.objective_,
        "duality_gap": classifier.duality_gap_,
        "n_iter": classifier.n_iter_,
        "edges": classifier.edges_,
        "intercept": classifier.intercept_,
        "coef": classifier.coef_,
        "pair_coef": classifier.pair_coef_,
    }
    text = json.dumps(content, default=lambda array: array.tolist(), allow_nan=False)
    write_text(path, text + "\n")


def _settings(classifier: PairwiseClassifier, learner: str) -> dict[str, object]:
    """The plain learner's arguments. A generator has no JSON form, so the random state is left out."""
    names = _LEARNERS[learner]().get_params().keys() - {"random_state"}
    settings = {}
    for name in sorted(names):
        given = getattr(classifier, name, None)
        settings[name] = getattr(classifier, f"{name}_", given)  # what cross-validation chose, if it did
    return settings


def load_classifier(path: PathLike) -> PairwiseClassifier:
    """The classifier, with what was saved beside it as `metadata_`.

    Args:
        path: a file that `save_classifier` or `perturbmax fit` wrote.

    Raises:
        InvalidInputError: if the file is damaged, or of another format or version.
    """
    content = read_versioned(path, FORMAT, FORMAT_VERSION)
    try:
        return _restore(content)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InvalidInputError(f"{path}: the saved classifier is damaged: {cause}") from None


def _restore(content: dict[str, Any]) -> PairwiseClassifier:
    classifier = _LEARNERS[content["learner"]](**content["settings"])
    classes = [np.array(values).reshape(len(values)) for values in content["classes"]]  # a nested list fails here
    classifier.classes_ = classes[0] if content["single_target"] else classes
    variables = len(classes)
    states = max(map(len, classes))

    edges = as_edges(content["edges"], variables)
    coef = as_floats(content["coef"], "coef")
    intercept = as_floats(content["intercept"], "intercept")
    pair_coef = as_floats(content["pair_coef"], "pair_coef").reshape(len(edges), states, states)
    features = coef.shape[2]
    check_shape(coef, (variables, states, features), "coef")
    check_shape(intercept, (variables, states), "intercept")
    classifier.edges_ = edges
    classifier.coef_ = coef
    classifier.intercept_ = intercept
    classifier.pair_coef_ = pair_coef
    classifier.n_features_in_ = features
    classifier._model_with(coef.sum(axis=2) + intercept)  # building a model checks that the numbers are usable

    if content["feature_names"] is not None:
        classifier.feature_names_in_ = np.array(content["feature_names"], object)
    classifier.objective_ = content["objective"]
    classifier.duality_gap_ = content["duality_gap"]
    classifier.n_iter_ = content["n_iter"]
    classifier.metadata_ = content["metadata"]
    return classifier
