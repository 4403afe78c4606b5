"""Photographs with strokes and true masks: composites of scikit-image's free pictures, or a folder of one's own."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from perturbmax._core import InvalidInputError
from perturbmax.segmentation import Strokes, read_image, read_strokes
from perturbmax.segmentation._images import resized_image

# The horse's silhouette, filled with the first picture, on the second.
COMPOSITES = (
    *("chelsea-grass", "coffee-rocket", "astronaut-gravel", "chelsea-coffee", "brick-gravel", "rocket-astronaut"),
    *("coffee-grass", "rocket-brick", "astronaut-rocket", "gravel-coffee", "grass-chelsea", "chelsea-astronaut"),
)
_SHAPE = (328, 400)
_OBJECT_STROKES = [(130, 140, 100, 270), (40, 120, 300, 306)]  # top, bottom, left, right
_BACKGROUND_STROKES = [(20, 26, 20, 220), (230, 300, 170, 176), (150, 300, 370, 376)]


class Photograph(NamedTuple):
    image: Any
    strokes: Strokes
    truth: Any
    scored: Any  # leaves out a mask's mixed border

    def errors(self, mask: Any) -> Any:
        return (mask != self.truth) & self.scored

    def overlap(self, mask: Any) -> float:
        return float((mask & self.truth)[self.scored].sum() / (mask | self.truth)[self.scored].sum())


def names_in(folder: str, count: int) -> list[str]:
    names = sorted(path.stem for path in Path(folder, "images").glob("[!.]*")) if folder else list(COMPOSITES)
    if not names:
        raise InvalidInputError(
            f"{folder}: expected the folders images, scribbles and masks, with files of the same names"
        )
    return names[: count or None]


def load(folder: str, name: str) -> Photograph:
    if not folder:
        return _composite(*name.split("-"))
    image = read_image(_find(folder, "images", name))
    levels = read_image(path := _find(folder, "masks", name))[..., 0] / 1.0
    if levels.shape != image.shape[:2] or not levels.any():
        raise InvalidInputError(f"{path}: a mask must have its image's size, and some object in white")
    levels /= levels.max()
    return Photograph(
        image, read_strokes(_find(folder, "scribbles", name), image), levels > 0.75, np.abs(levels - 0.5) > 0.25
    )


def _find(folder: str, part: str, name: str) -> Path:
    for path in sorted(Path(folder, part).glob("*")):
        if path.stem == name:
            return path
    raise InvalidInputError(f"{Path(folder, part)}: has no file for {name}")


def _composite(inside: str, outside: str) -> Photograph:
    from skimage import data

    truth = ~data.horse()
    first, second = (resized_image(read_image(getattr(data, name)()), _SHAPE) for name in (inside, outside))
    share = ndimage.gaussian_filter(truth.astype(float), 0.7)[..., None]  # a lens blurs every edge
    marks = np.zeros((2, *_SHAPE), bool)
    for mark, boxes in zip(marks, (_OBJECT_STROKES, _BACKGROUND_STROKES), strict=True):
        for top, bottom, left, right in boxes:
            mark[top:bottom, left:right] = True
    image = np.rint(share * first + (1 - share) * second).astype(np.uint8)
    return Photograph(image, Strokes(marks[0] & truth, marks[1] & ~truth), truth, np.ones(_SHAPE, bool))
