"""Error against effort, with a simulated annotator who reveals the true mask inside each chosen window."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from perturbmax.experiments._photographs import load, names_in
from perturbmax.experiments._rows import Row, row
from perturbmax.experiments._tasks import Seeds, Task, grid, setting
from perturbmax.segmentation import (
    Segmentation,
    Segmenter,
    Strokes,
    expected_gain,
    inner_boundary,
    most_uncertain,
    polygon_vertices,
    window,
)

AMPLIFIES_ROUNDING = True
_GUIDED = {"expected_gain": expected_gain, "most_uncertain": most_uncertain}
RULES = (*_GUIDED, "random_boundary", "random_window")


@dataclass
class Config:
    """The keys of conf/experiment/active_annotation.yaml."""

    photos: str = setting()
    count: int = setting(least=0)
    rules: list[str] = setting(choices=RULES)
    windows: int = setting(least=1)
    window_side: int = setting(least=1)
    samples: int = setting(least=3)


def tasks(config: Config) -> Iterator[Task]:
    """One for each rule and photograph."""
    return grid(annotation, rule=config.rules, photograph=names_in(config.photos, config.count))


def annotation(config: Config, seeds: Seeds, rule: str, photograph: str) -> Iterator[Row]:
    """The error that is left and the effort so far, before the first window and after each."""
    photo = load(config.photos, photograph)
    segmenter = Segmenter(photo.image)
    strokes = Strokes(photo.strokes.foreground.copy(), photo.strokes.background.copy())
    samples = config.samples if rule in _GUIDED else 1
    vertices = 0
    for windows in range(config.windows + 1):
        result = segmenter.run(strokes, samples, seeds.rng, quick=True)
        yield row("wrong_pixels", "exact", photo.errors(result.mask).sum(), windows=windows)
        yield row("vertices", "exact", vertices, windows=windows)
        centre = _choose(rule, result, config.window_side, seeds.rng)
        shown = window(centre, config.window_side)
        strokes.foreground[shown] = photo.truth[shown]
        strokes.background[shown] = ~photo.truth[shown]
        vertices += polygon_vertices(photo.truth[shown])


def _choose(rule: str, result: Segmentation, side: int, rng: np.random.Generator) -> tuple[int, int]:
    """The centre of the next window."""
    if rule in _GUIDED:
        return _GUIDED[rule](result, side)
    candidates = inner_boundary(result.mask) & (result.uncertainty > 0)  # what has been revealed is certain
    if rule == "random_window" or not candidates.any():
        candidates = np.ones_like(candidates)
    return tuple(rng.choice(np.argwhere(candidates)).tolist())
