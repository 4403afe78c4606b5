"""The fixed models that the benchmarks time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import perturbmax as pm

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]  # the arguments of grid_model

_BIN_WIDTH = 16
_PRIOR_COUNT = 0.1
_EDGE_WEIGHT = 10.0
_DANDELION_CENTRE = (964, 1556)
_DANDELION_OBJECT, _DANDELION_BACKGROUND = 550, 1000
TWELVE_MEGAPIXEL_COLUMNS = 4016


def photograph_arrays(image: np.ndarray, foreground: np.ndarray, background: np.ndarray) -> Arrays:
    """Colour histograms over the strokes, and contrast-sensitive edges. No hard constraints."""
    side = 256 // _BIN_WIDTH
    bins = (image // _BIN_WIDTH).astype(np.int32) @ np.array([side**2, side, 1], np.int32)
    counts = np.stack([np.bincount(bins[mask], minlength=side**3) for mask in (background, foreground)], axis=1)
    scores = np.log((counts + _PRIOR_COUNT) / (counts + _PRIOR_COUNT).sum(axis=0))
    horizontal, vertical = (np.square(np.diff(image.astype(np.int32), axis=axis)).sum(axis=2) for axis in (1, 0))
    scale = horizontal.mean() + vertical.mean()
    return scores[bins], _EDGE_WEIGHT * np.exp(-horizontal / scale), _EDGE_WEIGHT * np.exp(-vertical / scale)


def photographs(photos: Path) -> Iterator[tuple[str, pm.GridModel]]:
    for path in sorted((photos / "images").iterdir()):
        strokes = np.asarray(Image.open(photos / "scribbles" / f"{path.stem}.png"))
        image = np.asarray(Image.open(path).convert("RGB"))
        yield path.stem, pm.grid_model(*photograph_arrays(image, strokes == 1, strokes == 2))


def dandelion_arrays(photos: Path, *, columns: int | None = None, shrink: int = 1) -> Arrays:
    image = np.asarray(Image.open(photos / "dandelion-16mp.jpg").convert("RGB").reduce(shrink))[:, :columns]
    rows, across = np.ogrid[: image.shape[0], : image.shape[1]]
    distance = np.hypot(rows * shrink - _DANDELION_CENTRE[0], across * shrink - _DANDELION_CENTRE[1])
    return photograph_arrays(image, distance <= _DANDELION_OBJECT, distance > _DANDELION_BACKGROUND)
