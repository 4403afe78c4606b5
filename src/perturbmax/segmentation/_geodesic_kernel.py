"""Geodesic distance on an 8-connected grid, by raster scans."""

from typing import Any

from perturbmax._core.compiled import kernel, pointer


@kernel
def spread(distance: Any, costs: Any, rounds: int) -> None:
    """`distance` has a margin of inf. `costs[d, r, c]` is the step from (r, c) right, down, down-right or down-left."""
    pitch, size = distance.shape[1], distance.size
    own, steps = pointer(distance), (1, pitch, pitch + 1, pitch - 1)
    for _ in range(rounds):
        for pixel in range(pitch + 1, size - pitch - 1):
            for direction in range(4):
                other = pixel - steps[direction]
                own[pixel] = min(own[pixel], own[other] + pointer(costs)[direction * size + other])
        for pixel in range(size - pitch - 2, pitch, -1):
            for direction in range(4):
                own[pixel] = min(own[pixel], own[pixel + steps[direction]] + pointer(costs)[direction * size + pixel])
