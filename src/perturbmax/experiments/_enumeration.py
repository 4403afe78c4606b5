"""Small graphs, and the listing of all their labellings, for checks against brute force."""

import itertools
from collections.abc import Sequence

import numpy as np

from perturbmax._core import Integers


def all_labellings(cardinalities: Sequence[int]) -> Integers:
    """Shape (labellings, n), with the last variable changing fastest."""
    return np.indices(cardinalities).reshape(len(cardinalities), -1).T


def complete_graph(count: int) -> Integers:
    """Every pair of so many variables, shape (m, 2)."""
    return np.array(list(itertools.combinations(range(count), 2)))
