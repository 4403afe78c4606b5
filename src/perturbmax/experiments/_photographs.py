"""Photographs with strokes and true masks: composites of scikit-image's free pictures, or a folder of one's own."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from perturbmax._core import Bools, Bytes, InvalidInputError, LazyModule
from perturbmax.segmentation import Strokes, read_image, read_strokes, resized_image

_pictures = LazyModule("skimage.data")

# The horse's silhouette, filled with the first picture, on the second.
COMPOSITES = (
    "chelsea-grass",
    "coffee-rocket",
    "astronaut-gravel",
    "chelsea-coffee",
    "brick-gravel",
    "rocket-astronaut",
    "coffee-grass",
    "rocket-brick",
    "astronaut-rocket",
    "gravel-coffee",
    "grass-chelsea",
    "chelsea-astronaut",
)
_SHAPE = (328, 400)  # the horse's
_LENS_BLUR = 0.7  # in pixels
_OBJECT_STROKES = [(130, 140, 100, 270), (40, 120, 300, 306)]  # top, bottom, left, right
_BACKGROUND_STROKES = [(20, 26, 20, 220), (230, 300, 170, 176), (150, 300, 370, 376)]


class Photograph(NamedTuple):
    """A segmentation problem, with its answer."""

    image: Bytes
    strokes: Strokes
    truth: Bools
    scored: Bools  # leaves out a mask's mixed border

    def errors(self, mask: Bools) -> Bools:
        """The scored pixels that a mask has wrong."""
        return (mask != self.truth) & self.scored

    def overlap(self, mask: Bools) -> float:
        """Intersection over union, on the scored pixels."""
        intersection = mask & self.truth & self.scored
        union = (mask | self.truth) & self.scored
        return float(intersection.sum() / union.sum())


def names_in(folder: str, count: int) -> list[str]:
    """The first `count` photographs, or all for 0. With no folder, those are the composites."""
    names = sorted(path.stem for path in Path(folder, "images").glob("[!.]*")) if folder else list(COMPOSITES)
    if not names:
        wanted = "the folders images, scribbles and masks, with files of the same names"
        raise InvalidInputError(f"{folder}: expected {wanted}")
    return names[:count] if count else names


def load(folder: str, name: str) -> Photograph:
    """One of the photographs that `names_in` lists."""
    if not folder:
        return _composite(*name.split("-"))
    image = read_image(_find(folder, "images", name))
    mask_path = _find(folder, "masks", name)
    levels = read_image(mask_path)[..., 0]
    if levels.shape != image.shape[:2] or not levels.any():
        raise InvalidInputError(f"{mask_path}: a mask must have its image's size, and some object in white")
    whiteness = levels / levels.max()
    strokes = read_strokes(_find(folder, "scribbles", name), image)
    return Photograph(image, strokes, truth=whiteness > 0.75, scored=np.abs(whiteness - 0.5) > 0.25)


def _find(folder: str, part: str, name: str) -> Path:
    """With any extension."""
    for path in sorted(Path(folder, part).glob("*")):
        if path.stem == name:
            return path
    raise InvalidInputError(f"{Path(folder, part)}: has no file for {name}")


def _composite(inside: str, outside: str) -> Photograph:
    truth = ~_pictures.horse()
    share = ndimage.gaussian_filter(truth.astype(float), _LENS_BLUR)[..., None]
    image = np.rint(share * _picture(inside) + (1 - share) * _picture(outside)).astype(np.uint8)
    strokes = Strokes(_rectangles(_OBJECT_STROKES) & truth, _rectangles(_BACKGROUND_STROKES) & ~truth)
    return Photograph(image, strokes, truth, scored=np.ones(_SHAPE, bool))


def _picture(name: str) -> Bytes:
    pixels = getattr(_pictures, name)()
    return resized_image(read_image(pixels), _SHAPE)


def _rectangles(edges: list[tuple[int, int, int, int]]) -> Bools:
    mask = np.zeros(_SHAPE, bool)
    for top, bottom, left, right in edges:
        mask[top:bottom, left:right] = True
    return mask
