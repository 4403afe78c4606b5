"""Tallies of labels. The labels must be valid: compiled code indexes with them."""

import numpy as np

from perturbmax._core._arrays import Floats, Integers
from perturbmax._core._lazy import LazyModule

_kernel = LazyModule(".compiled._counts", __package__)


def count_labels(labels: Integers, counts: Floats | Integers) -> None:
    """Add labellings of shape (size, n) to `counts`, of shape (n, k)."""
    _kernel.count_labels(np.ascontiguousarray(labels), counts)


def count_pairs(labels: Integers, pairs: Integers, counts: Floats) -> None:
    """Add the labels of `pairs` of variables, shape (m, 2), to `counts`, of shape (m, k, k)."""
    _kernel.count_pairs(np.ascontiguousarray(labels), np.ascontiguousarray(pairs), counts)
