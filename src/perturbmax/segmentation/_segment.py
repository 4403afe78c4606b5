"""Segmentation with uncertainty, in one call or stroke by stroke."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage, special

from perturbmax._core import (
    Bools,
    Bytes,
    Estimate,
    InvalidInputError,
    Progress,
    RandomSource,
    Singles,
    as_count,
    as_generator,
    check_shape,
)
from perturbmax.io import PathLike, write_together
from perturbmax.model import GridModel
from perturbmax.perturb import PerturbMax, entropy_bound
from perturbmax.segmentation._cuts import sampler_for
from perturbmax.segmentation._images import ImageSource, Reals, png_bytes, read_image, resized
from perturbmax.segmentation._masks import connected_to, signed_distance
from perturbmax.segmentation._refinement import Refiner
from perturbmax.segmentation._scene import Scene, Settings
from perturbmax.segmentation._strokes import Box, Colour, Strokes, outside_of_box, read_strokes

_OUTPUTS = ("mask", "probability", "uncertainty", "overlay")
_PRIOR_SHARE = 0.3  # of the probability, from the distance to the boundary; it ranks the pixels that no sample flipped
_PRIOR_DISTANCE = 6.0
_OUTLINE_COLOUR = (255, 235, 0)
_SIDE_FOR_A_PIXEL_OF_OUTLINE = 600


@dataclass(frozen=True)
class Segmentation:
    """Arrays of the image's full size, unless they say otherwise.

    Attributes:
        image: the photograph, as `read_image` gives it.
        mask: the MAP labels.
        probability: of the object: an approximation, mostly the samples' average.
        uncertainty: that probability's entropy, in bits.
        samples: shape (samples, h, w), at the working size.
        model: at the working size.
        entropy_bound: on the entropy of `model`'s perturb-max distribution.
        reading: how the strokes were read.
    """

    image: Bytes
    mask: Bools
    probability: Singles
    uncertainty: Singles
    samples: Bools
    model: GridModel
    entropy_bound: Estimate | None
    reading: str

    @property
    def overlay(self) -> Bytes:
        """The photograph with the background dimmed and the object outlined."""
        overlay = np.where(self.mask[..., None], self.image, self.image // 3)
        thickness = max(1, round(math.sqrt(self.mask.size) / _SIDE_FOR_A_PIXEL_OF_OUTLINE))
        grown = ndimage.maximum_filter(self.mask, 1 + 2 * thickness)
        overlay[grown & ~self.mask] = _OUTLINE_COLOUR
        return overlay

    def save(self, folder: PathLike) -> None:
        """Write mask.png, probability.png, uncertainty.png and overlay.png.

        Args:
            folder: made if it is missing. No older file in it is replaced until all four are complete.
        """
        write_together({path: png_bytes(getattr(self, path.stem)) for path in output_paths(folder)})


def output_paths(folder: PathLike) -> list[Path]:
    """The files that `Segmentation.save` writes."""
    return [Path(folder, f"{name}.png") for name in _OUTPUTS]


def segment(
    image: ImageSource,
    scribbles: ImageSource | Strokes | None = None,
    *,
    box: Box | None = None,
    foreground: Colour | None = None,
    background: Colour | None = None,
    samples: int = 20,
    rng: RandomSource = 0,
) -> Segmentation:
    """Cut an object out of a photograph. Strokes are hard constraints.

    Args:
        image: a file, a Pillow image or an array.
        scribbles: the same, to be read by `read_strokes`; or `Strokes`.
        box: (left, top, right, bottom) in pixels, around the object; instead of strokes, or with them.
        foreground, background: the strokes' colours, as for `read_strokes`.
        samples: how many masks to draw, for the probability and the uncertainty.
        rng: a seed or a generator, for those.
    """
    samples = as_count(samples, "samples")
    generator = as_generator(rng)
    pixels = read_image(image)
    if isinstance(scribbles, Strokes):
        strokes = scribbles
    elif scribbles is not None:
        strokes = read_strokes(scribbles, pixels, foreground=foreground, background=background)
    elif box is not None:
        nothing = np.zeros(pixels.shape[:2], bool)
        strokes = Strokes(nothing, nothing, "no strokes")
    else:
        raise InvalidInputError("give scribbles or a box")
    strokes = _checked(strokes, pixels.shape[:2], may_be_empty=box is not None)
    if box is not None:
        strokes = _with_box(strokes, box)
    return Segmenter(pixels).run(strokes, samples, generator)


def _checked(strokes: Strokes, shape: tuple[int, ...], *, may_be_empty: bool) -> Strokes:
    foreground = np.asarray(strokes.foreground, bool)
    background = np.asarray(strokes.background, bool)
    for name, marked in (("foreground", foreground), ("background", background)):
        check_shape(marked, shape, f"the {name} strokes")
        if not may_be_empty and not marked.any():
            raise InvalidInputError(f"no {name} strokes found ({strokes.reading})")
    if (foreground & background).any():
        raise InvalidInputError("some pixels are marked as both foreground and background")
    return Strokes(foreground, background, strokes.reading)


def _with_box(strokes: Strokes, box: Box) -> Strokes:
    """An object stroke outside the box still counts."""
    outside = outside_of_box(box, strokes.foreground.shape)
    background = (strokes.background | outside) & ~strokes.foreground
    return Strokes(strokes.foreground, background, f"{strokes.reading}; all outside the box is background")


class Segmenter:
    """Prepared once for a photograph, as `read_image` gives it. Its methods trust their strokes."""

    def __init__(self, image: Bytes, settings: Settings | None = None) -> None:
        self.image = image
        self._scene = Scene(image, settings or Settings())
        self._refiner = Refiner(image, self._scene.image)

    def mask(self, strokes: Strokes) -> Bools:
        """The mask that `run` would give, without its samples."""
        coarse = self._scene.fit(strokes).mask
        return self._refiner.refine(coarse, self._refiner.colour_lead(coarse), strokes)

    def run(
        self, strokes: Strokes, samples: int, generator: np.random.Generator, *, quick: bool = False
    ) -> Segmentation:
        """`quick` averages the samples at the working size, and leaves out the entropy bound."""
        fitted = self._scene.fit(strokes)
        colour_lead = self._refiner.colour_lead(fitted.mask)
        mask = self._refiner.refine(fitted.mask, colour_lead, strokes)

        sampler = sampler_for(fitted.model)
        drawn = np.zeros((samples, *self._scene.shape), bool)
        refined_total = np.zeros(mask.shape, np.float32)
        with Progress(samples, "sampling masks") as progress:
            for number in range(samples):
                drawn[number] = connected_to(self._perturbed_mask(sampler, generator), fitted.foreground)
                if not quick:
                    refined_total += self._refiner.refine(drawn[number], colour_lead, strokes)
                progress.advance()
        if quick:
            average = resized(drawn.mean(axis=0), mask.shape)
            bound = None
        else:
            average = refined_total / np.float32(samples)
            bound = entropy_bound(sampler, samples=max(samples, 2), rng=generator)

        probability = _probability(average, fitted.mask, strokes)
        return Segmentation(
            image=self.image,
            mask=mask,
            probability=probability,
            uncertainty=_entropy_in_bits(probability),
            samples=drawn,
            model=fitted.model,
            entropy_bound=bound,
            reading=strokes.reading,
        )

    def _perturbed_mask(self, sampler: PerturbMax, generator: np.random.Generator) -> Bools:
        noise = np.zeros((1, *self._scene.shape, 2))
        noise[0, ..., 1] = self._scene.noise(generator)
        return sampler.solve(noise)[0].astype(bool)


def _probability(average: Singles, coarse: Bools, strokes: Strokes) -> Singles:
    prior = resized(_prior(coarse), average.shape)
    probability = np.clip((1 - _PRIOR_SHARE) * average + _PRIOR_SHARE * prior, 0, 1)
    probability[strokes.foreground] = 1
    probability[strokes.background] = 0
    return probability


def _prior(coarse: Bools) -> Reals:
    """Doubt falls slowly, as a power of the distance from the boundary, so that even 8 bits keep the ranking."""
    distance = signed_distance(coarse)
    doubt = 0.5 / (1 + np.abs(distance) / _PRIOR_DISTANCE) ** 2
    return np.where(distance > 0, 1 - doubt, doubt)


def _entropy_in_bits(probability: Singles) -> Singles:
    nats = special.entr(probability) + special.entr(1 - probability)
    return np.clip(nats / np.float32(math.log(2)), 0, 1)
