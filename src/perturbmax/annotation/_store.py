"""An annotation's strokes, saved whole after every change."""

import hashlib
import json
import math
from pathlib import Path
from typing import TypedDict

import numpy as np
from PIL import Image, ImageDraw

from perturbmax._core import InvalidInputError
from perturbmax.io import read_versioned, write_text
from perturbmax.segmentation import Strokes

FORMAT = "perturbmax-annotation"
FORMAT_VERSION = 1
_LABELS = ("object", "background")
_INKS = {"object": 1, "background": 2}
_MOST_POINTS = 20_000
_MARGIN = 100  # how far beyond the image the page lets a stroke go


class Stroke(TypedDict):
    """As the page sends it and the file holds it, in pixels of the upright, full-size image."""

    label: str
    radius: float
    points: list[list[float]]  # each is [x, y]


class StrokeStore:
    """The strokes on one image. Those already saved are read at once.

    Args:
        path: the file that holds them.
        image_path: the image's file. Strokes that were saved for other content are refused.
        shape: the upright image's.
    """

    def __init__(self, path: Path, image_path: Path, shape: tuple[int, ...]) -> None:
        self._path = path
        height, width = shape[:2]
        self._reach = max(height, width) + _MARGIN
        digest = hashlib.sha256(image_path.read_bytes()).hexdigest()
        self._image = {"name": image_path.name, "sha256": digest, "width": width, "height": height}
        self.strokes = self._read() if path.exists() else []

    def add(self, stroke: object) -> None:
        """Check a stroke that came as JSON, and save it."""
        self._commit([*self.strokes, self._checked(stroke, "the stroke")])

    def undo(self) -> None:
        """Drop the last stroke, if there is one."""
        self._commit(self.strokes[:-1])

    def _commit(self, strokes: list[Stroke]) -> None:
        """The list is replaced, never changed, and only once it is on disk."""
        content = {"format": FORMAT, "format_version": FORMAT_VERSION, "image": self._image, "strokes": strokes}
        write_text(self._path, json.dumps(content) + "\n")
        self.strokes = strokes

    def _read(self) -> list[Stroke]:
        path = self._path
        saved = read_versioned(path, FORMAT, FORMAT_VERSION)
        image = saved.get("image")
        if not isinstance(image, dict) or image.get("sha256") != self._image["sha256"]:
            raise InvalidInputError(f"{path}: holds the strokes of another image; choose another folder with --out")
        strokes = saved.get("strokes")
        if not isinstance(strokes, list):
            raise InvalidInputError(f"{path}: holds no list of strokes")
        return [self._checked(stroke, f"{path}, stroke {number}") for number, stroke in enumerate(strokes, 1)]

    def _checked(self, stroke: object, place: str) -> Stroke:
        if not isinstance(stroke, dict) or stroke.get("label") not in _LABELS:
            raise InvalidInputError(f'{place}: the label must be "object" or "background"')
        if not _is_number_within(stroke.get("radius"), 0.5, self._reach):
            raise InvalidInputError(f"{place}: the radius must be from 0.5 to {self._reach}")
        points = stroke.get("points")
        if not isinstance(points, list) or not 0 < len(points) <= _MOST_POINTS:
            raise InvalidInputError(f"{place}: there must be from 1 to {_MOST_POINTS} points")
        if not all(map(self._is_point, points)):
            raise InvalidInputError(f"{place}: each point must be [x, y], on or near the image")
        return Stroke(label=stroke["label"], radius=stroke["radius"], points=points)

    def _is_point(self, point: object) -> bool:
        if not isinstance(point, list) or len(point) != 2:
            return False
        return all(_is_number_within(coordinate, -self._reach, 2 * self._reach) for coordinate in point)


def _is_number_within(value: object, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high


def painted(strokes: list[Stroke], shape: tuple[int, ...], scale: float) -> Strokes:
    """The strokes as masks of `shape`, which is `scale` times the full size. Later strokes cover earlier ones."""
    height, width = shape[:2]
    canvas = Image.new("L", (width, height))
    pen = ImageDraw.Draw(canvas)
    for stroke in strokes:
        ink = _INKS[stroke["label"]]
        radius = math.floor(stroke["radius"] * scale)
        points = [(math.floor(x * scale), math.floor(y * scale)) for x, y in stroke["points"]]
        pen.line(points, ink, 2 * radius + 1)
        pen.point(points, ink)  # a line of one point draws nothing
        if radius > 0:
            for x, y in points:  # round ends and joints
                pen.ellipse((x - radius, y - radius, x + radius, y + radius), ink)
    inks = np.asarray(canvas)
    return Strokes(inks == _INKS["object"], inks == _INKS["background"])
