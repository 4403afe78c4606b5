"""Strokes as people make them, read into two masks."""

import os
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageColor

from perturbmax._core import Bools, Bytes, Integers, InvalidInputError
from perturbmax.segmentation._images import ImageSource, as_rgba, open_upright, over_white

Box: TypeAlias = tuple[int, int, int, int]  # left, top, right, bottom
Colour: TypeAlias = str | int | tuple[int, ...] | list[int]  # as a user gives it
_Key: TypeAlias = str | int | tuple[int, ...]  # one of the hues, a palette index, or RGB

_HUES = ("red", "green", "blue")
_INDEXED_MODES = ("P", "L", "I", "I;16")
_LONGEST_INDEX = 5  # in digits
# In levels of one channel:
_FAINTEST = 45  # how much redder or bluer than grey a stroke must be
_SAME_AS_PHOTO = 24  # allows for a JPEG saved again
_PAINTED_OVER = 50
_NEAR_COLOUR = 70


@dataclass(frozen=True)
class Strokes:
    """What a user has marked.

    Attributes:
        foreground, background: disjoint masks of the image's shape, (H, W).
        reading: how a file was read to get them.
    """

    foreground: Bools
    background: Bools
    reading: str = "given as masks"


def read_strokes(
    source: ImageSource, image: Bytes, *, foreground: Colour | None = None, background: Colour | None = None
) -> Strokes:
    """Red is object and blue is background, on any plain ground or on a copy of the photograph.

    A palette or grey image with no blue holds indices: 1 is object, 2 is background.

    Args:
        source: the strokes, as a file, a Pillow image or an array.
        image: the photograph, as `read_image` gives it. It must be of the same size.
        foreground, background: instead, a colour ("lime", "#00ff00", "0,255,0"), or a palette index or grey level.
    """
    place = f"{source}: " if isinstance(source, str | os.PathLike) else ""
    drawn = open_upright(source)
    height, width = image.shape[:2]
    if drawn.size != (width, height):
        sizes = f"image is {width}x{height}, scribbles are {drawn.width}x{drawn.height}"
        raise InvalidInputError(f"{place}size mismatch: {sizes}")
    drawing = _Drawing(drawn, image)

    object_key, background_key = _default_keys(drawing, foreground, background)
    if foreground is not None:
        object_key = _as_key(foreground)
    if background is not None:
        background_key = _as_key(background)
    for key in (object_key, background_key):
        if isinstance(key, int) and drawing.indices is None:
            raise InvalidInputError(f"{place}has no palette, so give a colour in place of the index {key}")

    as_object = drawing.marked(object_key)
    as_background = drawing.marked(background_key)
    reading = f"{place}{_name_of(object_key)} is object and {_name_of(background_key)} is background, {drawing.ground}"
    return Strokes(as_object & ~as_background, as_background & ~as_object, reading)


class _Drawing:
    """An image of strokes.

    Attributes:
        indices: each pixel's palette index or grey level, if it has one.
        is_on_photograph: whether the strokes are painted on a copy of it.
        ground: that, in words.
    """

    def __init__(self, drawn: Image.Image, photograph: Bytes) -> None:
        self._rgba = as_rgba(drawn)
        self.indices = np.asarray(drawn) if drawn.mode in _INDEXED_MODES else None

        seen = over_white(self._rgba)
        change = (np.maximum(seen, photograph) - np.minimum(seen, photograph)).max(axis=2)  # bytes have no sign
        plain_share = (seen == seen[0, 0]).all(axis=2).mean()
        unchanged_share = (change <= _SAME_AS_PHOTO).mean()
        self.is_on_photograph = unchanged_share > max(0.5, plain_share)

        # A photograph has colours of its own, and colour can hide under transparency.
        opacity = self._rgba[..., 3]
        if self.is_on_photograph:
            self._may_be_stroke = change > _PAINTED_OVER
            self.ground = "painted on a copy of the photograph"
        else:
            self._may_be_stroke = opacity > 0
            self.ground = "on a transparent ground" if opacity.min() == 0 else "on a plain ground"

    def marked(self, key: _Key) -> Bools:
        if isinstance(key, int):
            return np.asarray(self.indices == key)
        if isinstance(key, str):
            tint = self._tint(key)
            return self._strongest(np.where(self._may_be_stroke & (tint >= _FAINTEST), tint, 0))
        distance = np.abs(self._rgba[..., :3].astype(np.int16) - np.array(key, np.int16)).max(axis=2)
        return self._strongest(self._may_be_stroke & (distance <= _NEAR_COLOUR))

    def _tint(self, hue: str) -> Integers:
        """How far one channel leads the others."""
        red, green, blue = (self._rgba[..., channel].astype(np.int16) for channel in range(3))
        if hue == "red":
            return red - np.maximum(green, blue)
        if hue == "green":
            return green - np.maximum(red, blue)
        return np.minimum(blue - red, 3 * (blue - green))  # the blues of paint programs hold a good deal of green

    def _strongest(self, strength: Integers | Bools) -> Bools:
        """At least half as strong as the strongest, which drops anti-aliased fringes and keeps a faint brush."""
        visible = strength.astype(np.float32) * self._rgba[..., 3]
        return (visible > 0) & (visible >= visible.max() / 2)


def _default_keys(drawing: _Drawing, foreground: Colour | None, background: Colour | None) -> tuple[_Key, _Key]:
    if drawing.indices is not None and not drawing.is_on_photograph and not drawing.marked("blue").any():
        return 1, 2
    if foreground in ("blue", 2) or background in ("red", 1):  # one class has taken the other's usual colour
        return "blue", "red"
    return "red", "blue"


def _as_key(given: Colour) -> _Key:
    text = ",".join(map(str, given)) if isinstance(given, tuple | list) else str(given).strip().lower()
    if text.isascii() and text.isdigit() and len(text) <= _LONGEST_INDEX:
        return int(text)
    if text in _HUES:
        return text
    if text[:1].isdigit():
        text = f"rgb({text})"
    try:
        return ImageColor.getrgb(text)[:3]
    except ValueError:
        raise InvalidInputError(f"{given!r} is not a colour or a palette index") from None


def _name_of(key: _Key) -> str:
    return f"index {key}" if isinstance(key, int) else str(key)


def outside_of_box(box: Box, shape: tuple[int, ...]) -> Bools:
    """A mask of the given shape. The box's right and bottom edges belong to the outside."""
    if np.shape(box) != (4,) or not np.isfinite(box).all():
        raise InvalidInputError(f"a box is four numbers, left, top, right and bottom; not {box!r}")
    height, width = shape
    left, top, right, bottom = np.clip(box, 0, [width, height, width, height]).astype(int)
    if left >= right or top >= bottom:
        raise InvalidInputError(f"the box {tuple(box)} holds no pixel of the {width}x{height} image")
    outside = np.ones(shape, bool)
    outside[top:bottom, left:right] = False
    return outside
