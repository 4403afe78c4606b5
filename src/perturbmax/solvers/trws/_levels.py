"""The grid as the kernels take it, and its coarser copies. Pixels are numbered row by row.

Each pixel has a slot for each direction, which holds the edge that starts there. A slot with no edge has the weight 0.
Arrays of slots begin with a margin of such slots, so that no loop tests for a border.
"""

import math
from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, Limits, Singles, aligned_zeros
from perturbmax.model import Lattice, Offset, edge_ends, flat_step
from perturbmax.solvers.trws._tables import WIDTH, Scaling, favours_agreement, has_cliff, padded, scaled_weights

_LEAST_SIDE = 8  # a level whose longest side is shorter has no coarser one
_WORK = "preparing the grid for messages"
_PREPARING_BYTES_PER_PIXEL = 64
_SPARE_ROWS = 3  # of `Work.scratch`, each between vectors of margin


class Level(NamedTuple):
    """What all samples and threads share."""

    weights: Floats  # (margin + pixels, directions)
    shares: Floats  # of a pixel's belief that each of its chains takes
    parents: Integers  # each pixel's block on the next level; empty on the last
    steps: Integers | tuple[int, ...]  # for each direction; as a tuple, kernels are compiled for their number
    margin: int  # in pixels


class Work(NamedTuple):
    """One thread's arrays. The scores are scaled, in single precision, and padded to whole vectors."""

    messages: Singles  # one for each slot: the last one that crossed the edge, either way. All levels use it in turn.
    scratch: Singles
    exact_scratch: Floats
    pending: Floats  # a ring of the exact messages to pixels that the bound has yet to reach
    terms: Floats  # of a bound, one for each pixel
    line: Singles  # the best scores along a line
    best: Integers  # labels
    proposed: Integers
    region: Integers


class Sizes(NamedTuple):
    """Of a grid and its coarser copies."""

    shapes: list[tuple[int, ...]]
    offsets: list[Offset]  # shortest step first
    width: int
    smooths: bool  # only then do blocks and patches of one label make sense

    @classmethod
    def of(cls, lattice: Lattice) -> "Sizes":
        shapes, smooths = [lattice.shape], favours_agreement(lattice)
        has_levels = smooths and not has_cliff(lattice)
        while has_levels and max(shapes[-1]) >= _LEAST_SIDE:
            shapes.append(tuple((side + 1) // 2 for side in shapes[-1]))
        offsets = sorted(lattice.directions(), key=lambda offset: flat_step(lattice.shape, offset))
        offsets = offsets or [(0,) * (len(lattice.shape) - 1) + (1,)]  # with no edge, a direction of empty slots
        return cls(shapes, offsets, padded(lattice.unary.shape[-1]), smooths)

    @property
    def pixels(self) -> list[int]:
        return [math.prod(shape) for shape in self.shapes]

    @property
    def margin(self) -> int:
        return flat_step(self.shapes[0], self.offsets[-1])

    @property
    def line_directions(self) -> list[int]:
        """Those that labels are read along: the shortest offsets, one for each axis."""
        by_length = sorted(range(len(self.offsets)), key=lambda direction: sum(map(abs, self.offsets[direction])))
        return by_length[: len(self.shapes[0])]

    @property
    def level_bytes(self) -> int:
        slots = sum(pixels + self.margin for pixels in self.pixels) * len(self.offsets)
        return 8 * slots + 12 * sum(self.pixels)

    @property
    def work_bytes(self) -> int:
        pixels = self.pixels[0]
        vectors = (pixels + self.margin) * len(self.offsets) + sum(self.pixels) + max(self.shapes[0]) + 2 * self.margin
        return max(4 * self.width * vectors + 20 * pixels, _PREPARING_BYTES_PER_PIXEL * pixels)


def new_levels(lattice: Lattice, sizes: Sizes, scaling: Scaling, limits: Limits) -> list[Level]:
    """Finest first. A block has two pixels a side, and edges that give a smooth border the price that it had."""
    levels: list[Level] = []
    directions = lattice.directions()
    for shape in sizes.shapes:
        slots = np.zeros((sizes.margin + math.prod(shape), len(sizes.offsets)))
        by_place = slots[sizes.margin :].reshape(*shape, len(sizes.offsets))
        edges_out, edges_in = np.zeros((2, *shape), np.int32)
        for direction, offset in enumerate(sizes.offsets):
            limits.check_time(_WORK)
            earlier, later = edge_ends(offset)
            if levels:
                weights = _block_weights(levels[-1], direction, shape)[earlier]
            else:
                weights = scaled_weights(lattice, directions.get(offset, np.zeros(())), scaling)
            by_place[..., direction][earlier] = weights
            edges_out[earlier] += weights != 0
            edges_in[later] += weights != 0
        shares = 1.0 / np.maximum(np.maximum(edges_out, edges_in), 1).ravel()
        # An offset that no longer fits has no edges, and any step within the margin will do for it.
        steps = np.array([flat_step(shape, offset) for offset in sizes.offsets], np.int64).clip(1, sizes.margin)
        parents = np.zeros(0, np.int32) if shape == sizes.shapes[-1] else _parents(shape)
        levels.append(Level(slots, shares, parents, steps, sizes.margin))
    return levels


def _parents(shape: tuple[int, ...]) -> Integers:
    halved = [(side + 1) // 2 for side in shape]
    blocks = np.arange(math.prod(halved), dtype=np.int32).reshape(halved)
    return blocks[np.ix_(*(np.arange(side) // 2 for side in shape))].ravel()


def _block_weights(finer: Level, direction: int, shape: tuple[int, ...]) -> Floats:
    sums = np.bincount(finer.parents, finer.weights[finer.margin :, direction], math.prod(shape))
    return sums.reshape(shape) / 2


def new_unaries(sizes: Sizes) -> list[Singles]:
    """One thread's, for each level."""
    return [aligned_zeros(pixels * sizes.width, np.float32) for pixels in sizes.pixels]


def new_work(sizes: Sizes) -> Work:
    pixels, width = sizes.pixels[0], sizes.width
    scratch = aligned_zeros(_SPARE_ROWS * (width + 2 * WIDTH), np.float32)
    exact_scratch = aligned_zeros(len(scratch), np.float64)
    scratch[:] = exact_scratch[:] = -np.inf
    return Work(
        messages=aligned_zeros((sizes.margin + pixels) * len(sizes.offsets) * width, np.float32),
        scratch=scratch,
        exact_scratch=exact_scratch,
        pending=aligned_zeros((sizes.margin + 1) * width, np.float64),
        terms=np.zeros(pixels),
        line=aligned_zeros(max(sizes.shapes[0]) * width, np.float32),
        best=np.zeros(pixels, np.int32),
        proposed=np.zeros(pixels, np.int32),
        region=np.zeros(pixels, np.int32),
    )
