"""Pseudo-max training: each label need only beat its one-variable changes, so no MAP solver is called."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from perturbmax._core import (
    Integers,
    LazyModule,
    Progress,
    RandomSource,
    as_generator,
    as_positive,
    label_dtype,
    starts_of,
)
from perturbmax.learning._classifier import Fit, PairwiseClassifier
from perturbmax.learning._design import Design
from perturbmax.learning._dual_ascent import relative_gap
from perturbmax.learning._graphs import Graph
from perturbmax.learning._inputs import RandomState, seed_of
from perturbmax.learning._linear_scores import Steps, Weights

if TYPE_CHECKING:
    from perturbmax.learning._pseudo_max_kernel import Problem

_kernel = LazyModule("._pseudo_max_kernel", __package__)

_SETTLED_LEAD = 0.04
_MOST_SHORT_PASSES = 50
_SHORT_PASS_GOAL = 0.2  # of the last full pass's gap
_FINAL_GOAL = 0.9  # of the gap that is allowed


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

    def fit(self, X: Any, y: Any) -> Self:
        """Train, and warn if the duality gap is still above `tol`.

        Args:
            X: the features, shape (samples, features), dense or sparse.
            y: the labels, shape (samples, variables) or (samples,), with any classes.
        """
        penalty = as_positive(self.penalty, "penalty")
        pair_penalty = as_positive(self.pair_penalty, "pair_penalty")
        features, labels = self._training_data(X, y)
        design = Design(features, self.standardize)
        trainer = PseudoMaxTrainer(design, labels, self._cardinalities, self.edges_, seed_of(self.random_state))
        self._adopt(trainer.fit(penalty, pair_penalty, self.tol, self.max_iter))
        return self


class _Pass(NamedTuple):
    """What a visit to some blocks found. The loss and the gap are means over the examples."""

    unsettled: Integers
    loss: float
    gap: float


class PseudoMaxTrainer:
    """Keeps its duals between calls, so a path of penalties starts each fit from the last."""

    def __init__(
        self, design: Design, labels: Integers, cardinalities: Integers, edges: Integers, rng: RandomSource
    ) -> None:
        self._design = design
        self._generator = as_generator(rng)
        self._cardinalities = cardinalities
        self._states = int(cardinalities.max())
        self._edge_count = len(edges)
        self._labels = np.ascontiguousarray(labels, label_dtype(self._states))
        self._first_link = starts_of(np.bincount(edges.ravel(), minlength=len(cardinalities)))
        self._links = _links(edges, self._states)
        self._duals = np.eye(self._states)[labels.ravel()]
        self._scratch = np.zeros(self._states)

    def fit(self, penalty: float, pair_penalty: float, tol: float, max_iter: int) -> Fit:
        """The arguments are those of `PseudoMaxClassifier`."""
        problem = self._problem(penalty, pair_penalty)
        weights = self._design.zero_weights(len(self._cardinalities), self._states, self._edge_count)
        _kernel.rebuild(problem, self._design.rows, weights, self._duals)
        blocks = np.arange(len(self._duals))
        with Progress(max_iter, "training", unit="pass") as progress:
            for iteration in range(max_iter + 1):
                full = self._visit(problem, weights, blocks, update=False)
                whole = self._with_binary_twins(weights)
                norms = penalty * self._design.squared_norm(whole) + pair_penalty * np.square(weights.pairs).sum()
                objective = full.loss + norms / 2
                has_converged = iteration > 0 and full.gap <= tol * objective
                if has_converged or iteration == max_iter:
                    break
                goal = max(_SHORT_PASS_GOAL * full.gap, _FINAL_GOAL * tol * objective)
                self._improve(problem, weights, full.unsettled, goal)
                progress.advance()
        coef, intercept = self._design.in_original_units(whole)
        return Fit(coef, intercept, weights.pairs, float(objective), relative_gap(full.gap, objective), iteration)

    def _problem(self, penalty: float, pair_penalty: float) -> "Problem":
        examples = len(self._labels)
        return _kernel.Problem(
            labels=self._labels,
            cardinalities=self._cardinalities,
            first_link=self._first_link,
            links=self._links,
            steps=Steps(unary=1 / (examples * penalty), pair=1 / (examples * pair_penalty)),
            settled_lead=_SETTLED_LEAD,
        )

    def _visit(self, problem: "Problem", weights: Weights, blocks: Integers, *, update: bool) -> _Pass:
        """It reorders `blocks` in place."""
        rows = self._design.rows
        unsettled, loss, gap = _kernel.ascend(problem, rows, weights, self._duals, blocks, self._scratch, update)
        examples = len(self._labels)
        return _Pass(blocks[:unsettled], loss / examples, gap / examples)

    def _improve(self, problem: "Problem", weights: Weights, blocks: Integers, goal: float) -> None:
        """Short passes over the blocks that are still unsettled, until their gap is down to `goal`."""
        for _ in range(_MOST_SHORT_PASSES):
            self._generator.shuffle(blocks)
            short = self._visit(problem, weights, blocks, update=True)
            if short.gap <= goal:
                return
            blocks = short.unsettled

    def _with_binary_twins(self, weights: Weights) -> Weights:
        """The kernel keeps only label 0 of a binary variable; label 1 is its negative."""
        first_units = np.flatnonzero(self._cardinalities == 2) * self._states
        whole = Weights(weights.sums.copy(), weights.totals.copy(), weights.along_centre.copy(), weights.pairs)
        for by_unit in (whole.sums, whole.totals, whole.along_centre):
            by_unit[first_units + 1] = -by_unit[first_units]
        return whole


def _links(edges: Integers, states: int) -> Integers:
    """The kernel's table of links: each edge from both of its ends, in the order of the variables."""
    owners = edges.ravel()
    neighbours = edges[:, ::-1].ravel()
    table_starts = np.repeat(np.arange(len(edges)) * states**2, 2)
    own_strides = np.tile([states, 1], len(edges))
    neighbour_strides = np.tile([1, states], len(edges))
    links = np.column_stack([neighbours, table_starts, own_strides, neighbour_strides])
    return links[np.argsort(owners, kind="stable")]
