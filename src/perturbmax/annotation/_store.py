"""An annotation's strokes, saved whole after every change."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from perturbmax._core import InvalidInputError
from perturbmax.io import read_versioned, write_text
from perturbmax.segmentation import Strokes

FORMAT, FORMAT_VERSION = "perturbmax-annotation", 1
_LABELS = ("object", "background")
_MOST_POINTS = 20_000


class StrokeStore:
    """A stroke is {"label", "radius", "points": [[x, y], ...]}, in pixels of the upright, full-size image."""

    def __init__(self, path: Path, image_path: Path, shape: tuple[int, ...]) -> None:
        self._path, self._shape = path, shape
        digest = hashlib.sha256(image_path.read_bytes()).hexdigest()
        self._image = {"name": image_path.name, "sha256": digest, "width": shape[1], "height": shape[0]}
        self.strokes: list[dict[str, Any]] = []
        if path.exists():
            saved = read_versioned(path, FORMAT, FORMAT_VERSION)
            if not isinstance(saved.get("image"), dict) or saved["image"].get("sha256") != digest:
                raise InvalidInputError(f"{path}: holds the strokes of another image; choose another folder with --out")
            if not isinstance(saved.get("strokes"), list):
                raise InvalidInputError(f"{path}: holds no list of strokes")
            self.strokes = [
                self._checked(stroke, f"{path}, stroke {number}") for number, stroke in enumerate(saved["strokes"], 1)
            ]

    def _checked(self, stroke: Any, place: str) -> dict[str, Any]:
        reach = max(self._shape[:2]) + 100

        def within(value: Any, low: float, high: float) -> bool:
            return type(value) in (int, float) and low <= value <= high

        if not isinstance(stroke, dict) or stroke.get("label") not in _LABELS:
            raise InvalidInputError(f'{place}: the label must be "object" or "background"')
        if not within(stroke.get("radius"), 0.5, reach):
            raise InvalidInputError(f"{place}: the radius must be from 0.5 to {reach}")
        points = stroke.get("points")
        if not (isinstance(points, list) and 0 < len(points) <= _MOST_POINTS):
            raise InvalidInputError(f"{place}: there must be from 1 to {_MOST_POINTS} points")
        for point in points:
            if not (isinstance(point, list) and len(point) == 2 and all(within(at, -reach, 2 * reach) for at in point)):
                raise InvalidInputError(f"{place}: each point must be [x, y], on or near the image")
        return {"label": stroke["label"], "radius": stroke["radius"], "points": points}

    def add(self, stroke: Any) -> None:
        self._commit([*self.strokes, self._checked(stroke, "the stroke")])

    def undo(self) -> None:
        self._commit(self.strokes[:-1])

    def _commit(self, strokes: list[dict[str, Any]]) -> None:
        content = {"format": FORMAT, "format_version": FORMAT_VERSION, "image": self._image, "strokes": strokes}
        write_text(self._path, json.dumps(content) + "\n")
        self.strokes = strokes


def painted(strokes: list[dict[str, Any]], shape: tuple[int, ...], scale: float) -> Strokes:
    """Later strokes cover earlier ones."""
    canvas = Image.new("L", (shape[1], shape[0]))
    pen = ImageDraw.Draw(canvas)
    for stroke in strokes:
        value, radius = 1 + _LABELS.index(stroke["label"]), math.floor(stroke["radius"] * scale)
        points = [(math.floor(x * scale), math.floor(y * scale)) for x, y in stroke["points"]]
        pen.line(points, value, 2 * radius + 1)
        pen.point(points, value)
        for x, y in points if radius else ():
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), value)
    labels = np.asarray(canvas)
    return Strokes(labels == 1, labels == 2)
