"""What the page shows and exports for some strokes."""

import base64
import io
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from perturbmax._core import InvalidInputError
from perturbmax.annotation._store import painted
from perturbmax.segmentation import Strokes
from perturbmax.segmentation._images import fitted_shape, resized
from perturbmax.segmentation._segment import Segmenter
from perturbmax.segmentation._suggestions import most_uncertain

PREVIEW_PIXELS = 400_000
_SHOWN_PIXELS = 16_000_000
_SAMPLES, _SHOWN_SAMPLES = 12, 4
_WINDOWS_ACROSS = 12


class Answers:
    """A large photograph is answered first from a reduced copy."""

    def __init__(self, image: Any) -> None:
        self.image = image
        self._preview = Segmenter(resized(image, fitted_shape(image.shape, PREVIEW_PIXELS)))
        self._scale = self._preview.image.shape[1] / image.shape[1]
        self._last_mask: tuple[Any, Any] = (None, None)

    @cached_property
    def _full(self) -> Segmenter:
        return self._preview if self._scale == 1 else Segmenter(self.image)

    @cached_property
    def photograph(self) -> bytes:
        """As the model sees it: upright, and in a format that every browser reads."""
        buffer = io.BytesIO()
        Image.fromarray(resized(self.image, fitted_shape(self.image.shape, _SHOWN_PIXELS))).save(
            buffer, "JPEG", quality=92
        )
        return buffer.getvalue()

    def warm_up(self) -> None:
        """Load the compiled code before the first stroke needs it."""
        corners = np.zeros((2, *self._preview.image.shape[:2]), bool)
        corners[0, 0, 0], corners[1, -1, -1] = True, corners[0].size > 1
        self._preview.run(Strokes(*corners), 1, np.random.default_rng(0), quick=True)

    def layers(self, strokes: list[dict[str, Any]]) -> dict[str, Any] | None:
        """None until both classes have a stroke."""
        marks = painted(strokes, self._preview.image.shape, self._scale)
        if not (marks.foreground.any() and marks.background.any()):
            return None
        result = self._preview.run(marks, _SAMPLES, np.random.default_rng(0), quick=True)
        size = max(result.mask.shape) // _WINDOWS_ACROSS | 1
        row, column = most_uncertain(result, size)
        boundaries = np.any(
            [sample & ~ndimage.binary_erosion(sample, border_value=1) for sample in result.samples[:_SHOWN_SAMPLES]],
            axis=0,
        )
        return {
            "mask": mask_layer(result.mask),
            "uncertainty": _layer(resized(result.uncertainty, result.samples.shape[1:]) * 255, (255, 150, 0)),
            "boundaries": _layer(boundaries * 255, (0, 255, 255)),
            "suggestion": {
                "x": (column + 0.5) / self._scale,
                "y": (row + 0.5) / self._scale,
                "size": size / self._scale,
            },
            "preview": self._scale < 1,
        }

    def mask(self, strokes: list[dict[str, Any]]) -> Any:
        """At full size."""
        if self._last_mask[0] != strokes:
            marks = painted(strokes, self.image.shape, 1.0)
            if not (marks.foreground.any() and marks.background.any()):
                raise InvalidInputError("there is no mask yet: paint both the object and the background")
            self._last_mask = strokes, self._full.mask(marks)
        return self._last_mask[1]


def mask_layer(mask: Any) -> str:
    """A shade over the background."""
    return _layer(~mask * np.uint8(165), (0, 0, 20))


def _layer(opacity: Any, colour: tuple[int, int, int]) -> str:
    """One colour as a palette PNG, whose index is its opacity, in a data URL."""
    image, buffer = Image.fromarray(opacity.astype(np.uint8)), io.BytesIO()
    image.putpalette(colour * 256)
    image.save(buffer, "PNG", transparency=bytes(range(256)), compress_level=1)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def as_coco(mask: Any, file_name: str) -> dict[str, Any]:
    """One object, in COCO's uncompressed run lengths, which keep holes and every pixel."""
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
    annotation = {
        "id": 1,
        "image_id": 1,
        "category_id": 1,
        "iscrowd": 0,
        "segmentation": {"size": list(mask.shape), "counts": np.diff([0, *changes, mask.size]).tolist()},
        "area": int(mask.sum()),
        "bbox": [columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1],
    }
    return {
        "info": {"description": "Segmented by perturbmax from painted strokes"},
        "licenses": [],
        "images": [{"id": 1, "file_name": file_name, "width": mask.shape[1], "height": mask.shape[0]}],
        "categories": [{"id": 1, "name": "object"}],
        "annotations": [annotation],
    }
