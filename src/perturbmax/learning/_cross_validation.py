"""Choosing pseudo-max's two penalties on the training data."""

import copy
import numbers
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, check_cv

from perturbmax._core import Floats, Integers, InvalidInputError, Progress, as_positive
from perturbmax.learning._classifier import PairwiseClassifier, best_labels, linear_scores
from perturbmax.learning._design import Design
from perturbmax.learning._graphs import choose_edges
from perturbmax.learning._pseudo_max import PseudoMaxTrainer, seed_of

OWN_SCORINGS = ("auto", "hamming", "exact_match")
_SEARCH_TOLERANCE = 0.01
_SEARCH_PASSES = 20
# The default search for each penalty: a coarse grid, then these multiples of the best value so far.
_COARSE = {"penalties": np.geomspace(3, 0.003, 7), "pair_penalties": np.geomspace(10, 0.01, 7)}
_FINE = {"penalties": 10 ** (np.arange(-1, 2) / 4), "pair_penalties": 10 ** (np.arange(-6, 7) / 14)}


class PseudoMaxClassifierCV(PairwiseClassifier):
    """`PseudoMaxClassifier`, with both penalties chosen by shuffled cross-validation.

    Args:
        penalties, pair_penalties: the values to try. By default a wide grid, then a fine one around its best.
        scoring: "hamming", "exact_match", any scikit-learn scorer, or "auto": the best exact match among
            the settings whose Hamming loss is within one standard error of the best.
        cv: a number of shuffled folds, or a scikit-learn splitter.
        n_jobs: threads over the folds; -1 takes every core.

    Attributes:
        penalty_, pair_penalty_: the choice.
        cv_results_: "penalty", "pair_penalty", "hamming_loss", "exact_match" and "score", one entry a setting.
    """

    def __init__(
        self,
        penalties: Sequence[float] | None = None,
        pair_penalties: Sequence[float] | None = None,
        *,
        scoring: Any = "auto",
        cv: Any = 5,
        graph: Any = "complete",
        standardize: bool = True,
        tol: float = 1e-3,
        max_iter: int = 200,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.penalties, self.pair_penalties, self.scoring, self.cv = penalties, pair_penalties, scoring, cv
        self.graph, self.standardize, self.tol, self.max_iter = graph, standardize, tol, max_iter
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, X: Any, y: Any) -> Self:
        scorer = None if self.scoring is None or self.scoring in OWN_SCORINGS else get_scorer(self.scoring)
        X, labels = self._training_data(X, y)
        seed, splitter = seed_of(self.random_state), self.cv
        if isinstance(splitter, numbers.Integral):
            splitter = KFold(max(2, min(int(splitter), len(labels))), shuffle=True, random_state=seed)
        folds = list(check_cv(splitter).split(X, self._decode(labels)))
        settings: list[tuple[float, float]] = []
        losses, scores, best = [], [], None
        for _ in range(1 + (self.penalties is None or self.pair_penalties is None)):
            fresh = self._settings(best)
            with Progress(len(folds) * len(fresh), "cross-validation", unit="fit") as progress:
                jobs = (delayed(self._try_settings)(X, labels, fold, fresh, scorer, seed, progress) for fold in folds)
                by_fold = Parallel(self.n_jobs, prefer="threads")(jobs)
            settings += fresh
            losses.append(np.hstack([loss for loss, _ in by_fold]))
            scores.append(np.mean([score for _, score in by_fold], axis=0))
            best = settings[self._choose(settings, np.vstack(losses), np.hstack(scores) if scorer else None)]
            self.penalty_, self.pair_penalty_ = best
        trainer = PseudoMaxTrainer(Design(X, self.standardize), labels, self._cardinalities, self.edges_, seed)
        self._adopt(trainer.fit(self.penalty_, self.pair_penalty_, self.tol, self.max_iter))
        return self

    def _settings(self, best: tuple[float, float] | None) -> list[tuple[float, float]]:
        """From strong to weak, turning back at each end, so that each fit starts near its answer."""
        axes = []
        for axis, name in enumerate(("penalties", "pair_penalties")):
            values = getattr(self, name)
            if values is None:
                values = best[axis] * _FINE[name] if best else _COARSE[name]
            axes.append(
                sorted({as_positive(value, f"each of {name}") for value in np.ravel(values).tolist()}, reverse=True)
            )
        penalties, pair_penalties = axes
        if not (penalties and pair_penalties):
            raise InvalidInputError("penalties and pair_penalties must each hold at least one value")
        return [(own, pair) for row, own in enumerate(penalties) for pair in pair_penalties[:: -1 if row % 2 else 1]]

    def _try_settings(
        self,
        X: Any,
        labels: Integers,
        fold: Any,
        settings: list[tuple[float, float]],
        scorer: Any,
        seed: Any,
        progress: Progress,
    ) -> tuple[Floats, Floats]:
        """For each setting, each held-out row's share of wrong labels, and the scorer's verdict."""
        train, held = fold
        candidate = copy.copy(self)
        candidate.__dict__.pop("feature_names_in_", None)
        candidate.edges_ = choose_edges(self.graph, labels[train])
        trainer = PseudoMaxTrainer(
            Design(X[train], self.standardize), labels[train], self._cardinalities, candidate.edges_, seed
        )
        losses, scores = [], []
        for setting in settings:
            fit = trainer.fit(*setting, max(self.tol, _SEARCH_TOLERANCE), min(self.max_iter, _SEARCH_PASSES))
            unary = linear_scores(X[held], fit.coef, fit.intercept)
            losses.append(
                (best_labels(self._cardinalities, candidate.edges_, fit.pair_coef, unary) != labels[held]).mean(axis=1)
            )
            candidate.coef_, candidate.intercept_, candidate.pair_coef_ = fit[:3]
            scores.append(scorer(candidate, X[held], self._decode(labels[held])) if scorer else np.nan)
            progress.advance()
        return np.array(losses), np.array(scores)

    def _choose(self, settings: list[tuple[float, float]], losses: Floats, scores: Floats | None) -> int:
        hamming, exact = losses.mean(axis=1), (losses == 0).mean(axis=1)
        if scores is not None:
            score = scores
        elif self.scoring in ("hamming", "exact_match"):
            score = -hamming if self.scoring == "hamming" else exact
        else:
            close = hamming <= hamming.min() + losses[hamming.argmin()].std() / np.sqrt(losses.shape[1])
            score = np.where(close, exact, -hamming)
        columns = zip(("penalty", "pair_penalty"), np.transpose(settings), strict=True)
        self.cv_results_ = dict(columns, hamming_loss=hamming, exact_match=exact, score=score)
        return int(np.nanargmax(score))
