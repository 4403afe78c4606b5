"""Fitting a perturb-max model to Yeast's label sets."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from perturbmax import learning
from perturbmax.experiments._datasets import yeast
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, row, setting

_SHOWN_ROWS = 40
_SHOWN_PATTERNS = 12
AMPLIFIES_ROUNDING = True


@dataclass
class Config:
    label_count: int = setting(least=2, most=14)
    steps: int = setting(least=1)
    samples: int = setting(least=1)
    final_samples: int = setting(least=_SHOWN_ROWS)


def tasks(config: Config) -> Iterator[Task]:
    return grid(fit)


def fit(config: Config, seeds: Seeds) -> Iterator[Row]:
    data = yeast()[0].labels[:, : config.label_count]
    matcher = learning.MomentMatcher(steps=config.steps, samples=config.samples, random_state=seeds.rng).fit(data)
    for step, error in enumerate(matcher.errors_):
        yield row("largest_moment_error", "estimate", error, np.nan, step=step)
    samples = matcher.sample(config.final_samples, seeds.rng)
    common = [pattern for pattern, _ in Counter(map(tuple, data.tolist())).most_common(_SHOWN_PATTERNS)]
    for source, labels in (("data", data), ("model", samples)):
        together = labels.T @ labels / len(labels)
        for first, second in zip(*np.triu_indices(len(together)), strict=True):
            share = together[first, second]
            yield row(
                "moment",
                "estimate",
                share,
                np.sqrt(share * (1 - share) / len(labels)),
                source=source,
                item=f"{first} and {second}",
            )
        for rank, pattern in enumerate(common):
            yield row(
                "pattern_share",
                "estimate",
                (labels == pattern).all(axis=1).mean(),
                np.nan,
                source=source,
                item=f"pattern {rank:02}",
            )
        for number in seeds.rng.choice(len(labels), _SHOWN_ROWS, replace=False):
            yield row(
                "labels_in_example",
                "exact",
                labels[number].sum(),
                source=source,
                item="y" + "".join(map(str, labels[number])),
            )
