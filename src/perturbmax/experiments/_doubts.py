"""Maps of where a segmentation may be wrong, at full size, to set beside its own uncertainty.

Each takes the segmentation, how many samples it may draw, and a generator for them.
"""

import numpy as np
from scipy import special

from perturbmax._core import Bools, Floats, Singles
from perturbmax.perturb import perturbed_marginals, uncertainty
from perturbmax.segmentation import Segmentation, resized, sampler_for, signed_distance

_HALVING_DISTANCE = 2.5  # in pixels


def unmarked(result: Segmentation) -> Bools:
    """The pixels under no stroke. Only a stroke makes one certain."""
    return result.uncertainty > 0


def expected_noise(result: Segmentation, samples: int, rng: np.random.Generator) -> Singles:
    """The talk's measure: the expected Gumbel noise on each pixel's label."""
    return resized(uncertainty(sampler_for(result.model), samples=samples, rng=rng).value, result.mask.shape)


def marginal_entropy(result: Segmentation, samples: int, rng: np.random.Generator) -> Singles:
    """Of each pixel's label, under the talk's noise on pixels alone."""
    chances = perturbed_marginals(sampler_for(result.model), samples=samples, rng=rng).value[..., 1]
    return resized(_entropy(chances), result.mask.shape)


def samples_alone(result: Segmentation, samples: int, rng: np.random.Generator) -> Singles:
    """The same for the segmentation's own samples, which have noise on regions too."""
    return resized(_entropy(result.samples.mean(axis=0)), result.mask.shape)


def distance_alone(result: Segmentation, samples: int, rng: np.random.Generator) -> Singles:
    """Nearness to the mask's boundary: the baseline that needs no samples."""
    nearness = 1 / (1 + (signed_distance(result.mask) / _HALVING_DISTANCE) ** 2)
    return np.where(unmarked(result), nearness, 0).astype(np.float32)


def _entropy(chances: Floats) -> Floats:
    return special.entr(chances) + special.entr(1 - chances)
