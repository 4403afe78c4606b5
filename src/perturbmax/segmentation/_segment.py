"""Segmentation with uncertainty, in one call or stroke by stroke."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage, special

from perturbmax._core import Progress, RandomSource, as_count, as_generator, check_shape
from perturbmax.io import PathLike, atomic_writer
from perturbmax.model import Estimate, GridModel, InvalidInputError
from perturbmax.perturb import PerturbMax, entropy_bound
from perturbmax.segmentation._images import png_bytes, read_image, resized
from perturbmax.segmentation._refinement import Refiner, signed_distance
from perturbmax.segmentation._scene import Fitted, Scene, Settings, connected_to
from perturbmax.segmentation._strokes import Strokes, read_strokes, strokes_of_box
from perturbmax.solvers import prepare_solver

OUTPUTS = ("mask", "probability", "uncertainty", "overlay")
_PRIOR_SHARE = 0.3  # of the probability, from the distance to the boundary; it ranks the pixels that no sample flipped
_PRIOR_DISTANCE = 6.0
_OUTLINE = (255, 235, 0)


@dataclass(frozen=True)
class Segmentation:
    """Arrays of the image's full size, unless they say otherwise.

    Attributes:
        mask: the MAP labels.
        probability: of the object: an approximation, mostly the samples' average.
        uncertainty: that probability's entropy, in bits.
        samples: shape (samples, h, w), at the working size.
        model: at the working size.
        entropy_bound: on the entropy of `model`'s perturb-max distribution.
        reading: how the strokes were read.
    """

    image: Any
    mask: Any
    probability: Any
    uncertainty: Any
    samples: Any
    model: GridModel
    entropy_bound: Estimate | None
    reading: str

    @property
    def overlay(self) -> Any:
        """The photograph with the background dimmed and the object outlined."""
        overlay = np.where(self.mask[..., None], self.image, self.image // 3)
        width = 1 + 2 * max(1, round(math.sqrt(self.mask.size) / 600))
        overlay[ndimage.maximum_filter(self.mask, width) & ~self.mask] = _OUTLINE
        return overlay

    def save(self, folder: PathLike) -> None:
        """Write the four PNG files. None replaces an older one until all are complete."""
        with ExitStack() as stack:
            for name in OUTPUTS:
                file = stack.enter_context(atomic_writer(Path(folder, f"{name}.png")))
                file.write(png_bytes(getattr(self, name)))
                file.flush()


class Segmenter:
    """Prepared once for a photograph."""

    def __init__(self, image: Any, settings: Settings | None = None) -> None:
        self.image, self.scene = image, Scene(image, settings or Settings())
        self._refiner = Refiner(image, self.scene)

    def run(
        self, strokes: Strokes, samples: int, generator: np.random.Generator, *, quick: bool = False
    ) -> Segmentation:
        """`quick` leaves the samples at the working size, and leaves out the entropy bound."""
        foreground, background = strokes.foreground, strokes.background
        fitted = self.scene.fit(foreground, background)
        colour = self._refiner.colour_lead(fitted.mask)
        mask = self._refiner.refine(fitted.mask, colour, foreground, background)
        sampler = PerturbMax(fitted.model, prepare_solver(fitted.model, "grid-cut"))
        drawn, total = np.zeros((samples, *self.scene.shape), bool), np.zeros(mask.shape, np.float32)
        with Progress(samples, "sampling masks") as progress:
            for sample in drawn:
                noise = np.zeros((1, *sample.shape, 2))
                noise[0, ..., 1] = self.scene.noise(generator)
                sample[:] = connected_to(sampler.solve(noise)[0].astype(bool), fitted.seeds)
                if not quick:
                    total += self._refiner.refine(sample, colour, foreground, background)
                progress.advance()
        average = resized(drawn.mean(axis=0), mask.shape) if quick or not samples else total / samples
        probability = (1 - _PRIOR_SHARE) * average + _PRIOR_SHARE * resized(_by_distance(fitted), mask.shape)
        probability = np.clip(probability, 0, 1)
        probability[foreground], probability[background] = 1, 0
        uncertainty = (special.entr(probability) + special.entr(1 - probability)) / np.float32(math.log(2))
        bound = None if quick else entropy_bound(sampler, samples=max(samples, 2), rng=generator)
        return Segmentation(
            self.image, mask, probability, uncertainty.clip(0, 1), drawn, fitted.model, bound, strokes.reading
        )

    def mask(self, strokes: Strokes) -> Any:
        coarse = self.scene.fit(strokes.foreground, strokes.background).mask
        return self._refiner.refine(coarse, self._refiner.colour_lead(coarse), strokes.foreground, strokes.background)


def _by_distance(fitted: Fitted) -> Any:
    """Falls slowly, as a power of the distance from the boundary, so that even 8 bits keep the ranking."""
    distance = signed_distance(fitted.mask)
    doubt = 0.5 / (1 + np.abs(distance) / _PRIOR_DISTANCE) ** 2
    return np.where(distance > 0, 1 - doubt, doubt)


def segment(
    image: PathLike | Any,
    scribbles: PathLike | Strokes | Any = None,
    *,
    box: tuple[int, int, int, int] | None = None,
    foreground: Any = None,
    background: Any = None,
    samples: int = 20,
    rng: RandomSource = 0,
) -> Segmentation:
    """Cut an object out of a photograph. Strokes are hard constraints.

    Args:
        image: a file, a Pillow image or an array.
        scribbles: the same, read by `read_strokes` with `foreground` and `background`; or `Strokes`.
        box: (left, top, right, bottom) in pixels, around the object; instead of strokes, or with them.
    """
    samples, generator, pixels = as_count(samples, "samples"), as_generator(rng), read_image(image)
    if scribbles is None and box is None:
        raise InvalidInputError("give scribbles or a box")
    if scribbles is None:
        scribbles = Strokes(nothing := np.zeros(pixels.shape[:2], bool), nothing, "no strokes")
    elif not isinstance(scribbles, Strokes):
        scribbles = read_strokes(scribbles, pixels, foreground=foreground, background=background)
    inside, outside = np.asarray(scribbles.foreground, bool), np.asarray(scribbles.background, bool)
    for name, marked in (("foreground", inside), ("background", outside)):
        check_shape(marked, pixels.shape[:2], f"the {name} strokes")
        if box is None and not marked.any():
            raise InvalidInputError(f"no {name} strokes found ({scribbles.reading})")
    if (inside & outside).any():
        raise InvalidInputError("some pixels are marked as both foreground and background")
    if box is not None:
        outside = (outside | strokes_of_box(box, pixels.shape)) & ~inside
    reading = scribbles.reading + "; all outside the box is background" * (box is not None)
    return Segmenter(pixels).run(Strokes(inside, outside, reading), samples, generator)
