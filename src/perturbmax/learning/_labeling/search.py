"""Choosing a labeler's two penalties on the training data."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from joblib import Parallel, delayed

from perturbmax._core import Floats, Integers, InvalidInputError, Progress, new_key
from perturbmax.learning._folds import make_folds, penalty_values
from perturbmax.learning._inputs import RandomState
from perturbmax.learning._labeling.base import LEARNERS, TiedLabeler, TrainingData, checked_pairs
from perturbmax.learning._labeling.decoding import Decoder
from perturbmax.learning._labeling.problem import Options, Penalties, Problem, Weights
from perturbmax.solvers import SolverChoice

_Scorer: TypeAlias = Callable[[Any, list[Any], list[Any]], float]

_OWN_SCORINGS = ("accuracy", "exact_match")
_SEARCH_TOLERANCE = 0.03  # a rough fit is enough to rank the settings
_SEARCH_PASSES = 20
# The default search tries pair penalties, then multiples of the penalty, and then the neighbours of the best pair.
_PAIR_PENALTY_COUNT = 7
_WEAKEST_PAIR_FACTOR = 0.2
_STRONGEST_PAIR_PENALTY = 3.0  # it leaves the tables next to nothing
_PENALTY_FACTORS = 3.0 ** np.arange(-1, 5)
_FINE_FACTORS = np.array([0.6, 1.0, 1.7])
_FINE_PAIR_FACTORS = np.array([0.45, 1.0, 2.2])


class GraphLabelerCV(TiedLabeler):
    """`GraphLabeler`, with both penalties chosen by cross-validation over the examples.

    Args:
        penalties, pair_penalties: the values to try, in every combination. By default, each is searched in turn
            over a wide range, and then both near the best.
        scoring: "accuracy", over all variables; "exact_match", the share of examples that are wholly right;
            or a function of a fitted labeler, some examples and their labels, which is higher for better.
        cv: a number of shuffled folds, or a scikit-learn splitter.
        method, attractive, symmetric, smoothing, standardize, solver: as for `GraphLabeler`.
        tol, max_iter: the same, for the final fit. In the search, pseudo-max may stop sooner.
        n_jobs: threads over the folds; -1 takes every core. They never change a result.
        random_state: a seed or a generator, for the folds and for training.

    Attributes:
        best_params_: the choice, as arguments for `GraphLabeler`. The other attributes are that class's.
        best_score_: its score on the held-out examples. Being the best of many, it is a little too high.
        cv_results_: "penalty", "pair_penalty" and "score", one entry a setting.
    """

    def __init__(
        self,
        penalties: Sequence[float] | None = None,
        pair_penalties: Sequence[float] | None = None,
        *,
        method: str = "pseudo-max",
        scoring: str | _Scorer = "accuracy",
        cv: Any = 5,
        attractive: bool = False,
        symmetric: bool = False,
        smoothing: float = 2.0,
        standardize: bool = True,
        solver: SolverChoice | None = None,
        tol: float = 0.01,
        max_iter: int | None = None,
        n_jobs: int | None = -1,
        random_state: RandomState = 0,
    ) -> None:
        self.penalties = penalties
        self.pair_penalties = pair_penalties
        self.method = method
        self.scoring = scoring
        self.cv = cv
        self.attractive = attractive
        self.symmetric = symmetric
        self.smoothing = smoothing
        self.standardize = standardize
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the penalties, and then train on all the examples.

        Args:
            X, y: as for `GraphLabeler`.
            sample_weight: the same. It counts in the held-out scores too, unless `scoring` is a function.
            groups: one for each example. No group is split between folds.
        """
        options = self._options()
        if not callable(self.scoring) and self.scoring not in _OWN_SCORINGS:
            raise InvalidInputError(f"scoring must be {', '.join(_OWN_SCORINGS)} or a function; not {self.scoring!r}")
        examples, labellings, weights = checked_pairs(X, y, sample_weight)
        data = self._training_data(examples, labellings, weights)
        problem = data.problem(options)
        usable = data.kept[data.batch.sizes > 0]
        folds = []
        for parts in make_folds(self.cv, examples, labellings, groups, usable, options.rng):
            train, held = (np.searchsorted(data.kept, part) for part in parts)
            folds.append(_Fold(self, data, train, held, _for_search(options), (examples, labellings)))

        scores = self._search(folds, problem)
        best = _best_of(scores)
        penalties, pair_penalties = np.transpose(list(scores))
        self.cv_results_ = {"penalty": penalties, "pair_penalty": pair_penalties, "score": np.array([*scores.values()])}
        self.best_params_ = best._asdict()
        self.best_score_ = scores[best]
        self._train(data, problem, best)
        return self

    def _search(self, folds: list["_Fold"], problem: Problem) -> dict[Penalties, float]:
        """The score of every setting that was tried. Values that the user gave take the place of each stage's own."""
        scores: dict[Penalties, float] = {}

        def try_all(own_penalties: Floats, own_pair_penalties: Floats) -> Penalties:
            penalties = penalty_values(self.penalties, own_penalties, "penalties")
            pair_penalties = penalty_values(self.pair_penalties, own_pair_penalties, "pair_penalties")
            settings = [Penalties(penalty, pair_penalty) for penalty in penalties for pair_penalty in pair_penalties]
            scores.update(self._scores_of([setting for setting in settings if setting not in scores], folds))
            return _best_of(scores)

        learner = LEARNERS[problem.options.method]
        default = learner.default_penalties(problem)
        weakest = min(_WEAKEST_PAIR_FACTOR * learner.pair_penalty / problem.total_weight, _STRONGEST_PAIR_PENALTY / 100)
        pair_penalties = np.geomspace(weakest, _STRONGEST_PAIR_PENALTY, _PAIR_PENALTY_COUNT)
        best = try_all(np.array([default.penalty]), pair_penalties)
        best = try_all(default.penalty * _PENALTY_FACTORS, np.array([best.pair_penalty]))
        try_all(best.penalty * _FINE_FACTORS, best.pair_penalty * _FINE_PAIR_FACTORS)
        return scores

    def _scores_of(self, settings: list[Penalties], folds: list["_Fold"]) -> dict[Penalties, float]:
        with Progress(len(folds) * len(settings), "cross-validation", unit="fit") as progress:
            jobs = (delayed(fold.scores)(settings, progress) for fold in folds)
            by_fold = Parallel(self.n_jobs, require="sharedmem")(jobs)
        pooled = np.average(by_fold, axis=0, weights=[fold.weight for fold in folds])
        return dict(zip(settings, pooled.tolist(), strict=True))


def _best_of(scores: dict[Penalties, float]) -> Penalties:
    """Of settings that tie, the first: the strongest of the earliest stage."""
    return max(scores, key=lambda setting: np.nan_to_num(scores[setting], nan=-np.inf))


def _for_search(options: Options) -> Options:
    """With a seed of its own, so that threads share no generator."""
    options = options._replace(rng=new_key(options.rng))
    if options.method != "pseudo-max":
        return options
    max_iter = min(options.max_iter or _SEARCH_PASSES, _SEARCH_PASSES)
    return options._replace(tol=max(options.tol, _SEARCH_TOLERANCE), max_iter=max_iter)


class _Fold:
    """Some of the data's examples to train on, and some to hold out. A scorer gets those as they were `given`.

    Attributes:
        weight: of its scores, when they are pooled.
    """

    def __init__(
        self,
        search: GraphLabelerCV,
        data: TrainingData,
        train: Integers,
        held: Integers,
        options: Options,
        given: tuple[list[Any], list[Any]],
    ) -> None:
        self._search = search
        self._data = data
        self._train = train
        self._held = data.take(held)
        self._options = options
        self._given = given
        weights = self._held.weights
        self.weight = weights @ self._held.batch.sizes if search.scoring == "accuracy" else weights.sum()

    def scores(self, settings: list[Penalties], progress: Progress) -> list[float]:
        """What training needs is prepared here, so that only the folds that are running hold a copy of the data."""
        if not settings:
            return []
        options = self._options
        problem = self._data.take(self._train).problem(options)
        trainer = LEARNERS[options.method].trainer(problem)
        decoder = Decoder(self._held.batch, options.solver, attractive=options.attractive)
        scores = []
        for setting in settings:
            with Progress.hidden():
                weights = problem.in_original_units(trainer.fit(setting).weights)
                scores.append(self._score(weights, decoder))
            progress.advance()
        return scores

    def _score(self, weights: Weights, decoder: Decoder) -> float:
        held, scoring = self._held, self._search.scoring
        if callable(scoring):
            candidate = copy.copy(self._search)
            candidate._set_model(held.classes, held.layout, weights)
            examples, labellings = ([own[number] for number in held.kept] for own in self._given)
            return scoring(candidate, examples, labellings)
        is_right = decoder.quick(weights.unary_scores(held.batch), weights.tables).labels == held.labels
        right_counts = np.add.reduceat(is_right, held.batch.starts[:-1], dtype=np.int64)
        credit = right_counts if scoring == "accuracy" else right_counts == held.batch.sizes
        return float(held.weights @ credit / self.weight)
