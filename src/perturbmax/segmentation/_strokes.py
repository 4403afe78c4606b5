"""Strokes as people make them, read into two masks."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ImageColor

from perturbmax._core import InvalidInputError
from perturbmax.io import PathLike
from perturbmax.segmentation._images import as_rgba, open_upright, over_white

_FAINTEST = 45  # how much redder or bluer than grey a stroke must be
_SAME_AS_PHOTO = 24  # allows for a JPEG saved again
_PAINTED_OVER = 50
_NEAR_COLOUR = 70


@dataclass(frozen=True)
class Strokes:
    """Two disjoint masks of the image's shape, and how a file was read to get them."""

    foreground: Any
    background: Any
    reading: str = "given as masks"


def read_strokes(source: PathLike | Any, image: Any, *, foreground: Any = None, background: Any = None) -> Strokes:
    """Red is object and blue is background, on any plain ground or on a copy of `image`.

    A palette or grey image with no blue holds indices: 1 is object, 2 is background.

    Args:
        foreground, background: instead, a colour ("lime", "#00ff00", "0,255,0"), or a palette index or grey level.
    """
    name = f"{source}: " if isinstance(source, str | os.PathLike) else ""
    drawn = open_upright(source)
    if drawn.size != image.shape[1::-1]:
        sizes = f"image is {image.shape[1]}x{image.shape[0]}, scribbles are {drawn.width}x{drawn.height}"
        raise InvalidInputError(f"{name}size mismatch: {sizes}")
    rgba = as_rgba(drawn)
    usable, ground = _usable(rgba, image)
    indices = np.asarray(drawn) if drawn.mode in ("P", "L", "I", "I;16") else None
    defaults: tuple[Any, Any] = ("red", "blue")
    if indices is not None and ground != _COPY and not _tinted(rgba, usable, "blue").any():
        defaults = (1, 2)
    elif foreground in ("blue", 2) or background in ("red", 1):
        defaults = defaults[::-1]
    keys = [
        default if given is None else _as_key(given)
        for given, default in zip((foreground, background), defaults, strict=True)
    ]
    masks = []
    for key in keys:
        if isinstance(key, int) and indices is None:
            raise InvalidInputError(f"{name}has no palette, so give a colour in place of the index {key}")
        masks.append(indices == key if isinstance(key, int) else _coloured(rgba, usable, key))
    words = [f"index {key}" if isinstance(key, int) else str(key) for key in keys]
    reading = f"{words[0]} is object and {words[1]} is background, {ground}"
    return Strokes(masks[0] & ~masks[1], masks[1] & ~masks[0], name + reading)


_COPY = "painted on a copy of the photograph"


def _as_key(given: Any) -> Any:
    text = ",".join(map(str, given)) if isinstance(given, tuple | list) else str(given).strip().lower()
    if text.isascii() and text.isdigit() and len(text) < 6:
        return int(text)
    try:
        return (
            text
            if text in ("red", "green", "blue")
            else ImageColor.getrgb(f"rgb({text})" if text[:1].isdigit() else text)[:3]
        )
    except ValueError:
        raise InvalidInputError(f"{given!r} is not a colour or a palette index") from None


def _usable(rgba: Any, image: Any) -> tuple[Any, str]:
    """The pixels that may be strokes. Colour can hide under transparency, and a photograph has its own."""
    seen = over_white(rgba)
    change = (np.maximum(seen, image) - np.minimum(seen, image)).max(axis=2)
    plain = (seen == seen[0, 0]).all(axis=2).mean()
    if (change <= _SAME_AS_PHOTO).mean() > max(0.5, plain):
        return change > _PAINTED_OVER, _COPY
    return rgba[..., 3] > 0, "on a transparent ground" if rgba[..., 3].min() == 0 else "on a plain ground"


def _tinted(rgba: Any, usable: Any, hue: str) -> Any:
    red, green, blue = (rgba[..., channel].astype(np.int16) for channel in range(3))
    if hue == "blue":  # the blues of paint programs hold a good deal of green
        tint = np.minimum(blue - red, 3 * (blue - green))
    else:
        tint = (red - np.maximum(green, blue)) if hue == "red" else (green - np.maximum(red, blue))
    return _strongest(np.where(usable & (tint >= _FAINTEST), tint, 0), rgba)


def _coloured(rgba: Any, usable: Any, key: Any) -> Any:
    if isinstance(key, str):
        return _tinted(rgba, usable, key)
    distance = np.abs(rgba[..., :3].astype(np.int16) - np.array(key, np.int16)).max(axis=2)
    return _strongest(usable & (distance <= _NEAR_COLOUR), rgba)


def _strongest(strength: Any, rgba: Any) -> Any:
    """At least half as strong as the strongest, which drops anti-aliased fringes and keeps a faint brush."""
    opaque = strength.astype(np.float32) * rgba[..., 3]
    return (opaque > 0) & (opaque >= opaque.max() / 2)


def strokes_of_box(box: Any, shape: tuple[int, ...]) -> Any:
    """The background: all outside (left, top, right, bottom), where right and bottom are excluded."""
    if np.shape(box) != (4,) or not np.isfinite(box).all():
        raise InvalidInputError(f"a box is four numbers, left, top, right and bottom; not {box!r}")
    left, top, right, bottom = (int(np.clip(value, 0, shape[1 - place % 2])) for place, value in enumerate(box))
    if left >= right or top >= bottom:
        raise InvalidInputError(f"the box {tuple(box)} holds no pixel of the {shape[1]}x{shape[0]} image")
    outside = np.ones(shape[:2], bool)
    outside[top:bottom, left:right] = False
    return outside
