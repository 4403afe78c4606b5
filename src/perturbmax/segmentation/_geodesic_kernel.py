"""Geodesic distance on an 8-connected grid, by raster scans."""

from perturbmax._core import Singles
from perturbmax._core.compiled import kernel, pointer


@kernel
def spread(distances: Singles, step_costs: Singles, rounds: int) -> None:
    """Lower each distance to a neighbour's plus the step between them, scanning down and then up in each round.

    Args:
        distances: with a margin of inf, one pixel wide, so that no step needs a test for the border.
        step_costs: `[d, r, c]` is the step from (r, c) right, down, down-right or down-left; with the same margin.
    """
    pitch = distances.shape[1]
    size = distances.size
    distance = pointer(distances)
    cost = pointer(step_costs)
    offsets = (1, pitch, pitch + 1, pitch - 1)
    first = pitch + 1
    last = size - pitch - 2
    for _ in range(rounds):
        for pixel in range(first, last + 1):
            for direction in range(4):
                earlier = pixel - offsets[direction]
                distance[pixel] = min(distance[pixel], distance[earlier] + cost[direction * size + earlier])
        for pixel in range(last, first - 1, -1):
            for direction in range(4):
                later = pixel + offsets[direction]
                distance[pixel] = min(distance[pixel], distance[later] + cost[direction * size + pixel])
