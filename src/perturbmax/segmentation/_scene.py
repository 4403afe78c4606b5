"""The segmentation model, at a working size: colour mixtures, geodesic distance and contrast-sensitive edges."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from perturbmax.inference import maximize
from perturbmax.model import GridModel, grid_model
from perturbmax.model._grid import EDGE_ENDS
from perturbmax.segmentation._images import fitted_shape, resized
from perturbmax.segmentation._mixtures import cluster, log_density, monomials, nearest

_EIGHT = np.ones((3, 3))
_OPPONENT = np.array([[0.33, 0.7, 0.35], [0.33, -0.7, 0.35], [0.33, 0.0, -0.7]], np.float32)  # lightness and two hues
_COLOUR_CLUSTERS = 16
_GEODESIC_ROUNDS = 3


@dataclass(frozen=True)
class Settings:
    """One setting for all photographs. Lengths are in pixels of the working size."""

    pixels: int = 50_000
    rounds: int = 4
    components: int = 8
    variance_floor: float = 6.0
    texture: float = 8.0
    largest_colour_lead: float = 5.0
    first_colour_weight: float = 0.4
    geodesic_weight: float = 3.0
    geodesic_step: float = 1.0
    border_distance: float = 60.0  # the border counts as a background stroke this much further away
    smoothness: float = 8.0
    contrast: float = 1.0
    region_noise: float = 1.5
    colour_noise: float = 1.5


def squared_steps(features: Any, directions: int) -> dict[str, Any]:
    steps = {}
    for name, (first, second) in list(EDGE_ENDS.items())[:directions]:
        steps[name] = np.zeros(features[first].shape[:2], np.float32)
        for channel in range(features.shape[2]):  # one at a time, to spare a large photograph's memory
            steps[name] += np.square(
                np.subtract(features[first][..., channel], features[second][..., channel], dtype=np.float32)
            )
    return steps


def contrast_weights(steps: dict[str, Any], smoothness: float, contrast: float) -> dict[str, Any]:
    mean = sum(float(step.sum()) for step in steps.values()) / max(1, sum(step.size for step in steps.values()))
    scale = np.float32(-contrast / (2 * mean) if mean else 0)
    return {
        name: (0.02 + np.exp(step * scale)) * np.float32(smoothness * (0.7 if "diag" in name else 1))
        for name, step in steps.items()
    }


def constrained(lead: Any, foreground: Any, background: Any) -> Any:
    """Unary scores of shape (H, W, 2), in which each stroke forbids the other label."""
    unary = np.zeros((*lead.shape, 2), np.float32)
    unary[..., 1] = lead
    unary[foreground, 0] = unary[background, 1] = -np.inf
    return unary


def connected_to(mask: Any, seeds: Any) -> Any:
    """The parts of a mask that hold a seed; all of it if none does."""
    parts, count = ndimage.label(mask, _EIGHT)
    kept = np.zeros(count + 1, bool)
    kept[parts[seeds & mask]] = True
    return kept[parts] if kept.any() else mask


@dataclass(frozen=True)
class Fitted:
    model: GridModel
    lead: Any
    mask: Any
    seeds: Any


class Scene:
    """All that does not depend on the strokes."""

    def __init__(self, image: Any, settings: Settings) -> None:
        self.settings, self.shape = settings, fitted_shape(image.shape, settings.pixels)
        self.image = resized(image, self.shape)
        colours = self.image.astype(np.float32) @ _OPPONENT
        steps = squared_steps(colours, 4)
        self._weights = contrast_weights(steps, settings.smoothness, settings.contrast)
        roughness = ndimage.gaussian_filter(
            np.abs(colours[..., 0] - ndimage.gaussian_filter(colours[..., 0], 1.0)), 2.0
        )
        features = np.dstack([colours, settings.texture * np.log1p(roughness)])
        self._features = (features - features.mean(axis=(0, 1))).reshape(-1, 4)
        self._terms = monomials(self._features)
        self._clusters = nearest(self._features, cluster(self._features, _COLOUR_CLUSTERS)[1]).reshape(self.shape)
        self._costs = np.full((4, self.shape[0] + 2, self.shape[1] + 2), np.inf, np.float32)
        smooth = squared_steps(ndimage.gaussian_filter(features, (1, 1, 0)), 4)
        for plane, (name, step) in zip(self._costs[:, 1:-1, 1:-1], smooth.items(), strict=True):
            plane[EDGE_ENDS[name][0]] = np.sqrt(step + settings.geodesic_step**2 * (2 if "diag" in name else 1))
        self._border = np.pad(np.zeros(np.maximum(np.array(self.shape) - 2, 0), bool), 1, constant_values=True)[
            : self.shape[0], : self.shape[1]
        ]

    def _distance(self, start: Any) -> Any:
        from perturbmax.segmentation._geodesic_kernel import spread

        distance = np.pad(start.astype(np.float32), 1, constant_values=np.inf)
        spread(distance, self._costs, _GEODESIC_ROUNDS)
        return distance[1:-1, 1:-1]

    def _colour_lead(self, foreground: Any, background: Any) -> Any:
        settings = self.settings
        own, other = (
            log_density(self._features[mask.ravel()], self._terms, settings.components, settings.variance_floor)
            for mask in (foreground, background)
        )
        return np.clip(own - other, -settings.largest_colour_lead, settings.largest_colour_lead).reshape(self.shape)

    def _nearness(self, foreground: Any, background: Any) -> Any:
        """From 1 on the object's strokes to -1 on the background's."""
        to_object = self._distance(np.where(foreground, 0, np.inf))
        to_rest = self._distance(np.where(background, 0, np.where(self._border, self.settings.border_distance, np.inf)))
        return (to_rest - to_object) / np.maximum(to_rest + to_object, 1e-6)

    def _core_of_box(self, outside: Any) -> Any:
        """With no object stroke, what is furthest from the outside and least like it stands in for one."""
        rest = outside if outside.any() else self._border
        depth = self._distance(np.where(rest, 0, np.inf)) * np.sqrt(ndimage.distance_transform_edt(~rest))
        if (~rest).any():
            depth *= 1 + np.tanh(self._colour_lead(~rest, rest))
        return ~outside & (depth >= np.quantile(depth[~outside], 0.9))

    def fit(self, foreground: Any, background: Any) -> Fitted:
        """Cut and refit the colours in turn, as GrabCut does. The strokes are at full size."""
        settings = self.settings
        shares = resized(foreground, self.shape), resized(background, self.shape)
        foreground, background = shares[0] > shares[1], shares[1] > shares[0]
        if background.all():
            background = shares[1] > shares[1].min()
        if shares[0].any() and not foreground.any():
            foreground = shares[0] == shares[0].max()
        background &= ~foreground
        seeds = foreground if foreground.any() else self._core_of_box(background)
        nearness = self._nearness(seeds, background)
        prior = settings.geodesic_weight * nearness
        inside, outside = seeds | (nearness > 0.3), background | (nearness < -0.3)
        mask = inside
        for number in range(settings.rounds):
            colour = self._colour_lead(inside, outside) if inside.any() and outside.any() else 0.0
            lead = prior + colour * (1 if number else settings.first_colour_weight)
            model = grid_model(constrained(lead, foreground, background), **self._weights)
            previous, mask = mask, connected_to(maximize(model, "grid-cut").labels.astype(bool), foreground)
            if number and (mask != previous).mean() < 1e-3:
                break
            inside, outside = mask | seeds, ~mask & ~seeds
        return Fitted(model, lead, mask, foreground)

    def noise(self, generator: np.random.Generator) -> Any:
        """A change to each pixel's lead. Pixel noise alone averages out over a region and makes the samples
        overconfident, so whole colour clusters and smooth regions get noise too."""
        lead = (
            generator.logistic(size=self.shape)
            + self.settings.colour_noise * generator.normal(size=_COLOUR_CLUSTERS)[self._clusters]
        )
        for cells in (16, 200):
            lead += self.settings.region_noise * resized(
                generator.normal(size=fitted_shape(self.shape, cells)), self.shape
            )
        return lead
