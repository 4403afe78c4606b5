"""The structured SVM that pseudo-max replaces: every pass needs loss-augmented inference on every example."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from perturbmax._core import Floats, Integers, Limits, Progress, as_generator, as_positive, check_choice
from perturbmax.learning import _max_margin_kernel as cutting_planes
from perturbmax.learning._classifier import Fit, PairwiseClassifier
from perturbmax.learning._design import Design
from perturbmax.learning._graphs import padded_model
from perturbmax.learning._linear_scores_kernel import WIDTH
from perturbmax.learning._pseudo_max import seed_of
from perturbmax.model._reduction import reduce_model
from perturbmax.solvers import prepare_solver
from perturbmax.solvers._highs import maximize_linear
from perturbmax.solvers._local_polytope import LocalPolytope

_FIRST_ROOM = 8
_MOST_CACHED_PASSES = 30
_CACHED_PASS_GOAL = 0.3  # of the true gap
_ABSENT = -1e6  # the relaxation's score for a label that a variable lacks


class MaxMarginClassifier(PairwiseClassifier):
    """The model and penalties of `PseudoMaxClassifier`, under the loss max_y' [f(y') - f(y) + Hamming(y', y)].

    Trained by block-coordinate pairwise Frank-Wolfe over cached planes, so that inference runs in batches.

    Args:
        inference: "exact", or "lp" to maximise over the local polytope in training.
        max_iter: passes of inference over the examples.
    """

    def __init__(
        self,
        penalty: float = 0.1,
        pair_penalty: float = 0.03,
        *,
        inference: str = "exact",
        graph: Any = "complete",
        standardize: bool = True,
        tol: float = 1e-3,
        max_iter: int = 300,
        random_state: Any = 0,
    ) -> None:
        self.penalty, self.pair_penalty, self.inference, self.graph = penalty, pair_penalty, inference, graph
        self.standardize, self.tol, self.max_iter, self.random_state = standardize, tol, max_iter, random_state

    def fit(self, X: Any, y: Any) -> Self:
        penalties = np.array([as_positive(self.penalty, "penalty"), as_positive(self.pair_penalty, "pair_penalty")])
        check_choice(self.inference, ("exact", "lp"), "inference")
        X, labels = self._training_data(X, y)
        oracle = (_exact_oracle if self.inference == "exact" else _relaxed_oracle)(self._cardinalities, self.edges_)
        self._adopt(self._train(Design(X, self.standardize), labels, oracle, penalties))
        return self

    def _train(self, design: Design, labels: Integers, oracle: Callable[..., Floats], penalties: Floats) -> Fit:
        (examples, count), states = labels.shape, int(self._cardinalities.max())
        weights, generator = (
            design.zero_weights(count, states, len(self.edges_)),
            as_generator(seed_of(self.random_state)),
        )
        truth = _vertices(labels, self.edges_, states)
        cache, units = _Cache(truth), count * states
        gains = np.zeros(cache.planes.shape[2])
        with Progress(self.max_iter, "training", unit="pass") as progress:
            for iteration in range(self.max_iter + 1):
                augmented = design.scores(weights) - truth[:, :units]
                worst = oracle(augmented.reshape(examples, count, states), weights.pairs)
                excess = worst - truth
                loss = (
                    np.vdot(excess[:, :units], augmented) + excess[:, units:].sum(axis=0) @ weights.pairs.ravel()
                ) / examples
                norms = penalties @ (design.squared_norm(weights), np.square(weights.pairs).sum()) / 2
                objective, dual = norms + loss, cache.expected_hamming(units, count) - norms
                if (iteration and objective - dual <= self.tol * objective) or iteration == self.max_iter:
                    break
                cache.add(worst)
                for _ in range(_MOST_CACHED_PASSES):
                    order, steps = generator.permutation(examples), 1 / (examples * penalties)
                    gap = cutting_planes.ascend(
                        design.rows, weights, cache.planes, cache.counts, cache.duals, order, steps, gains
                    )
                    if gap / examples <= _CACHED_PASS_GOAL * (objective - dual):
                        break
                progress.advance()
        relative = max(objective - dual, 0.0) / objective if objective else 0.0
        return Fit(*design.in_original_units(weights), weights.pairs, float(objective), float(relative), iteration)


class _Cache:
    """Each example's planes, with their dual weights. A new plane takes the place of an unused one."""

    def __init__(self, truth: Floats) -> None:
        examples, size = truth.shape
        self.planes = np.zeros((examples, _FIRST_ROOM, size + -size % WIDTH), np.float32)
        self.duals, self.counts = np.zeros((examples, _FIRST_ROOM)), np.ones(examples, np.int64)
        self.planes[:, 0, :size], self.duals[:, 0] = truth, 1.0

    def expected_hamming(self, units: int, count: int) -> float:
        agreement = np.einsum("mpu,mu->mp", self.planes[:, :, :units], self.planes[:, 0, :units])
        return count - float(np.vdot(agreement.astype(float), self.duals)) / len(self.duals)

    def add(self, planes: Floats) -> None:
        if (self.duals[:, 1:] > 0).all(axis=1).any():
            self.planes = np.pad(self.planes, ((0, 0), (0, _FIRST_ROOM), (0, 0)))
            self.duals = np.pad(self.duals, ((0, 0), (0, _FIRST_ROOM)))
        places = 1 + (self.duals[:, 1:] == 0).argmax(axis=1)
        self.planes[np.arange(len(planes)), places, : planes.shape[1]] = planes
        self.counts = np.maximum(self.counts, places + 1)


def _vertices(labels: Integers, edges: Integers, states: int) -> Floats:
    labels = labels.astype(np.int64)
    pairs = labels[:, edges[:, 0]] * states + labels[:, edges[:, 1]]
    return np.hstack(
        [np.eye(states)[labels].reshape(len(labels), -1), np.eye(states**2)[pairs].reshape(len(labels), -1)]
    )


def _exact_oracle(cardinalities: Integers, edges: Integers) -> Callable[[Floats, Floats], Floats]:
    def oracle(scores: Floats, tables: Floats) -> Floats:
        solver = prepare_solver(padded_model(cardinalities, 0 * scores[0], edges, tables), "exact", solves=len(scores))
        return _vertices(solver.solve(scores).labels, edges, scores.shape[2])

    return oracle


def _relaxed_oracle(cardinalities: Integers, edges: Integers) -> Callable[[Floats, Floats], Floats]:
    count, states = len(cardinalities), int(cardinalities.max())
    if states == 1:
        return _exact_oracle(cardinalities, edges)
    # Any tables that are not constant give the polytope's columns in the order of a plane.
    template = padded_model(
        [states] * count, np.zeros((count, states)), edges, np.tile(np.eye(states), (len(edges), 1, 1))
    )
    highs = LocalPolytope(reduce_model(template), Limits(), "the relaxation").program()
    highs.cbSimplexInterrupt.clear()  # each program is tiny
    absent = np.where(np.arange(states) < cardinalities[:, None], 0.0, _ABSENT)

    def oracle(scores: Floats, tables: Floats) -> Floats:
        points = []
        for own in scores:
            maximize_linear(highs, np.concatenate([(own + absent).ravel(), tables.ravel()]))
            points.append(highs.getSolution().col_value)
        return np.array(points)

    return oracle
