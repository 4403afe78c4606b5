"""The three ways to train a labeler, and one with no edges, on chains and on grids."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

import perturbmax as pm
from perturbmax import learning
from perturbmax._core import LazyModule
from perturbmax.experiments import Row, Seeds, Task, grid, mean_row, row, setting, timed, timing_row
from perturbmax.experiments._graph_labeling.examples import Labelled, Source

_sklearn_exceptions = LazyModule("sklearn.exceptions")

REPLICATES = ("example",)
METHODS = ("pseudo-max", "max-margin", "perturb-max", "no edges")
GRAPHS = ("chains", "grids")


@dataclass
class Config:
    """The keys of conf/experiment/graph_labeling.yaml."""

    graphs: list[str] = setting(choices=GRAPHS)
    length: int = setting(least=2)
    side: int = setting(least=2)
    labels: int = setting(least=2)
    features: int = setting(least=1)
    noise: float = setting(least=0)
    methods: list[str] = setting(choices=METHODS)
    sizes: list[int] = setting(least=2)
    repeats: int = setting(least=1)
    penalties: list[float] = setting(least=1e-9)
    pair_penalties: list[float] = setting(least=1e-9)
    test_size: int = setting(least=2)


def tasks(config: Config) -> Iterator[Task]:
    """One for each point of each curve."""
    return grid(curves, graph=config.graphs, size=config.sizes, method=config.methods)


def curves(config: Config, seeds: Seeds, graph: str, size: int, method: str) -> Iterator[Row]:
    """Training time, and each test example's error, averaged over the training sets. All methods get the same data."""
    source = Source(config.labels, config.features, config.noise, seeds.shared(source=True))

    def draw(count: int, rng: np.random.Generator) -> Labelled:
        data = source.chains(count, config.length, rng) if graph == "chains" else source.grids(count, config.side, rng)
        return data.without_edges() if method == "no edges" else data

    test = draw(config.test_size, seeds.shared(test=graph))
    errors = []
    times = []
    for repeat in range(config.repeats):
        train = draw(size, seeds.shared(train=graph, size=size, repeat=repeat))
        with warnings.catch_warnings():  # the error is that of the labels as they come, proved best or not
            warnings.simplefilter("ignore", pm.AccuracyWarning)
            warnings.simplefilter("ignore", _sklearn_exceptions.ConvergenceWarning)
            labeler = _tuned(config, method, train, seeds.rng)
            times.append(timed(partial(labeler.fit, *train))[1])
            predictions = labeler.predict(test.examples)
        errors.append([np.mean(found != truth) for found, truth in zip(predictions, test.labels, strict=True)])

    by_example = np.mean(errors, axis=0)
    yield timing_row("training_seconds", min(times))
    yield mean_row("test_error", by_example)
    for example, share in enumerate(by_example):
        yield row("share_of_labels_wrong", "exact", share, example=example)


def _tuned(config: Config, method: str, train: Labelled, rng: np.random.Generator) -> "learning.GraphLabeler":
    """Not yet fitted. Every method chooses from the same penalties, on the last quarter of the training examples."""
    method = "pseudo-max" if method == "no edges" else method
    split = np.split(np.arange(len(train.labels)), [len(train.labels) * 3 // 4])
    search = learning.GraphLabelerCV(
        config.penalties, config.pair_penalties, method=method, cv=[split], n_jobs=1, random_state=rng
    )
    return learning.GraphLabeler(**search.fit(*train).best_params_, method=method, random_state=rng)
