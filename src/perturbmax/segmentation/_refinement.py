"""From a mask at the working size to one at full size: a cut that may move its boundary a few pixels."""

from functools import cached_property

import numpy as np

from perturbmax._core import Bools, Bytes, Singles
from perturbmax.model import GridModel, grid_model, with_unary
from perturbmax.segmentation._cuts import STRAIGHT, best_mask, constrained, contrast_weights, squared_steps
from perturbmax.segmentation._images import resized
from perturbmax.segmentation._masks import signed_distance
from perturbmax.segmentation._mixtures import log_density, monomials
from perturbmax.segmentation._strokes import Strokes

# Densities are computed for a small table of colours, in which each pixel then looks its own up.
_LEVELS = 32
_LEVEL_WIDTH = 256 // _LEVELS
_MID_GREY = 128.0  # colours are centred, which keeps their products exact enough in single precision
_COMPONENTS = 6
_VARIANCE_FLOOR = 25.0
_LARGEST_COLOUR_LEAD = 2.5

_SMOOTHNESS = 5.0
_CONTRAST = 1.0
_PULL = 2.0  # towards the coarse mask, for each working pixel of distance from its boundary
_BAND = 8  # in working pixels, on each side of that boundary


class Refiner:
    """Prepared once for a photograph, `image`, and its copy at the working size, `small_image`."""

    def __init__(self, image: Bytes, small_image: Bytes) -> None:
        self._image = image
        self._small_image = small_image
        place_values = np.array([_LEVELS**2, _LEVELS, 1], np.uint16)
        self._colour_numbers = (image // _LEVEL_WIDTH).astype(np.uint16) @ place_values
        levels = np.indices([_LEVELS] * 3).reshape(3, -1).T
        self._colour_terms = monomials(levels * _LEVEL_WIDTH + (_LEVEL_WIDTH / 2 - _MID_GREY))

    @cached_property
    def _edges(self) -> GridModel:
        """A model that only holds the weights, which every refinement shares."""
        weights = contrast_weights(squared_steps(self._image, STRAIGHT), _SMOOTHNESS, _CONTRAST)
        return grid_model(np.zeros((*self._image.shape[:2], 1), np.float32), **weights)

    def colour_lead(self, coarse: Bools) -> Singles:
        """The object's lead at each full-size pixel, by the colours on each side of the coarse mask's boundary."""
        distance = signed_distance(coarse)
        in_band = np.abs(distance) < _BAND
        inside = in_band & coarse
        outside = in_band & ~coarse
        if not inside.any() or not outside.any():
            return np.zeros(self._colour_numbers.shape, np.float32)
        colours = self._small_image - _MID_GREY
        of_object = log_density(colours[inside], self._colour_terms, _COMPONENTS, _VARIANCE_FLOOR)
        of_background = log_density(colours[outside], self._colour_terms, _COMPONENTS, _VARIANCE_FLOOR)
        lead_by_colour = np.clip(of_object - of_background, -_LARGEST_COLOUR_LEAD, _LARGEST_COLOUR_LEAD)
        return lead_by_colour[self._colour_numbers]

    def refine(self, coarse: Bools, colour_lead: Singles, strokes: Strokes) -> Bools:
        """The full-size mask that keeps near the coarse one, and obeys the strokes."""
        pull = _PULL * np.clip(signed_distance(coarse), -_BAND, _BAND)
        lead = resized(pull, self._image.shape) + colour_lead
        unary = constrained(lead, strokes.foreground, strokes.background).astype(float)
        return best_mask(with_unary(self._edges, unary))
