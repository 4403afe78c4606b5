"""Masks beside OpenCV's grabCut, and whether the uncertainty knows where they are wrong."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from perturbmax.experiments._photographs import Photograph, load, names_in
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, optional_package, row, setting
from perturbmax.segmentation import Segmentation, segment

_BINS = 10
_THIN_RADIUS = 6
_NEAR_BOUNDARY = 8
_THUMBNAIL = (200, 200)
AMPLIFIES_ROUNDING = True


@dataclass
class Config:
    photos: str = setting()
    count: int = setting(least=0)
    samples: int = setting(least=2)
    grabcut_rounds: int = setting(least=1)
    pictures: int = setting(least=0)


def tasks(config: Config) -> Iterator[Task]:
    return grid(quality, photograph=names_in(config.photos, config.count))


def grabcut(photograph: Photograph, rounds: int) -> Any:
    """Started from each pixel's nearest stroke."""
    cv2, strokes = optional_package("cv2", "opencv-python-headless"), photograph.strokes
    nearer = ndimage.distance_transform_edt(~strokes.foreground) < ndimage.distance_transform_edt(~strokes.background)
    labels = np.where(nearer, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[strokes.foreground], labels[strokes.background] = cv2.GC_FGD, cv2.GC_BGD
    cv2.setRNGSeed(0)
    cv2.grabCut(
        photograph.image.copy(), labels, None, np.zeros((1, 65)), np.zeros((1, 65)), rounds, cv2.GC_INIT_WITH_MASK
    )
    return np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))


def quality(config: Config, seeds: Seeds, photograph: str) -> Iterator[Row]:
    from sklearn.metrics import roc_auc_score

    own = load(config.photos, photograph)
    result = segment(own.image, own.strokes, samples=config.samples, rng=seeds.rng)
    masks = {
        "MAP": result.mask,
        "average of samples": result.probability > 0.5,
        "grabCut": grabcut(own, config.grabcut_rounds),
    }
    for method, mask in masks.items():
        yield row("iou", "exact", own.overlap(mask), method=method)
    wrong = own.errors(result.mask)
    if wrong.any():
        yield row("auroc", "estimate", roc_auc_score(wrong[own.scored], result.uncertainty[own.scored]), np.nan)
    bins = np.minimum(result.probability * _BINS, _BINS - 1).astype(int)
    for number in range(_BINS):
        chosen = (bins == number) & own.scored
        totals = {"pixels": chosen, "predicted_object": result.probability, "true_object": own.truth}
        yield from (row(name, "exact", values[chosen].sum(dtype=float), bin=number) for name, values in totals.items())
    for region, chosen in _regions(own).items():
        if chosen.any():
            yield row("error_rate", "exact", wrong[chosen].mean(), region=region)
            yield row(
                "mean_uncertainty", "estimate", result.uncertainty[chosen].mean(dtype=float), np.nan, region=region
            )
    if names_in(config.photos, config.count).index(photograph) < config.pictures:
        yield from _pictures(result)


def _regions(own: Photograph) -> dict[str, Any]:
    """All lie near the true boundary, so that distance from it does not explain their differences."""
    depth = ndimage.distance_transform_edt(own.truth)
    thick = ndimage.distance_transform_edt(depth <= _THIN_RADIUS) <= _THIN_RADIUS + 1
    near = (depth + ndimage.distance_transform_edt(~own.truth) <= _NEAR_BOUNDARY) & own.scored
    edges = ndimage.gaussian_gradient_magnitude(own.image.mean(axis=2), 1.0)
    behind = ndimage.distance_transform_edt(~own.truth) > 3
    clutter = ndimage.gaussian_filter(edges * behind, 8.0) / np.maximum(
        ndimage.gaussian_filter(behind / 1.0, 8.0), 1e-9
    )
    busy = clutter > np.median(clutter[near])
    inside = near & own.truth
    return {"thin parts": inside & ~thick, "thick parts": inside & thick, "clutter": near & busy, "calm": near & ~busy}


def _pictures(result: Segmentation) -> Iterator[Row]:
    """Thumbnails as base64 JPEG, so that the figure still comes from the table alone."""
    layers = {"MAP mask": result.overlay, "a sample": result.samples[0], "another sample": result.samples[1]}
    for name, pixels in (layers | {"probability": result.probability, "uncertainty": result.uncertainty}).items():
        image, buffer = Image.fromarray(pixels if pixels.ndim == 3 else np.uint8(255.0 * pixels)), io.BytesIO()
        image.thumbnail(_THUMBNAIL)
        image.save(buffer, "JPEG", quality=80)
        yield row(
            "picture",
            "approximation",
            np.nan,
            np.nan,
            region=name,
            picture=base64.b64encode(buffer.getvalue()).decode(),
        )
