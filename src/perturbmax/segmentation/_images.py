"""Image files in, resizing, and PNG bytes out."""

import io
import os
import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps

from perturbmax._core import Bools, Bytes, InvalidInputError, Singles, TooLargeError
from perturbmax.io import PathLike

ImageSource: TypeAlias = PathLike | Image.Image | ArrayLike
Reals: TypeAlias = NDArray[np.floating[Any]]  # single precision where that will do, since photographs are large

MAX_PIXELS = 110_000_000
_CHANNEL_SHAPES = ((), (2,), (3,), (4,))  # grey or colour, each with or without opacity


def read_image(source: ImageSource) -> Bytes:
    """Upright 8-bit RGB of shape (H, W, 3). Transparent parts become white.

    Args:
        source: a file, a Pillow image or an array, of any mode and depth.
    """
    return over_white(as_rgba(open_upright(source)))


def open_upright(source: ImageSource) -> Image.Image:
    """A file, a Pillow image or an array, turned as its EXIF tag asks."""
    if isinstance(source, Image.Image):
        return ImageOps.exif_transpose(source)
    if isinstance(source, str | os.PathLike):
        return _from_file(source)
    return _from_array(np.asarray(source))


def _from_file(path: PathLike) -> Image.Image:
    too_large = TooLargeError(f"{path}: has more than the limit of {MAX_PIXELS // 10**6} megapixels")
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):  # Pillow warns below our limit
        try:
            image = Image.open(file)
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            return ImageOps.exif_transpose(image)
        except Image.DecompressionBombError:
            raise too_large from None
        except Image.UnidentifiedImageError:
            raise InvalidInputError(f"{path}: not an image in a known format") from None
        except (TooLargeError, MemoryError):
            raise
        except Exception as error:  # each decoder has errors of its own
            raise InvalidInputError(f"{path}: the image is broken ({error})") from None


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.shape[2:] == (1,):
        array = array[..., 0]
    has_image_shape = array.size > 0 and array.ndim >= 2 and array.shape[2:] in _CHANNEL_SHAPES
    if array.dtype.kind not in "buif" or not has_image_shape:
        raise InvalidInputError(f"an image must be numbers of shape (H, W) or (H, W, 3 or 4), not {array.shape}")
    return Image.fromarray(_to_bytes(array))


def _to_bytes(array: NDArray[Any]) -> Bytes:
    """Floats in [0, 1] and more than 8 bits are scaled by their own range."""
    if array.dtype == np.uint8:
        return array
    if not np.isfinite(array).all():
        raise InvalidInputError("the image holds NaN or infinity")
    black = min(float(array.min()), 0.0)
    highest = float(array.max())
    holds_fractions = array.dtype.kind in "fb" and highest <= 1
    white = 1.0 if holds_fractions else max(highest, 255.0)
    gain = 255 / (white - black)
    return np.rint((array.astype(np.float32) - black) * gain).astype(np.uint8)


def as_rgba(image: Image.Image) -> Bytes:
    """Shape (H, W, 4), from any mode."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):  # Pillow would clip these, not scale them
        image = Image.fromarray(_to_bytes(np.asarray(image)))
    elif image.mode in ("LAB", "HSV"):
        image = image.convert("RGB")
    return np.asarray(image.convert("RGBA"))


def over_white(rgba: Bytes) -> Bytes:
    """The RGB that shows on white paper."""
    if rgba[..., 3].min() == 255:
        return np.ascontiguousarray(rgba[..., :3])
    image = Image.fromarray(rgba)
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(white, image).convert("RGB"))


def fitted_shape(shape: tuple[int, ...], pixels: float) -> tuple[int, int]:
    """Rows and columns in the proportions of `shape`, shrunk if need be to about so many pixels."""
    rows, columns = shape[:2]
    scale = min(1.0, (pixels / (rows * columns)) ** 0.5)
    return max(1, round(rows * scale)), max(1, round(columns * scale))


def resized_image(image: Bytes, shape: tuple[int, ...]) -> Bytes:
    """A colour image at the rows and columns of `shape`."""
    return _resampled(image, shape)


def resized(values: Reals | Bools, shape: tuple[int, ...]) -> Singles:
    """One number for each pixel, at the rows and columns of `shape`."""
    return _resampled(values.astype(np.float32, copy=False), shape)


def _resampled(values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Averages when shrinking, and interpolates when growing."""
    rows, columns = shape[:2]
    if values.shape[:2] == (rows, columns):
        return values
    is_shrinking = rows * columns < values.shape[0] * values.shape[1]
    resampling = Image.Resampling.BOX if is_shrinking else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(values).resize((columns, rows), resampling))


def png_bytes(pixels: Bytes | Bools | Reals) -> bytes:
    """A PNG file's content. A mask, or floats in [0, 1], become 8-bit grey."""
    if pixels.dtype != np.uint8:
        pixels = np.rint(pixels * np.float32(255)).astype(np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
