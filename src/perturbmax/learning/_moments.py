"""Moment matching: fit a model whose perturb-max samples have the data's unary and pair frequencies."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted

from perturbmax._core import Floats, Integers, Progress, as_count, as_generator, as_positive
from perturbmax.learning._graphs import choose_edges, encode_labels, moments, padded_model
from perturbmax.learning._pseudo_max import seed_of
from perturbmax.model._model import Model
from perturbmax.perturb import PerturbMax
from perturbmax.solvers import prepare_solver

_MOMENTUM = 0.8
_AVERAGED_SHARE = 0.3  # the last steps, whose mean is the answer
_LEAST_VARIANCE = 0.01


def match_moments(
    cardinalities: Any,
    edges: Integers,
    targets: tuple[Floats, Floats],
    *,
    steps: int,
    samples: int,
    rate: float,
    rng: Any,
) -> tuple[Model, Floats]:
    """The model, and each step's largest moment error.

    Each step follows (target moments) - (moments of perturb-max samples): the gradient of the likelihood with
    E V in place of ln Z. It is taken for centred, whitened indicators, which are far better conditioned.
    """
    generator, (singles, pairs) = as_generator(rng), targets
    first, second = singles[edges[:, 0], :, None], singles[edges[:, 1], None, :]
    variances = np.maximum(singles * (1 - singles), _LEAST_VARIANCE)
    pair_variances = variances[edges[:, 0], :, None] * variances[edges[:, 1], None, :]
    # Perturb-max answers a coupling about as strongly as a variable's neighbours add up to.
    damping = 1 / np.sqrt(1 + np.bincount(edges.ravel(), minlength=len(singles)).max())
    now = [np.log(np.maximum(singles, 1e-4)), np.zeros_like(pairs)]
    velocity, mean, errors = [0 * part for part in now], [0 * part for part in now], []
    averaged = max(1, round(_AVERAGED_SHARE * steps))

    def model_of(unary: Floats, tables: Floats) -> Model:
        unary = unary.copy()
        np.subtract.at(unary, edges.T, np.stack([(tables * second).sum(axis=2), (tables * first).sum(axis=1)]))
        return padded_model(cardinalities, unary, edges, tables)

    with Progress(steps, "matching moments", unit="step") as progress:
        for step in range(steps):
            model = model_of(*now)
            labels = PerturbMax(model, prepare_solver(model, solves=samples)).sample(samples, rng=generator)
            missing, missing_pairs = (
                target - got for target, got in zip(targets, moments(labels, edges, singles.shape[1]), strict=True)
            )
            errors.append(max(np.abs(missing).max(), np.abs(missing_pairs).max(initial=0)))
            centred = missing_pairs - missing[edges[:, 0], :, None] * second - first * missing[edges[:, 1], None, :]
            for part, gradient in enumerate((missing / variances, centred / pair_variances / singles.shape[1])):
                velocity[part] = _MOMENTUM * velocity[part] + (1 - _MOMENTUM) * np.clip(gradient, -2, 2)
                now[part] = now[part] + rate * damping * velocity[part]
                mean[part] += now[part] / averaged * (step >= steps - averaged)
            progress.advance()
    return model_of(*mean), np.array(errors)


class MomentMatcher(BaseEstimator):
    """Learns a generator of labellings. Sample it by perturb-max: its Gibbs distribution has other moments.

    Args:
        graph: as for `PseudoMaxClassifier`.
        steps, samples: stochastic gradient steps, and the perturb-max samples behind each.

    Attributes:
        model_: the pairwise model, over positions in `classes_`.
        errors_: each step's largest difference between a moment of the data and of that step's samples.
    """

    def __init__(
        self,
        graph: Any = "complete",
        *,
        steps: int = 500,
        samples: int = 2000,
        learning_rate: float = 0.3,
        random_state: Any = 0,
    ) -> None:
        self.graph, self.steps, self.samples = graph, steps, samples
        self.learning_rate, self.random_state = learning_rate, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` holds the observed configurations, shape (samples, variables)."""
        self.classes_, labels = encode_labels(check_array(X, dtype=None, ensure_all_finite=False))
        self.n_features_in_, self.edges_ = labels.shape[1], choose_edges(self.graph, labels)
        cardinalities = [len(classes) for classes in self.classes_]
        self.model_, self.errors_ = match_moments(
            cardinalities,
            self.edges_,
            moments(labels, self.edges_, max(cardinalities)),
            steps=as_count(self.steps, "steps"),
            samples=as_count(self.samples, "samples"),
            rate=as_positive(self.learning_rate, "learning_rate"),
            rng=seed_of(self.random_state),
        )
        return self

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Any:
        check_is_fitted(self)
        labels = PerturbMax(self.model_).sample(n_samples, rng=seed_of(random_state))
        return np.stack([classes[column] for classes, column in zip(self.classes_, labels.T, strict=True)], axis=1)
