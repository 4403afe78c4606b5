"""Choosing pseudo-max's two penalties on the training data."""

import copy
import numbers
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, check_cv

from perturbmax._core import Floats, Integers, InvalidInputError, Progress, RandomSource, as_positive
from perturbmax.learning._classifier import PairwiseClassifier, best_labels, linear_scores
from perturbmax.learning._design import Design
from perturbmax.learning._graphs import Graph, choose_edges
from perturbmax.learning._inputs import Features, RandomState, seed_of
from perturbmax.learning._pseudo_max import PseudoMaxTrainer

_Scorer: TypeAlias = Callable[..., float]
_Fold: TypeAlias = tuple[Integers, Integers]  # the rows to train on, and those that are held out

_OWN_SCORINGS = ("auto", "hamming", "exact_match")
# A rough fit is enough to rank the settings.
_SEARCH_TOLERANCE = 0.01
_SEARCH_PASSES = 20
# The default search for each penalty: a coarse grid, and then multiples of its best value.
_COARSE_PENALTIES = np.geomspace(3, 0.003, 7)
_COARSE_PAIR_PENALTIES = np.geomspace(10, 0.01, 7)
_FINE_FACTORS = 10 ** (np.arange(-1, 2) / 4)
_FINE_PAIR_FACTORS = 10 ** (np.arange(-6, 7) / 14)


class _Setting(NamedTuple):
    penalty: float
    pair_penalty: float


class _Search(NamedTuple):
    """What every trial shares."""

    features: Features
    labels: Integers
    folds: list[_Fold]
    scorer: _Scorer | None  # None for one of our own scorings
    seed: RandomSource


class _Trial(NamedTuple):
    """How one setting did on held-out rows."""

    setting: _Setting
    losses: Floats  # each row's share of wrong labels
    score: float  # the scorer's; NaN if there is none


class PseudoMaxClassifierCV(PairwiseClassifier):
    """`PseudoMaxClassifier`, with both penalties chosen by shuffled cross-validation.

    Args:
        penalties, pair_penalties: the values to try. By default a wide grid, then a fine one around its best.
        scoring: "hamming", "exact_match", any scikit-learn scorer, or "auto": the best exact match among
            the settings whose Hamming loss is within one standard error of the best.
        cv: a number of shuffled folds, or a scikit-learn splitter.
        graph, standardize: as for `PseudoMaxClassifier`.
        tol, max_iter: the same, for the final fit. The search's own fits may stop sooner.
        n_jobs: threads over the folds; -1 takes every core.
        random_state: a seed, for the folds and for training.

    Attributes:
        penalty_, pair_penalty_: the choice. The other attributes are those of `PseudoMaxClassifier`.
        cv_results_: "penalty", "pair_penalty", "hamming_loss", "exact_match" and "score", one entry a setting.
    """

    def __init__(
        self,
        penalties: Sequence[float] | None = None,
        pair_penalties: Sequence[float] | None = None,
        *,
        scoring: str | _Scorer | None = "auto",
        cv: Any = 5,
        graph: Graph = "complete",
        standardize: bool = True,
        tol: float = 1e-3,
        max_iter: int = 200,
        n_jobs: int | None = -1,
        random_state: RandomState = 0,
    ) -> None:
        self.penalties = penalties
        self.pair_penalties = pair_penalties
        self.scoring = scoring
        self.cv = cv
        self.graph = graph
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the penalties, and then train on all the rows.

        Args:
            X: the features, shape (samples, features), dense or sparse.
            y: the labels, shape (samples, variables) or (samples,), with any classes.
        """
        is_own_scoring = self.scoring is None or self.scoring in _OWN_SCORINGS
        scorer = None if is_own_scoring else get_scorer(self.scoring)
        features, labels = self._training_data(X, y)
        seed = seed_of(self.random_state)
        search = _Search(features, labels, self._folds(features, labels, seed), scorer, seed)

        trials = self._try_grid(search, _COARSE_PENALTIES, _COARSE_PAIR_PENALTIES)
        self._choose(trials, by_scorer=not is_own_scoring)
        if self.penalties is None or self.pair_penalties is None:
            trials += self._try_grid(search, self.penalty_ * _FINE_FACTORS, self.pair_penalty_ * _FINE_PAIR_FACTORS)
            self._choose(trials, by_scorer=not is_own_scoring)

        trainer = PseudoMaxTrainer(Design(features, self.standardize), labels, self._cardinalities, self.edges_, seed)
        self._adopt(trainer.fit(self.penalty_, self.pair_penalty_, self.tol, self.max_iter))
        return self

    def _folds(self, features: Features, labels: Integers, seed: RandomSource) -> list[_Fold]:
        splitter = self.cv
        if isinstance(splitter, numbers.Integral):
            count = max(2, min(int(splitter), len(labels)))
            splitter = KFold(count, shuffle=True, random_state=seed)
        return list(check_cv(splitter).split(features, self._decode(labels)))

    def _try_grid(self, search: _Search, default_penalties: Floats, default_pair_penalties: Floats) -> list[_Trial]:
        """One trial for each setting, over all the folds."""
        penalties = _strongest_first(self.penalties, default_penalties, "penalties")
        pair_penalties = _strongest_first(self.pair_penalties, default_pair_penalties, "pair_penalties")
        if not penalties or not pair_penalties:
            raise InvalidInputError("penalties and pair_penalties must each hold at least one value")
        settings = _winding_path(penalties, pair_penalties)
        with Progress(len(search.folds) * len(settings), "cross-validation", unit="fit") as progress:
            jobs = (delayed(self._try_fold)(search, fold, settings, progress) for fold in search.folds)
            by_fold: list[list[_Trial]] = Parallel(self.n_jobs, prefer="threads")(jobs)
        scores = np.mean([[trial.score for trial in trials] for trials in by_fold], axis=0)
        merged = []
        for number, setting in enumerate(settings):
            losses = np.concatenate([trials[number].losses for trials in by_fold])
            merged.append(_Trial(setting, losses, scores[number]))
        return merged

    def _try_fold(self, search: _Search, fold: _Fold, settings: list[_Setting], progress: Progress) -> list[_Trial]:
        train, held = fold
        edges = choose_edges(self.graph, search.labels[train])
        design = Design(search.features[train], self.standardize)
        trainer = PseudoMaxTrainer(design, search.labels[train], self._cardinalities, edges, search.seed)
        tol = max(self.tol, _SEARCH_TOLERANCE)
        max_iter = min(self.max_iter, _SEARCH_PASSES)

        held_features = search.features[held]
        held_labels = search.labels[held]
        candidate = copy.copy(self)  # for the scorer, which wants a fitted estimator
        candidate.__dict__.pop("feature_names_in_", None)  # the checked features have lost their names
        candidate.edges_ = edges
        trials = []
        for setting in settings:
            fit = trainer.fit(setting.penalty, setting.pair_penalty, tol, max_iter)
            unary = linear_scores(held_features, fit.coef, fit.intercept)
            is_wrong = best_labels(self._cardinalities, edges, fit.pair_coef, unary) != held_labels
            score = np.nan
            if search.scorer is not None:
                candidate._set_weights(fit)
                score = search.scorer(candidate, held_features, self._decode(held_labels))
            trials.append(_Trial(setting, is_wrong.mean(axis=1), score))
            progress.advance()
        return trials

    def _choose(self, trials: list[_Trial], *, by_scorer: bool) -> None:
        """Set the results so far, and the best setting among them."""
        losses = np.array([trial.losses for trial in trials])
        hamming_loss = losses.mean(axis=1)
        exact_match = (losses == 0).mean(axis=1)
        if by_scorer:
            score = np.array([trial.score for trial in trials])
        elif self.scoring == "hamming":
            score = -hamming_loss
        elif self.scoring == "exact_match":
            score = exact_match
        else:
            stderr = losses[hamming_loss.argmin()].std() / np.sqrt(losses.shape[1])
            is_close = hamming_loss <= hamming_loss.min() + stderr
            score = np.where(is_close, exact_match, -hamming_loss)
        self.cv_results_ = {
            "penalty": np.array([trial.setting.penalty for trial in trials]),
            "pair_penalty": np.array([trial.setting.pair_penalty for trial in trials]),
            "hamming_loss": hamming_loss,
            "exact_match": exact_match,
            "score": score,
        }
        self.penalty_, self.pair_penalty_ = trials[int(np.nanargmax(score))].setting


def _strongest_first(given: Sequence[float] | None, default: Floats, name: str) -> list[float]:
    values = np.ravel(default if given is None else given).tolist()
    return sorted({as_positive(value, f"each of {name}") for value in values}, reverse=True)


def _winding_path(penalties: list[float], pair_penalties: list[float]) -> list[_Setting]:
    """Through the grid, turning back at each end, so that each fit starts near its answer."""
    path = []
    for penalty in penalties:
        path += [_Setting(penalty, pair_penalty) for pair_penalty in pair_penalties]
        pair_penalties = pair_penalties[::-1]
    return path
