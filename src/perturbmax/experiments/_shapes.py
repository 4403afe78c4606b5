"""Silhouettes with thick and thin parts, and strokes such as a person might draw on them."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw
from scipy import ndimage

from perturbmax._core import Bools, Floats, LazyModule
from perturbmax.segmentation import Strokes, resized

_pictures = LazyModule("skimage.data")

Shape: TypeAlias = tuple[int, int]

# Lengths are shares of the image's height.
_STROKE_WIDTH = 0.018
_STROKE_STEP = 0.03
_STROKE_CLEARANCE = 0.03  # from the boundary
_STROKE_BEND = 0.25  # radians a step
_STROKE_ATTEMPTS = 4  # the longest is kept


def line(shape: Shape, points: ArrayLike, width: float) -> Bools:
    """A line with round ends through some points (row, column). All lengths are shares of the height."""
    canvas = Image.new("1", shape[::-1])
    pen = ImageDraw.Draw(canvas)
    path = [(column, row) for row, column in (np.asarray(points) * shape[0]).tolist()]
    pixels = max(1, round(width * shape[0]))
    pen.line(path, fill=1, width=pixels, joint="curve")
    for x, y in (path[0], path[-1]):
        pen.ellipse((x - pixels / 2, y - pixels / 2, x + pixels / 2, y + pixels / 2), fill=1)
    return np.asarray(canvas).astype(bool)


def _centre(shape: Shape, rng: np.random.Generator) -> Floats:
    return np.array([0.5, shape[1] / shape[0] / 2]) + rng.uniform(-0.05, 0.05, 2)


def _heading(angle: float) -> Floats:
    return np.array([np.sin(angle), np.cos(angle)])


def _walk(start: Floats, angle: float, steps: int, bend: float, rng: np.random.Generator) -> Floats:
    """The points of a path that turns a little at each step."""
    angles = angle + np.cumsum(rng.normal(0, bend, steps))
    moves = _STROKE_STEP * np.array([_heading(angle) for angle in angles])
    return np.vstack([start, start + np.cumsum(moves, axis=0)])


def _polar(shape: Shape, centre: Floats) -> tuple[Floats, Floats]:
    """Each pixel's distance and angle from a centre."""
    down, across = np.indices(shape) / shape[0] - centre[:, None, None]
    return np.hypot(down, across), np.arctan2(down, across)


def _horse(shape: Shape, rng: np.random.Generator) -> Bools:
    horse = resized(~_pictures.horse(), shape) > 0.5
    facing = horse[:, ::-1] if rng.random() < 0.5 else horse
    return ndimage.rotate(facing, rng.uniform(-15, 15), reshape=False, order=0)


def _spider(shape: Shape, rng: np.random.Generator) -> Bools:
    centre = _centre(shape, rng)
    along = 0.08 * _heading(rng.uniform(0, np.pi))
    mask = line(shape, [centre - along, centre + along], rng.uniform(0.22, 0.32))
    for angle in np.linspace(0, 2 * np.pi, rng.integers(5, 9), endpoint=False):
        mask |= line(shape, _walk(centre, angle, int(rng.integers(11, 16)), 0.12, rng), rng.uniform(0.015, 0.04))
    return mask


def _flower(shape: Shape, rng: np.random.Generator) -> Bools:
    centre = _centre(shape, rng) - [0.1, 0]
    distance, angle = _polar(shape, centre)
    petals = distance < 0.23 + rng.uniform(0.05, 0.11) * np.cos(rng.integers(4, 9) * angle + rng.uniform(0, np.pi))
    return petals | line(shape, _walk(centre, np.pi / 2, 18, 0.08, rng), rng.uniform(0.02, 0.035))


def _mug(shape: Shape, rng: np.random.Generator) -> Bools:
    centre = _centre(shape, rng)
    sideways = _heading(rng.uniform(0, 2 * np.pi))
    upright = 0.12 * sideways[::-1] * [1, -1]
    body = line(shape, [centre - upright, centre + upright], rng.uniform(0.34, 0.44))
    distance, _ = _polar(shape, centre + 0.24 * sideways)
    return body | (np.abs(distance - 0.15) < rng.uniform(0.01, 0.025))


def _snake(shape: Shape, rng: np.random.Generator) -> Bools:
    across = np.linspace(0.2, shape[1] / shape[0] - 0.08, 40)
    down = 0.5 + rng.uniform(0.15, 0.28) * np.sin(rng.uniform(6, 10) * across + rng.uniform(0, 2 * np.pi))
    points = np.column_stack([down, across])
    widths = np.geomspace(rng.uniform(0.2, 0.28), 0.02, len(points) - 1)
    return np.any([line(shape, points[start : start + 2], width) for start, width in enumerate(widths)], axis=0)


SILHOUETTES: tuple[Callable[[Shape, np.random.Generator], Bools], ...] = (_horse, _spider, _flower, _mug, _snake)


def random_strokes(truth: Bools, rng: np.random.Generator) -> Strokes:
    """One to three curves on the object, and two to four on the background."""
    foreground = _curves_in(truth, int(rng.integers(1, 4)), rng)
    background = _curves_in(~truth, int(rng.integers(2, 5)), rng)
    return Strokes(foreground, background)


def _curves_in(region: Bools, count: int, rng: np.random.Generator) -> Bools:
    """Each starts at a random pixel, and ends where it would come near the region's edge."""
    height, width = region.shape
    depth = ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
    is_clear = depth > _STROKE_CLEARANCE * height
    starts = np.argwhere(is_clear) / height

    def attempt() -> Floats:
        points = _walk(rng.choice(starts), rng.uniform(0, 2 * np.pi), int(rng.integers(8, 20)), _STROKE_BEND, rng)
        rows, columns = np.rint(points * height).astype(int).clip(0, [height - 1, width - 1]).T
        return points[np.logical_and.accumulate(is_clear[rows, columns])]

    marked = np.zeros_like(region)
    for _ in range(count):
        longest = max((attempt() for _ in range(_STROKE_ATTEMPTS)), key=len)
        marked |= line((height, width), longest, _STROKE_WIDTH)
    return marked & region
