"""Fitting a perturb-max model to Yeast's label sets."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from perturbmax import learning
from perturbmax._core import Integers
from perturbmax.experiments import UNKNOWN, Row, Seeds, Task, grid, mean_row, row, setting
from perturbmax.experiments._datasets import yeast

REPLICATES = ("step", "item")
_SHOWN_ROWS = 40
_SHOWN_PATTERNS = 12


@dataclass
class Config:
    """The keys of conf/experiment/moment_matching.yaml."""

    label_count: int = setting(least=2, most=14)
    steps: int = setting(least=1)
    samples: int = setting(least=1)
    final_samples: int = setting(least=_SHOWN_ROWS)


def tasks(config: Config) -> Iterator[Task]:
    """There is only one."""
    return grid(fit)


def fit(config: Config, seeds: Seeds) -> Iterator[Row]:
    """The course of training, and then the same statistics of the data and of fresh samples."""
    train, _ = yeast()
    data = train.labels[:, : config.label_count]
    matcher = learning.MomentMatcher(steps=config.steps, samples=config.samples, random_state=seeds.rng).fit(data)
    for step, error in enumerate(matcher.errors_):
        yield row("largest_moment_error", "estimate", error, UNKNOWN, step=step)
    samples = matcher.sample(config.final_samples, seeds.rng).astype(int)
    pattern_counts = Counter(map(tuple, data.tolist()))
    common_patterns = [pattern for pattern, _ in pattern_counts.most_common(_SHOWN_PATTERNS)]
    for source, labels in (("data", data), ("model", samples)):
        yield from _moments(labels, source)
        yield from _pattern_shares(labels, common_patterns, source)
        yield from _random_rows(labels, seeds.rng, source)
    yield from _moments_with_no_edges(data)


def _moments(labels: Integers, source: str) -> Iterator[Row]:
    """How often two labels are on together; a label with itself gives its own frequency."""
    together = labels.T @ labels / len(labels)
    for first, second in zip(*np.triu_indices(len(together)), strict=True):
        share = together[first, second]
        stderr = np.sqrt(share * (1 - share) / len(labels))
        yield row("moment", "estimate", share, stderr, source=source, item=f"{first} and {second}")


def _moments_with_no_edges(labels: Integers) -> Iterator[Row]:
    """Those of independent labels that each have their own frequency: the trivial baseline."""
    frequencies = labels.mean(axis=0)
    for first, second in zip(*np.triu_indices(len(frequencies)), strict=True):
        share = frequencies[first] * (1.0 if first == second else frequencies[second])
        yield row("moment_with_no_edges", "exact", share, item=f"{first} and {second}")


def _pattern_shares(labels: Integers, patterns: list[tuple[int, ...]], source: str) -> Iterator[Row]:
    for rank, pattern in enumerate(patterns):
        yield mean_row("pattern_share", (labels == pattern).all(axis=1), source=source, item=f"pattern {rank:02}")


def _random_rows(labels: Integers, rng: np.random.Generator, source: str) -> Iterator[Row]:
    for example in labels[rng.choice(len(labels), _SHOWN_ROWS, replace=False)]:
        digits = "".join(map(str, example))
        yield row("labels_in_example", "exact", example.sum(), source=source, item=f"y{digits}")  # y keeps it text
