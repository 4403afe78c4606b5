"""Pseudo-max training: each label need only beat its one-variable changes, so no MAP solver is called."""

from typing import Any, Self

import numpy as np

from perturbmax._core import Integers, RandomSource, as_generator, as_positive
from perturbmax.learning._classifier import Fit, PairwiseClassifier
from perturbmax.learning._design import Design
from perturbmax.learning._dual_ascent import ascend_duals
from perturbmax.learning._examples import Examples
from perturbmax.learning._graphs import Graph
from perturbmax.learning._inputs import RandomState, seed_of
from perturbmax.learning._linear_scores import Steps
from perturbmax.learning._pseudo_max_sweeps import make_sweeps


class PseudoMaxClassifier(PairwiseClassifier):
    """Predicts several labels jointly, trained without inference (Sontag et al. 2010).

    Minimises penalty/2 |w|^2 + pair_penalty/2 |pair_coef|^2 plus the mean over examples of
    sum_i max_s [f(y with y_i = s) - f(y) + (s != y_i)], by dual coordinate ascent.

    Args:
        penalty: on the weights w of the standardised features.
        pair_penalty: on the pair tables. Too weak a one lets training lean on true neighbours that
            prediction will not have. `PseudoMaxClassifierCV` chooses both.
        graph: "complete", "chain", "chow-liu", "empty", or edges of shape (m, 2).
        standardize: centre and scale the features first. `coef_` is in their original units either way.
        tol: the relative duality gap at which to stop.
        max_iter: full passes, between which only the unsettled comparisons are visited.
        random_state: a seed or a generator, for the order of the visits.

    Attributes:
        classes_: each variable's sorted classes. A label is a position in them.
        coef_: shape (n, k, features). intercept_: (n, k). edges_: (m, 2). pair_coef_: (m, k, k).
        objective_, duality_gap_: the objective, and how far it can be from its minimum, relative to it.
        n_iter_: the full passes that were made.
    """

    def __init__(
        self,
        penalty: float = 0.3,
        pair_penalty: float = 1.4,
        *,
        graph: Graph = "complete",
        standardize: bool = True,
        tol: float = 1e-3,
        max_iter: int = 200,
        random_state: RandomState = 0,
    ) -> None:
        self.penalty = penalty
        self.pair_penalty = pair_penalty
        self.graph = graph
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train, and warn if the duality gap is still above `tol`.

        Args:
            X: the features, shape (samples, features), dense or sparse.
            y: the labels, shape (samples, variables) or (samples,), with any classes.
            sample_weight: how much each row counts in the mean loss. A weight of 2 is the row twice.
        """
        penalty = as_positive(self.penalty, "penalty")
        pair_penalty = as_positive(self.pair_penalty, "pair_penalty")
        examples = self._training_data(X, y, sample_weight).examples
        seed = seed_of(self.random_state)
        trainer = PseudoMaxTrainer(examples, self.standardize, self._cardinalities, self.edges_, seed)
        self._adopt(trainer.fit(penalty, pair_penalty, self.tol, self.max_iter))
        return self


class PseudoMaxTrainer:
    """Keeps its duals between calls, so a path of penalties starts each fit from the last."""

    def __init__(
        self, examples: Examples, standardize: bool, cardinalities: Integers, edges: Integers, rng: RandomSource
    ) -> None:
        examples = examples.merged()
        self._examples = len(examples.labels)
        self._design = Design(examples, standardize)
        self._shape = (len(cardinalities), int(cardinalities.max()), len(edges))
        self._generator = as_generator(rng)
        self._sweeps = make_sweeps(self._design.rows, examples.labels, cardinalities, edges, self._generator)

    def fit(self, penalty: float, pair_penalty: float, tol: float, max_iter: int) -> Fit:
        """The arguments are those of `PseudoMaxClassifier`."""
        design, sweeps = self._design, self._sweeps

        def dual_objective() -> float:
            weights = sweeps.weights()
            norms = penalty * design.squared_norm(weights) + pair_penalty * np.square(weights.pairs).sum()
            return float(sweeps.expected_errors() - norms / 2)

        steps = Steps(unary=1 / (self._examples * penalty), pair=1 / (self._examples * pair_penalty))
        sweeps.start(design.zero_weights(*self._shape), steps)
        ending = ascend_duals(sweeps.visit, dual_objective, sweeps.blocks, tol, max_iter, self._generator)
        weights = sweeps.weights()
        coef, intercept = design.in_original_units(weights)
        return Fit(coef, intercept, weights.pairs, *ending)
