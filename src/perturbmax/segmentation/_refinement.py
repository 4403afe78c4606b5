"""From a mask at the working size to one at full size: a cut that may move its boundary a few pixels."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage

from perturbmax._core import frozen
from perturbmax.inference import maximize
from perturbmax.model import GridModel, grid_model
from perturbmax.segmentation._images import resized
from perturbmax.segmentation._mixtures import log_density, monomials
from perturbmax.segmentation._scene import Scene, constrained, contrast_weights, squared_steps

_LEVELS = 32
_SMOOTHNESS = 5.0
_PULL = 2.0  # towards the coarse mask, for each working pixel of distance from its boundary
_LARGEST_COLOUR_LEAD = 2.5
_BAND = 8


def signed_distance(mask: Any) -> Any:
    """Positive inside, in pixels."""
    if mask.all() or not mask.any():
        return np.where(mask, 1, -1) * np.float32(max(mask.shape))
    return np.where(mask, ndimage.distance_transform_edt(mask) - 0.5, 0.5 - ndimage.distance_transform_edt(~mask))


class Refiner:
    def __init__(self, image: Any, scene: Scene) -> None:
        self._image, self._scene = image, scene
        step = 256 // _LEVELS
        self._bins = (image // step).astype(np.uint16) @ np.array([_LEVELS**2, _LEVELS, 1], np.uint16)
        self._terms = monomials(np.indices([_LEVELS] * 3).reshape(3, -1).T * step + (step / 2 - 128))

    @cached_property
    def _edges(self) -> GridModel:
        weights = contrast_weights(squared_steps(self._image, 2), _SMOOTHNESS, 1.0)
        return grid_model(np.zeros((*self._image.shape[:2], 1), np.float32), **weights)

    def colour_lead(self, mask: Any) -> Any:
        """By the colours on each side of the coarse mask's boundary."""
        distance, colours = signed_distance(mask), self._scene.image - 128.0
        sides = [(sign * distance > 0) & (sign * distance < _BAND) for sign in (1, -1)]
        if not all(side.any() for side in sides):
            return np.float32(0)
        own, other = (log_density(colours[side], self._terms, 6, 25.0) for side in sides)
        return np.clip(own - other, -_LARGEST_COLOUR_LEAD, _LARGEST_COLOUR_LEAD)[self._bins]

    def refine(self, mask: Any, colour_lead: Any, foreground: Any, background: Any) -> Any:
        lead = resized(_PULL * np.clip(signed_distance(mask), -_BAND, _BAND), self._image.shape) + colour_lead
        model = GridModel(frozen(constrained(lead, foreground, background).astype(float)), self._edges._frame)
        return maximize(model, "grid-cut").labels.astype(bool)
