"""Image files in, and PNG bytes out."""

import io
import os
import warnings
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from perturbmax._core import InvalidInputError, TooLargeError
from perturbmax.io import PathLike

MAX_PIXELS = 110_000_000


def open_upright(source: PathLike | Any) -> Image.Image:
    """A file, a Pillow image or an array, turned as its EXIF tag asks."""
    if isinstance(source, Image.Image):
        return ImageOps.exif_transpose(source)
    if not isinstance(source, str | os.PathLike):
        return _from_array(np.asarray(source))
    limit = TooLargeError(f"{source}: has more than the limit of {MAX_PIXELS // 10**6} megapixels")
    with open(source, "rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(file)
            if image.width * image.height > MAX_PIXELS:
                raise limit
            return ImageOps.exif_transpose(image)
        except Image.DecompressionBombError:
            raise limit from None
        except Image.UnidentifiedImageError:
            raise InvalidInputError(f"{source}: not an image in a known format") from None
        except (TooLargeError, MemoryError):
            raise
        except Exception as error:  # each decoder has errors of its own
            raise InvalidInputError(f"{source}: the image is broken ({error})") from None


def _from_array(array: Any) -> Image.Image:
    array = array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array
    if (
        array.dtype.kind not in "buif"
        or not array.size
        or array.shape[2:] not in ((), (2,), (3,), (4,))
        or array.ndim < 2
    ):
        raise InvalidInputError(f"an image must be numbers of shape (H, W) or (H, W, 3 or 4), not {array.shape}")
    return Image.fromarray(_to_bytes(array))


def _to_bytes(array: Any) -> Any:
    """Floats in [0, 1] and more than 8 bits are scaled by their own range."""
    if array.dtype == np.uint8:
        return array
    if not np.isfinite(array).all():
        raise InvalidInputError("the image holds NaN or infinity")
    low, high = min(float(array.min()), 0.0), float(array.max())
    full = 1.0 if array.dtype.kind in "fb" and high <= 1 else max(high, 255.0)
    return np.rint((array.astype(np.float32) - low) * (255 / (full - low))).astype(np.uint8)


def as_rgba(image: Image.Image) -> Any:
    deep = image.mode in ("I", "F") or image.mode.startswith("I;16")
    image = Image.fromarray(_to_bytes(np.asarray(image))) if deep else image
    return np.asarray((image.convert("RGB") if image.mode in ("LAB", "HSV") else image).convert("RGBA"))


def over_white(rgba: Any) -> Any:
    if rgba[..., 3].min() == 255:
        return np.ascontiguousarray(rgba[..., :3])
    white = Image.new("RGBA", rgba.shape[1::-1], "white")
    return np.asarray(Image.alpha_composite(white, Image.fromarray(rgba)).convert("RGB"))


def read_image(source: PathLike | Any) -> Any:
    """Upright 8-bit RGB of shape (H, W, 3), from any mode. Transparent parts become white."""
    return over_white(as_rgba(open_upright(source)))


def resized(values: Any, shape: tuple[int, ...]) -> Any:
    """Averages when shrinking and interpolates when growing. Anything but a colour image comes back as float32."""
    values = values if values.ndim == 3 else values.astype(np.float32, copy=False)
    if values.shape[:2] == shape[:2]:
        return values
    how = Image.Resampling.BOX if shape[0] * shape[1] < values.shape[0] * values.shape[1] else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(values).resize((shape[1], shape[0]), how))


def fitted_shape(shape: tuple[int, ...], pixels: float) -> tuple[int, int]:
    scale = min(1.0, (pixels / (shape[0] * shape[1])) ** 0.5)
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def png_bytes(pixels: Any) -> bytes:
    """A mask, or floats in [0, 1], become 8-bit grey."""
    buffer = io.BytesIO()
    pixels = pixels if pixels.dtype == np.uint8 else np.rint(pixels * np.float32(255)).astype(np.uint8)
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
