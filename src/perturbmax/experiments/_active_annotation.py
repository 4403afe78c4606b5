"""Error against effort, with a simulated annotator who reveals the true mask inside each chosen window."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from perturbmax.experiments._photographs import load, names_in
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, row, setting
from perturbmax.segmentation import Segmentation, Strokes
from perturbmax.segmentation._segment import Segmenter
from perturbmax.segmentation._suggestions import expected_gain, most_uncertain, polygon_vertices, window

_GUIDED = {"expected_gain": expected_gain, "most_uncertain": most_uncertain}
RULES = (*_GUIDED, "random_boundary", "random_window")
AMPLIFIES_ROUNDING = True


@dataclass
class Config:
    photos: str = setting()
    count: int = setting(least=0)
    rules: list[str] = setting(choices=RULES)
    windows: int = setting(least=1)
    window_side: int = setting(least=1)
    samples: int = setting(least=3)


def tasks(config: Config) -> Iterator[Task]:
    return grid(annotation, rule=config.rules, photograph=names_in(config.photos, config.count))


def _choose(rule: str, result: Segmentation, side: int, rng: np.random.Generator) -> tuple[int, int]:
    if rule in _GUIDED:
        return _GUIDED[rule](result, side)
    open_points = (result.mask ^ ndimage.binary_erosion(result.mask, border_value=1)) & (result.uncertainty > 0)
    points = np.argwhere(open_points if rule == "random_boundary" and open_points.any() else np.ones_like(open_points))
    return tuple(rng.choice(points).tolist())


def annotation(config: Config, seeds: Seeds, rule: str, photograph: str) -> Iterator[Row]:
    own = load(config.photos, photograph)
    segmenter, vertices = Segmenter(own.image), 0
    strokes = Strokes(own.strokes.foreground.copy(), own.strokes.background.copy())
    for windows in range(config.windows + 1):
        result = segmenter.run(strokes, config.samples if rule in _GUIDED else 1, seeds.rng, quick=True)
        yield row("wrong_pixels", "exact", own.errors(result.mask).sum(), windows=windows)
        yield row("vertices", "exact", vertices, windows=windows)
        shown = window(_choose(rule, result, config.window_side, seeds.rng), config.window_side)
        strokes.foreground[shown], strokes.background[shown] = own.truth[shown], ~own.truth[shown]
        vertices += polygon_vertices(own.truth[shown])
