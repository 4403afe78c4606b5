"""Where to annotate next. Each rule returns the (row, column) at the centre of a square window."""

from typing import Any

import numpy as np
from scipy import ndimage

from perturbmax.segmentation._images import resized
from perturbmax.segmentation._segment import Segmentation

_CANDIDATES = 8
_TRACED_SAMPLES = 4
_VERTICES_TO_LOOK = 8  # the fixed cost of turning to a window


def window(centre: tuple[int, int], size: int) -> tuple[slice, slice]:
    rows, columns = (slice(max(0, at - size // 2), at + size // 2 + 1) for at in centre)
    return rows, columns


def _peaks(values: Any, size: int, count: int) -> list[tuple[int, int]]:
    sums, peaks = ndimage.uniform_filter(values, size, mode="constant"), []
    for _ in range(count):
        row, column = np.unravel_index(sums.argmax(), sums.shape)
        peaks.append((int(row), int(column)))
        sums[window(peaks[-1], size)] = -1
    return peaks


def most_uncertain(result: Segmentation, size: int) -> tuple[int, int]:
    return _peaks(result.uncertainty, size, 1)[0]


def polygon_vertices(mask: Any, tolerance: float = 1.0) -> int:
    from skimage import measure

    contours = measure.find_contours(mask, 0.5) if min(mask.shape) > 1 else []
    return sum(len(measure.approximate_polygon(contour, tolerance)) for contour in contours)


def expected_gain(result: Segmentation, size: int) -> tuple[int, int]:
    """The largest expected fall in uncertainty for each polygon vertex (Maji et al. 2014), both over the samples.

    A window settles its own pixels. Elsewhere it removes the share of each pixel's variance that the
    window's own area explains across the samples, less the share that chance would.
    """
    samples = result.samples
    scale, count = samples.shape[1] / result.mask.shape[0], len(samples)
    centred = (samples - samples.mean(axis=0, dtype=np.float32)).reshape(count, -1)
    variances = np.square(centred).sum(axis=0)
    entropies = resized(result.uncertainty, samples.shape[1:]) * (variances > 0).reshape(samples.shape[1:])

    def worth(centre: tuple[int, int]) -> float:
        own = window((int(centre[0] * scale), int(centre[1] * scale)), max(1, round(size * scale)))
        area = samples[:, *own].sum(axis=(1, 2)).astype(np.float32)
        area -= area.mean()
        explained = np.square(area @ centred) / np.maximum(variances * (area @ area), 1e-9)
        shares = ((explained * (count - 1) - 1) / max(count - 2, 1)).reshape(entropies.shape)
        shares[own] = 0
        gain = result.uncertainty[window(centre, size)].sum() * scale**2 + max(0.0, float((shares * entropies).sum()))
        cost = np.mean([polygon_vertices(sample[own], scale) for sample in samples[:_TRACED_SAMPLES]])
        return float(gain / (_VERTICES_TO_LOOK + cost))

    return max(_peaks(result.uncertainty, size, _CANDIDATES), key=worth)
