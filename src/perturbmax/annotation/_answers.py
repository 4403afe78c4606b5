"""What the page shows for some strokes."""

import base64
import io
from functools import cached_property

import numpy as np
from PIL import Image

from perturbmax._core import Bools, Bytes, InvalidInputError
from perturbmax.annotation._store import Stroke, painted
from perturbmax.segmentation import (
    Segmentation,
    Segmenter,
    Strokes,
    fitted_shape,
    inner_boundary,
    most_uncertain,
    resized,
    resized_image,
)

PREVIEW_PIXELS = 400_000
_SHOWN_PIXELS = 16_000_000
_SAMPLES = 12
_SHOWN_SAMPLES = 4
_WINDOWS_ACROSS = 12

_SHADE_COLOUR = (0, 0, 20)
_SHADE_OPACITY = np.uint8(165)
_UNCERTAINTY_COLOUR = (255, 150, 0)
_BOUNDARY_COLOUR = (0, 255, 255)


class Answers:
    """For one photograph, as `read_image` gives it. A large one is answered first from a reduced copy."""

    def __init__(self, image: Bytes) -> None:
        self.image = image
        self._preview = Segmenter(resized_image(image, fitted_shape(image.shape, PREVIEW_PIXELS)))
        self._scale = self._preview.image.shape[1] / image.shape[1]
        self._last_answer: tuple[list[Stroke], Bools] | None = None

    @cached_property
    def _full(self) -> Segmenter:
        return self._preview if self._scale == 1 else Segmenter(self.image)

    @cached_property
    def photograph(self) -> bytes:
        """As the model sees it: upright, and in a format that every browser reads."""
        shown = resized_image(self.image, fitted_shape(self.image.shape, _SHOWN_PIXELS))
        buffer = io.BytesIO()
        Image.fromarray(shown).save(buffer, "JPEG", quality=92)
        return buffer.getvalue()

    def warm_up(self) -> None:
        """Load the compiled code before the first stroke needs it."""
        foreground = np.zeros(self._preview.image.shape[:2], bool)
        foreground[0, 0] = True
        background = np.zeros_like(foreground)
        if background.size > 1:
            background[-1, -1] = True
        self._preview.run(Strokes(foreground, background), 1, np.random.default_rng(0), quick=True)

    def layers(self, strokes: list[Stroke]) -> dict[str, object] | None:
        """Images to lay over the photograph, and where to paint next. None until both classes have a stroke."""
        marks = painted(strokes, self._preview.image.shape, self._scale)
        if not _has_both_classes(marks):
            return None
        result = self._preview.run(marks, _SAMPLES, np.random.default_rng(0), quick=True)
        uncertainty = resized(result.uncertainty, result.samples.shape[1:])
        boundaries = np.any([inner_boundary(sample) for sample in result.samples[:_SHOWN_SAMPLES]], axis=0)
        return {
            "mask": mask_layer(result.mask),
            "uncertainty": _layer((uncertainty * 255).astype(np.uint8), _UNCERTAINTY_COLOUR),
            "boundaries": _layer(np.where(boundaries, np.uint8(255), np.uint8(0)), _BOUNDARY_COLOUR),
            "suggestion": self._suggestion(result),
            "preview": self._scale < 1,
        }

    def mask(self, strokes: list[Stroke]) -> Bools:
        """At full size. The last one is kept, since showing and exporting both ask for it."""
        if self._last_answer is not None:
            last_strokes, last_mask = self._last_answer
            if strokes == last_strokes:
                return last_mask
        marks = painted(strokes, self.image.shape, 1.0)
        if not _has_both_classes(marks):
            raise InvalidInputError("there is no mask yet: paint both the object and the background")
        mask = self._full.mask(marks)
        self._last_answer = (strokes, mask)
        return mask

    def _suggestion(self, preview: Segmentation) -> dict[str, float]:
        """A square's centre and side, in pixels of the full size."""
        size = max(preview.mask.shape) // _WINDOWS_ACROSS
        if size % 2 == 0:  # it must have a centre
            size += 1
        row, column = most_uncertain(preview, size)
        return {"x": (column + 0.5) / self._scale, "y": (row + 0.5) / self._scale, "size": size / self._scale}


def _has_both_classes(marks: Strokes) -> bool:
    return bool(marks.foreground.any() and marks.background.any())


def mask_layer(mask: Bools) -> str:
    """A shade over the background, as a data URL."""
    return _layer(np.where(mask, np.uint8(0), _SHADE_OPACITY), _SHADE_COLOUR)


def _layer(opacity: Bytes, colour: tuple[int, int, int]) -> str:
    """One colour as a palette PNG, whose index is its opacity, in a data URL."""
    image = Image.fromarray(opacity)
    image.putpalette(colour * 256)
    buffer = io.BytesIO()
    image.save(buffer, "PNG", transparency=bytes(range(256)), compress_level=1)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
