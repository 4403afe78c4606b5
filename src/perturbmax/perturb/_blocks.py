"""Partitions of the variables into blocks, each of which gets one Gumbel draw for every joint state."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from perturbmax._core import InvalidInputError, as_count, as_integers
from perturbmax.model import Model

Blocks: TypeAlias = tuple[int, int] | Sequence[Sequence[int]]  # a tile's shape, or lists of variables


def grid_blocks(shape: tuple[int, int], block: tuple[int, int]) -> list[tuple[int, ...]]:
    """Tiles of a grid that is numbered row by row. Those at the bottom and right edges may be smaller.

    Args:
        shape: the grid's (rows, columns).
        block: a tile's.

    >>> grid_blocks((2, 3), (2, 2))
    [(0, 1, 3, 4), (2, 5)]
    """
    height, width = (as_count(side, "each side of a block") for side in block)
    numbers = np.arange(shape[0] * shape[1]).reshape(shape)
    corners = ((top, left) for top in range(0, shape[0], height) for left in range(0, shape[1], width))
    return [tuple(numbers[top : top + height, left : left + width].ravel().tolist()) for top, left in corners]


def as_partition(model: Model, blocks: Blocks) -> list[tuple[int, ...]]:
    """Variables that no block names get a block each."""
    if len(blocks) == 2 and all(np.ndim(side) == 0 for side in blocks):
        if len(model.shape) != 2:
            raise InvalidInputError(
                "a block shape needs a grid model; give lists of variables, such as grid_blocks makes"
            )
        height, width = (as_count(side, "each side of a block") for side in blocks)
        return grid_blocks((model.shape[0], model.shape[1]), (height, width))
    scopes = [tuple(as_integers(block, "each block").ravel().tolist()) for block in blocks]
    unnamed = set(range(model.num_variables))
    for scope in scopes:
        for variable in scope:
            if variable not in unnamed:
                raise InvalidInputError(f"blocks name variable {variable} twice, or it does not exist")
            unnamed.remove(variable)
    return [scope for scope in scopes if scope] + [(variable,) for variable in sorted(unnamed)]
