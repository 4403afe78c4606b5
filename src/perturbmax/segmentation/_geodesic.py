"""Distance along the cheapest path, where a step costs more as it crosses a change of colour."""

import numpy as np

from perturbmax._core import LazyModule, Singles
from perturbmax.model import EDGE_ENDS
from perturbmax.segmentation._cuts import DIAGONAL, STRAIGHT, squared_steps
from perturbmax.segmentation._images import Reals

_kernel = LazyModule("._geodesic_kernel", __package__)

_ROUNDS = 3  # one scan down and one up cannot follow a winding path


class Geodesic:
    """The step costs of one image.

    Args:
        features: shape (H, W, channels).
        step: the cost of moving one pixel where the features do not change.
    """

    def __init__(self, features: Reals, step: float) -> None:
        rows, columns = features.shape[:2]
        directions = STRAIGHT + DIAGONAL  # in the kernel's order
        changes = squared_steps(features, directions)
        self._costs = np.full((len(directions), rows + 2, columns + 2), np.inf, np.float32)
        for plane, direction in zip(self._costs[:, 1:-1, 1:-1], directions, strict=True):
            squared_length = 2 * step**2 if direction in DIAGONAL else step**2
            first_ends, _ = EDGE_ENDS[direction]
            plane[first_ends] = np.sqrt(changes[direction] + squared_length)

    def distances(self, start: Reals) -> Singles:
        """To each pixel. A path may begin anywhere, at the cost `start` has there, which is inf for most pixels."""
        distances = np.pad(start.astype(np.float32), 1, constant_values=np.inf)
        _kernel.spread(distances, self._costs, _ROUNDS)
        return distances[1:-1, 1:-1]
