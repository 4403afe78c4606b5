"""Pseudo-max on real multi-label data, beside the usual linear baselines and exact max-margin training."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from perturbmax import learning
from perturbmax.experiments._datasets import Split, from_files, yeast
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, mean_row, row, setting, timed, timing_row

METHODS = ("pseudo-max", "pseudo-max for exact match", "exact max-margin", "independent SVMs", "classifier chain")
_SVM_COSTS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
_MAX_MARGIN_GRID = {"penalty": (0.3, 0.1, 0.03), "pair_penalty": (0.3, 0.03, 0.003)}
_TIMING_ROUNDS = 3
AMPLIFIES_ROUNDING = True


@dataclass
class Config:
    train: str = setting()
    test: str = setting()
    labels: str = setting()
    methods: list[str] = setting(choices=METHODS)
    rows: int = setting(least=0)
    label_count: int = setting(least=0)
    folds: int = setting(least=2)
    resamples: int = setting(least=100)
    growth: list[int] = setting(least=1)


def tasks(config: Config) -> Iterator[Task]:
    data = Path(config.train).stem if config.train else "yeast"
    yield from grid(accuracy, data=[data], method=config.methods)
    yield from grid(growth, data=[data])


def _load(config: Config) -> tuple[Split, Split]:
    splits = from_files(config.train, config.test, config.labels) if config.train or config.test else yeast()
    train, test = (
        Split(own.features[: config.rows or None], own.labels[:, : config.label_count or None][: config.rows or None])
        for own in splits
    )
    return train, test


def _hamming_score(estimator: Any, features: Any, labels: Any) -> float:
    return float(np.mean(estimator.predict(features) == labels))


def _tuned(method: str, train: Split, config: Config, seed: int) -> Any:
    """An unfitted estimator whose settings were chosen on the same shuffled folds of the training data."""
    from sklearn.base import clone
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.multioutput import ClassifierChain
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import LinearSVC

    folds = KFold(config.folds, shuffle=True, random_state=seed)
    if method.startswith("pseudo-max"):
        scoring = "auto" if method == "pseudo-max" else "exact_match"
        search = learning.PseudoMaxClassifierCV(scoring=scoring, cv=folds, n_jobs=1).fit(*train)
        return learning.PseudoMaxClassifier(search.penalty_, search.pair_penalty_)
    if method == "exact max-margin":
        search = GridSearchCV(
            learning.MaxMarginClassifier(tol=0.02), _MAX_MARGIN_GRID, scoring=_hamming_score, cv=folds, refit=False
        )
        return learning.MaxMarginClassifier(**search.fit(*train).best_params_)
    svm = LinearSVC(random_state=seed)
    joint = OneVsRestClassifier(svm) if method == "independent SVMs" else ClassifierChain(OneVsRestClassifier(svm))
    cost = f"{type(joint).__name__.lower()}__" + next(name for name in joint.get_params() if name.endswith("__C"))
    pipeline = make_pipeline(StandardScaler(), joint)
    search = GridSearchCV(pipeline, {cost: _SVM_COSTS}, scoring=_hamming_score, cv=folds, refit=False)
    return clone(pipeline).set_params(**search.fit(*train).best_params_)


def _fit_seconds(estimator: Any, train: Split) -> float:
    return min(timed(partial(estimator.fit, *train))[1] for _ in range(_TIMING_ROUNDS))


def accuracy(config: Config, seeds: Seeds, data: str, method: str) -> Iterator[Row]:
    train, test = _load(config)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # rare labels are absent from some folds
        estimator = _tuned(method, train, config, int(seeds.shared(folds=True).integers(2**31)))
        yield timing_row("training_seconds", _fit_seconds(estimator, train))
    wrong = estimator.predict(test.features) != test.labels
    resamples = seeds.shared(bootstrap=True).integers(len(wrong), size=(config.resamples, len(wrong)))
    for quantity, values in (("hamming_loss", wrong.mean(axis=1)), ("exact_match", ~wrong.any(axis=1))):
        low, high = np.quantile(values[resamples].mean(axis=1), (0.025, 0.975))
        yield mean_row(quantity, values, low=low, high=high)
    for name in ("penalty", "pair_penalty", "tol"):
        if hasattr(estimator, name):
            yield row(name, "exact", getattr(estimator, name))


def growth(config: Config, seeds: Seeds, data: str) -> Iterator[Row]:
    """Training time on more rows: resampled ones, with a tenth of each feature's deviation added as noise."""
    train, _ = _load(config)
    for factor in config.growth:
        chosen = seeds.rng.integers(len(train.labels), size=factor * len(train.labels))
        features = train.features[chosen] + seeds.rng.normal(
            0, train.features.std(axis=0) / 10, train.features[chosen].shape
        )
        seconds = _fit_seconds(learning.PseudoMaxClassifier(), Split(features, train.labels[chosen]))
        yield timing_row("training_seconds", seconds, method="pseudo-max", rows=len(chosen))
