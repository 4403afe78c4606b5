"""Pseudo-max training: each label need only beat its one-variable changes, so no MAP solver is called."""

from typing import Any, Self

import numpy as np

from perturbmax._core import Integers, Progress, as_generator, as_positive, label_dtype, starts_of
from perturbmax.learning import _pseudo_max_kernel as pseudo_max
from perturbmax.learning._classifier import Fit, PairwiseClassifier
from perturbmax.learning._design import Design

_SETTLED_LEAD = 0.04
_MOST_SHORT_PASSES = 50
_SHORT_PASS_GOAL = 0.2  # of the last full pass's gap
_FINAL_GOAL = 0.9  # of the gap that is allowed


def seed_of(random_state: Any) -> Any:
    """scikit-learn's users also pass legacy generators."""
    return random_state.randint(2**31) if isinstance(random_state, np.random.RandomState) else random_state


class PseudoMaxTrainer:
    """Keeps its duals between calls, so a path of penalties starts each fit from the last."""

    def __init__(self, design: Design, labels: Integers, cardinalities: Integers, edges: Integers, rng: Any) -> None:
        self._design, self._generator = design, as_generator(seed_of(rng))
        self._shape = count, states, _ = len(cardinalities), int(cardinalities.max()), len(edges)
        tables = np.repeat(np.arange(len(edges)) * states**2, 2)
        links = np.column_stack([edges[:, ::-1].ravel(), tables, np.tile([[states, 1], [1, states]], (len(edges), 1))])
        first = starts_of(np.bincount(edges.ravel(), minlength=count))
        self._structure = (
            np.ascontiguousarray(labels, label_dtype(states)),
            cardinalities,
            first,
            links[np.argsort(edges.ravel(), kind="stable")],
        )
        self._duals = np.eye(states)[labels.ravel()]

    def fit(self, penalty: float, pair_penalty: float, tol: float, max_iter: int) -> Fit:
        examples, rows = len(self._structure[0]), self._design.rows
        problem = pseudo_max.Problem(
            *self._structure, 1 / (examples * penalty), 1 / (examples * pair_penalty), _SETTLED_LEAD
        )
        weights = self._design.zero_weights(*self._shape)
        pseudo_max.rebuild(problem, rows, weights, self._duals)
        blocks, gains = np.arange(len(self._duals)), np.zeros(self._shape[1])

        def visit(count: int, *, update: bool) -> tuple[int, float, float]:
            if update:
                self._generator.shuffle(blocks[:count])
            unsettled, loss, gap = pseudo_max.ascend(problem, rows, weights, self._duals, blocks[:count], gains, update)
            return unsettled, loss / examples, gap / examples

        with Progress(max_iter, "training", unit="pass") as progress:
            for iteration in range(max_iter + 1):
                unsettled, loss, gap = visit(len(blocks), update=False)
                whole = self._with_binary_twins(weights)
                objective = (
                    loss
                    + (penalty * self._design.squared_norm(whole) + pair_penalty * np.square(weights.pairs).sum()) / 2
                )
                if (iteration and gap <= tol * objective) or iteration == max_iter:
                    break
                for _ in range(_MOST_SHORT_PASSES):
                    unsettled, _, remaining = visit(unsettled, update=True)
                    if remaining <= max(_SHORT_PASS_GOAL * gap, _FINAL_GOAL * tol * objective):
                        break
                progress.advance()
        relative = max(gap, 0.0) / objective if objective else 0.0
        return Fit(*self._design.in_original_units(whole), weights.pairs, float(objective), float(relative), iteration)

    def _with_binary_twins(self, weights: Any) -> Any:
        """The kernel keeps only label 0 of a binary variable; label 1 is its negative."""
        firsts = np.flatnonzero(self._structure[1] == 2) * self._shape[1]
        parts = [part.copy() for part in weights[:3]]
        for part in parts:
            part[firsts + 1] = -part[firsts]
        return type(weights)(*parts, weights.pairs)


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

    Attributes:
        coef_: shape (n, k, features). intercept_: (n, k). edges_: (m, 2). pair_coef_: (m, k, k).
        objective_, duality_gap_: the objective, and how far it can be from its minimum, relative to it.
    """

    def __init__(
        self,
        penalty: float = 0.3,
        pair_penalty: float = 1.4,
        *,
        graph: Any = "complete",
        standardize: bool = True,
        tol: float = 1e-3,
        max_iter: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.penalty, self.pair_penalty, self.graph, self.standardize = penalty, pair_penalty, graph, standardize
        self.tol, self.max_iter, self.random_state = tol, max_iter, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is (samples, features), dense or sparse. `y` is (samples, variables), with any classes."""
        penalties = as_positive(self.penalty, "penalty"), as_positive(self.pair_penalty, "pair_penalty")
        X, labels = self._training_data(X, y)
        trainer = PseudoMaxTrainer(
            Design(X, self.standardize), labels, self._cardinalities, self.edges_, self.random_state
        )
        self._adopt(trainer.fit(*penalties, self.tol, self.max_iter))
        return self
