"""The segmentation model, at a working size: colour mixtures, geodesic distance and contrast-sensitive edges.

A lead is how much more a pixel scores as object than as background.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from perturbmax._core import Bools, Bytes, Floats, Singles
from perturbmax.model import GridModel, grid_model
from perturbmax.segmentation._cuts import DIAGONAL, STRAIGHT, best_mask, constrained, contrast_weights, squared_steps
from perturbmax.segmentation._geodesic import Geodesic
from perturbmax.segmentation._images import fitted_shape, resized, resized_image
from perturbmax.segmentation._masks import connected_to
from perturbmax.segmentation._mixtures import clusters, log_density, monomials
from perturbmax.segmentation._strokes import Strokes

_OPPONENT = np.array([[0.33, 0.7, 0.35], [0.33, -0.7, 0.35], [0.33, 0.0, -0.7]], np.float32)  # lightness and two hues
_COLOUR_CLUSTERS = 16
_NOISY_REGIONS = (16, 200)  # into about how many the image is cut, at each scale of smooth noise
_SURE_NEARNESS = 0.3  # the first colour models learn from pixels that are this much nearer to one class
_SETTLED_SHARE = 1e-3  # a round that changes fewer pixels is the last
_CORE_QUANTILE = 0.9


@dataclass(frozen=True)
class Settings:
    """One setting for all photographs. Lengths are in pixels of the working size."""

    pixels: int = 50_000  # of the working size
    rounds: int = 4  # of cutting and refitting
    components: int = 8  # of each class's mixture
    variance_floor: float = 6.0
    texture: float = 8.0  # the weight of roughness, beside the three colour channels
    largest_colour_lead: float = 5.0
    first_colour_weight: float = 0.4  # the first round's colours are learnt from a guess
    geodesic_weight: float = 3.0
    geodesic_step: float = 1.0
    border_distance: float = 60.0  # the border counts as a background stroke this much further away
    smoothness: float = 8.0
    contrast: float = 1.0
    region_noise: float = 1.5
    colour_noise: float = 1.5


class Fitted(NamedTuple):
    """The model for some strokes, at the working size."""

    model: GridModel
    mask: Bools  # its best labels, without the parts that no object stroke touches
    foreground: Bools  # the object strokes


class Scene:
    """All that does not depend on the strokes.

    Attributes:
        shape: the working size.
        image: the photograph at that size.
    """

    def __init__(self, image: Bytes, settings: Settings) -> None:
        self._settings = settings
        self.shape = fitted_shape(image.shape, settings.pixels)
        self.image = resized_image(image, self.shape)

        colours = self.image.astype(np.float32) @ _OPPONENT
        steps = squared_steps(colours, STRAIGHT + DIAGONAL)
        self._weights = contrast_weights(steps, settings.smoothness, settings.contrast)

        features = np.dstack([colours, settings.texture * np.log1p(_roughness(colours[..., 0]))])
        self._features = (features - features.mean(axis=(0, 1))).reshape(-1, features.shape[2])
        self._terms = monomials(self._features)
        self._clusters = clusters(self._features, _COLOUR_CLUSTERS).reshape(self.shape)
        self._geodesic = Geodesic(ndimage.gaussian_filter(features, (1, 1, 0)), settings.geodesic_step)

        self._border = np.ones(self.shape, bool)
        self._border[1:-1, 1:-1] = False

    def fit(self, strokes: Strokes) -> Fitted:
        """Cut and refit the colours in turn, as GrabCut does. The strokes are at full size."""
        settings = self._settings
        foreground, background = self._shrunk(strokes)
        seeds = foreground if foreground.any() else self._core_of_box(background)
        nearness = self._nearness(seeds, background)
        prior = settings.geodesic_weight * nearness
        inside = seeds | (nearness > _SURE_NEARNESS)
        outside = background | (nearness < -_SURE_NEARNESS)
        previous = None
        for _ in range(settings.rounds):
            lead = prior
            if inside.any() and outside.any():
                colour_weight = settings.first_colour_weight if previous is None else 1.0
                lead = prior + self._colour_lead(inside, outside) * colour_weight
            model = grid_model(constrained(lead, foreground, background), **self._weights)
            mask = connected_to(best_mask(model), foreground)
            if previous is not None and (mask != previous).mean() < _SETTLED_SHARE:
                break
            previous = mask
            inside = mask | seeds
            outside = ~inside
        return Fitted(model, mask, foreground)

    def noise(self, generator: np.random.Generator) -> Floats:
        """A random change to each pixel's lead.

        Pixel noise alone averages out over a region and makes the samples overconfident, so whole colour
        clusters and smooth regions get noise too.
        """
        by_pixel = generator.logistic(size=self.shape)
        by_cluster = generator.normal(size=_COLOUR_CLUSTERS)
        noise = by_pixel + self._settings.colour_noise * by_cluster[self._clusters]
        for regions in _NOISY_REGIONS:
            by_region = generator.normal(size=fitted_shape(self.shape, regions))
            noise += self._settings.region_noise * resized(by_region, self.shape)
        return noise

    def _shrunk(self, strokes: Strokes) -> tuple[Bools, Bools]:
        """The object and background strokes at the working size. A pixel goes to the class that covers more of it."""
        object_share = resized(strokes.foreground, self.shape)
        background_share = resized(strokes.background, self.shape)
        foreground = object_share > background_share
        background = background_share > object_share
        if background.all():  # a tiny box must leave some room
            background = background_share > background_share.min()
        if object_share.any() and not foreground.any():  # a tiny stroke must not vanish
            foreground = object_share == object_share.max()
        return foreground, background & ~foreground

    def _colour_lead(self, inside: Bools, outside: Bools) -> Singles:
        """By mixtures that are fitted to the two sets of pixels."""
        largest = self._settings.largest_colour_lead
        lead = self._log_density(inside) - self._log_density(outside)
        return np.clip(lead, -largest, largest).reshape(self.shape)

    def _log_density(self, examples: Bools) -> Singles:
        settings = self._settings
        return log_density(self._features[examples.ravel()], self._terms, settings.components, settings.variance_floor)

    def _nearness(self, foreground: Bools, background: Bools) -> Singles:
        """From 1 on the object's strokes to -1 on the background's."""
        to_object = self._geodesic.distances(np.where(foreground, 0, np.inf))
        border_start = np.where(self._border, self._settings.border_distance, np.inf)
        to_background = self._geodesic.distances(np.where(background, 0, border_start))
        return (to_background - to_object) / np.maximum(to_background + to_object, 1e-6)

    def _core_of_box(self, outside: Bools) -> Bools:
        """With no object stroke, what is furthest from the outside and least like it stands in for one."""
        rest = outside if outside.any() else self._border
        geodesic_depth = self._geodesic.distances(np.where(rest, 0, np.inf))
        depth = geodesic_depth * np.sqrt(ndimage.distance_transform_edt(~rest))
        if not rest.all():
            depth *= 1 + np.tanh(self._colour_lead(~rest, rest))
        return ~outside & (depth >= np.quantile(depth[~outside], _CORE_QUANTILE))


def _roughness(lightness: Singles) -> Singles:
    """The local mean of the fine detail's size."""
    detail = lightness - ndimage.gaussian_filter(lightness, 1.0)
    return ndimage.gaussian_filter(np.abs(detail), 2.0)
