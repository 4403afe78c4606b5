"""Pseudo-max beside exact and LP max-margin training, on data from a known model."""

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import perturbmax as pm
from perturbmax import learning
from perturbmax._core import Floats, Integers
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, row, setting

METHODS = ("pseudo-max", "exact", "lp")
# Both of the last two keep every variable far from a tie: by dropping such inputs, or by being too weak to reach one.
INPUTS = ("gaussian", "filtered", "weak")
AMPLIFIES_ROUNDING = True


@dataclass
class Config:
    variables: int = setting(least=2, most=12)
    coupling: float = setting(least=0)
    tie_margin: float = setting(least=0, most=3)
    weak_field: float = setting(least=1e-6)
    methods: list[str] = setting(choices=METHODS)
    sizes: list[int] = setting(least=8)
    largest_lp_size: int = setting(least=0)
    instances: int = setting(least=2)
    penalties: list[float] = setting(least=1e-9)
    test_size: int = setting(least=1)
    epsilons: list[float] = setting(least=1e-5)


def tasks(config: Config) -> Iterator[Task]:
    yield from grid(curves, inputs=INPUTS, size=config.sizes, instance=range(config.instances))
    yield from grid(recovery, epsilon=config.epsilons)


def _true_model(config: Config, seeds: Seeds, instance: int) -> tuple[Integers, Floats]:
    """Attractive spins on a complete graph. Feature i is the field on spin i."""
    edges = np.array(list(itertools.combinations(range(config.variables), 2)))
    return edges, seeds.shared(instance=instance).uniform(config.coupling / 2, config.coupling, len(edges))


def _examples(
    config: Config, edges: Integers, couplings: Floats, inputs: str, size: int, rng: Any
) -> tuple[Floats, Integers]:
    count = config.variables
    matrix = np.zeros((count, count))
    matrix[*edges.T] = couplings
    solver = pm.PerturbMax(
        pm.pairwise_model(np.zeros((count, 2)), edges, couplings[:, None, None] * (2 * np.eye(2) - 1))
    )
    features, labels = np.zeros((0, count)), np.zeros((0, count), int)
    while len(features) < size:
        fields = rng.normal(0, config.weak_field if inputs == "weak" else 1.0, (4096, count))
        best = solver.solve(np.stack([-fields, fields], axis=2))
        margins = 2 * (2 * best - 1) * (fields + (2 * best - 1) @ (matrix + matrix.T))
        kept = margins.min(axis=1) >= config.tie_margin * (inputs == "filtered")
        features, labels = np.vstack([features, fields[kept]]), np.vstack([labels, best[kept]])
    return features[:size], labels[:size]


def _direction(slopes: Floats, biases: Floats, couplings: Floats) -> Floats:
    """Labels say nothing of the parameters' scale."""
    vector = np.concatenate([slopes.ravel(), biases, couplings])
    return vector / max(float(np.linalg.norm(vector)), 1e-300)


def _learnt_direction(fitted: Any) -> Floats:
    spin = np.array([-1.0, 1.0]) / 2
    biases = fitted.intercept_ @ spin
    shares = np.stack([fitted.pair_coef_.mean(axis=2) @ spin, fitted.pair_coef_.mean(axis=1) @ spin])
    np.add.at(biases, fitted.edges_.T, shares)
    return _direction(fitted.coef_.transpose(0, 2, 1) @ spin, biases, fitted.pair_coef_ @ spin @ spin)


def _learner(method: str, penalty: float) -> Any:
    options: dict[str, Any] = {"tol": 0.02, "max_iter": 60}
    if method == "pseudo-max":
        return learning.PseudoMaxClassifier(penalty, penalty, **options)
    return learning.MaxMarginClassifier(penalty, penalty, inference=method, **options)


def curves(config: Config, seeds: Seeds, inputs: str, size: int, instance: int) -> Iterator[Row]:
    """Every method chooses from the same penalties, on the same held-out quarter of the training data."""
    from sklearn.exceptions import ConvergenceWarning

    edges, couplings = _true_model(config, seeds, instance)
    features, labels = _examples(config, edges, couplings, inputs, size, seeds.rng)
    test = _examples(config, edges, couplings, inputs, config.test_size, seeds.shared(inputs=inputs, test=instance))
    truth, cut = _direction(np.eye(config.variables), np.zeros(config.variables), couplings), size * 3 // 4
    for method in config.methods:
        if method == "lp" and size > config.largest_lp_size:
            continue
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the gap is in the table
            tried = [_learner(method, penalty).fit(features[:cut], labels[:cut]) for penalty in config.penalties]
            errors = [np.mean(candidate.predict(features[cut:]) != labels[cut:]) for candidate in tried]
            fitted = _learner(method, config.penalties[int(np.argmin(errors))]).fit(features, labels)
        yield row("test_error", "estimate", np.mean(fitted.predict(test[0]) != test[1]), np.nan, method=method)
        yield row(
            "parameter_error", "estimate", np.linalg.norm(_learnt_direction(fitted) - truth), np.nan, method=method
        )
        yield row("relative_duality_gap", "exact", fitted.duality_gap_, method=method)


def recovery(config: Config, seeds: Seeds, epsilon: float) -> Iterator[Row]:
    edges, rng = _true_model(config, seeds, 0)[0], seeds.shared(recovery=True)
    model = pm.pairwise_model(rng.normal(size=(config.variables, 3)), edges, rng.normal(size=(len(edges), 3, 3)))
    examples = learning.identifying_examples(model, epsilon)
    pairs = zip(pm.canonical_form(model, 0).factors, learning.recover_model(examples, edges).factors, strict=True)
    yield row(
        "largest_error", "exact", max(np.abs(true - found).max() for (_, true), (_, found) in pairs), size=len(examples)
    )
