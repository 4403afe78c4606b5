"""What the classifiers share: checked input, and prediction from the fitted pairwise model."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from perturbmax._core import (
    AccuracyWarning,
    Floats,
    Integers,
    InvalidInputError,
    Progress,
    TooLargeError,
    as_count,
    as_positive,
)
from perturbmax.inference import marginals
from perturbmax.learning._graphs import choose_edges, encode_labels, padded_model
from perturbmax.model._model import Model
from perturbmax.solvers import Solver, prepare_solver

_AFFORDABLE_SECONDS_A_ROW = 0.05
_MOST_LISTED_STATES = 2**16
_VALUES_AT_ONCE = 2**22
_ROWS_AT_ONCE = 256


class Fit(NamedTuple):
    coef: Floats
    intercept: Floats
    pair_coef: Floats
    objective: float
    relative_gap: float
    iterations: int


def best_labels(cardinalities: Any, edges: Integers, tables: Floats, scores: Floats) -> Integers:
    """The MAP labels for each row of unary scores, shape (rows, n, k). Exact wherever that is affordable."""
    model = padded_model(cardinalities, np.zeros(scores.shape[1:]), edges, tables)
    solver: Solver | None
    try:
        solver = prepare_solver(model, "exact", solves=len(scores))
    except TooLargeError:
        solver = None
    if solver is None or (getattr(solver, "seconds_per_solve", 0) > _AFFORDABLE_SECONDS_A_ROW and len(scores) > 100):
        message = 'exact MAP is too costly on this graph, so predictions come from annealing; graph="chow-liu" is exact'
        warnings.warn(message, AccuracyWarning, stacklevel=3)
        solver = prepare_solver(model, "annealing")
    parts = []
    with Progress(len(scores), "predicting", unit="row") as progress:
        for start in range(0, len(scores), _ROWS_AT_ONCE):
            parts.append(solver.solve(scores[start : start + _ROWS_AT_ONCE]).labels)
            progress.advance(len(parts[-1]))
    return np.concatenate(parts)


class PairwiseClassifier(ClassifierMixin, BaseEstimator):
    """The score is sum_i (coef_[i, y_i] @ x + intercept_[i, y_i]) + sum_e pair_coef_[e, y_i, y_j]."""

    graph: Any
    tol: float
    max_iter: int
    classes_: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags

    def _features(self, X: Any, *, reset: bool) -> Any:
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False)
        if not np.isfinite(X.data if sparse.issparse(X) else X).all():
            entries = sparse.coo_array(X)
            first = np.argmin(np.isfinite(entries.data))
            column = entries.col[first]
            name = repr(self.feature_names_in_[column]) if hasattr(self, "feature_names_in_") else column
            raise InvalidInputError(
                f"feature column {name} contains NaN or infinity, first in row {entries.row[first]}"
            )
        return X

    def _training_data(self, X: Any, y: Any) -> tuple[Any, Integers]:
        """Also sets the classes and the edges."""
        as_positive(self.tol, "tol")
        as_count(self.max_iter, "max_iter")
        X = self._features(X, reset=True)
        if y is None:
            raise InvalidInputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        names = list(y.columns) if hasattr(y, "columns") else None
        y = check_array(y.toarray() if sparse.issparse(y) else y, dtype=None, ensure_2d=False, ensure_all_finite=False)
        check_consistent_length(X, y)
        classes, labels = encode_labels(y.reshape(len(y), -1), names)
        self.classes_ = classes[0] if y.ndim == 1 else classes
        self.edges_ = choose_edges(self.graph, labels)
        return X, labels

    @property
    def _classes(self) -> list[Any]:
        return self.classes_ if isinstance(self.classes_, list) else [self.classes_]

    @property
    def _cardinalities(self) -> Integers:
        return np.array([len(classes) for classes in self._classes])

    def _adopt(self, fit: Fit) -> None:
        self.coef_, self.intercept_, self.pair_coef_, self.objective_, self.duality_gap_, self.n_iter_ = fit
        if fit.relative_gap > self.tol:
            warnings.warn(
                f"training stopped at a relative duality gap of {fit.relative_gap:.3g}, above tol = {self.tol:g}; "
                "raise max_iter or the penalties",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _unary_scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return linear_scores(self._features(X, reset=False), self.coef_, self.intercept_)

    def _decode(self, labels: Integers) -> Any:
        columns = [classes[column] for classes, column in zip(self._classes, labels.T, strict=True)]
        if not isinstance(self.classes_, list):
            return columns[0]
        mixed = len({column.dtype.kind in "USO" for column in columns}) > 1
        return np.stack([column.astype(object) if mixed else column for column in columns], axis=1)

    def predict(self, X: Any) -> Any:
        """The best labels for each row: exact MAP where that is affordable, and otherwise with a warning."""
        scores = self._unary_scores(X)
        return self._decode(best_labels(self._cardinalities, self.edges_, self.pair_coef_, scores))

    def model_for(self, x: Any) -> Model:
        """The graphical model of one row of features. Its labels are positions in `classes_`."""
        scores = self._unary_scores(
            x.to_frame().T if hasattr(x, "to_frame") else np.reshape(x, (1, -1)) if np.ndim(x) == 1 else x
        )
        if len(scores) != 1:
            raise InvalidInputError(f"model_for takes one row of features, not {len(scores)}")
        return padded_model(self._cardinalities, scores[0], self.edges_, self.pair_coef_)

    def predict_proba(self, X: Any) -> Any:
        """The Gibbs marginals of each row's model. Margin training does not calibrate them.

        As scikit-learn has it: (rows, classes) for one target; (rows, variables), the chance of 1, for 0/1
        targets; otherwise a list with one (rows, classes) array for each variable.
        """
        chances = self._marginals(self._unary_scores(X))
        columns = [chances[:, variable, :states] for variable, states in enumerate(self._cardinalities)]
        if not isinstance(self.classes_, list):
            return columns[0]
        if all(set(classes.tolist()) <= {0, 1} for classes in self.classes_):
            return np.stack(
                [column @ (classes == 1) for column, classes in zip(columns, self.classes_, strict=True)], axis=1
            )
        return columns

    def _marginals(self, scores: Floats) -> Floats:
        cardinalities = self._cardinalities
        if np.log2(cardinalities).sum() > np.log2(_MOST_LISTED_STATES) or len(cardinalities) > 32:
            models = (padded_model(cardinalities, own, self.edges_, self.pair_coef_) for own in scores)
            return np.array([marginals(model, rng=0).value for model in models])
        labellings = np.indices(cardinalities.tolist()).reshape(len(cardinalities), -1).T
        shared = padded_model(cardinalities, 0 * scores[0], self.edges_, self.pair_coef_).score(labellings)
        chosen = np.eye(scores.shape[2])[labellings].reshape(len(labellings), -1)
        parts = np.array_split(scores.reshape(len(scores), -1), 1 + len(scores) * len(chosen) // _VALUES_AT_ONCE)
        return np.concatenate([softmax(part @ chosen.T + shared, axis=1) @ chosen for part in parts]).reshape(
            scores.shape
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose labels are all right."""
        predicted, y = self.predict(X), y.toarray() if sparse.issparse(y) else np.asarray(y)
        right = predicted.reshape(len(predicted), -1) == y.reshape(len(y), -1)
        return float(np.average(right.all(axis=1), weights=sample_weight))


def linear_scores(features: Any, coef: Floats, intercept: Floats) -> Floats:
    return np.asarray(features @ coef.reshape(-1, coef.shape[2]).T).reshape(-1, *intercept.shape) + intercept
