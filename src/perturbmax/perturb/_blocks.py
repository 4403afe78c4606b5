"""Partitions of the variables into blocks, each of which gets one Gumbel draw for every joint state."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from perturbmax._core import InvalidInputError, as_count, as_integers
from perturbmax.model._model import Model


def grid_blocks(shape: tuple[int, int], block: tuple[int, int]) -> list[tuple[int, ...]]:
    """Tiles of a grid that is numbered row by row. Those at the bottom and right edges may be smaller."""
    height, width = (as_count(side, "each side of a block") for side in block)
    numbers = np.arange(shape[0] * shape[1]).reshape(shape)
    corners = ((top, left) for top in range(0, shape[0], height) for left in range(0, shape[1], width))
    return [tuple(numbers[top : top + height, left : left + width].ravel().tolist()) for top, left in corners]


def as_partition(model: Model, blocks: Sequence[Any]) -> list[tuple[int, ...]]:
    """Variables that no block names get a block each."""
    if len(blocks) == 2 and all(np.ndim(side) == 0 for side in blocks):
        if len(model.shape) != 2:
            raise InvalidInputError(
                "a block shape needs a grid model; give lists of variables, such as grid_blocks makes"
            )
        return grid_blocks((model.shape[0], model.shape[1]), (blocks[0], blocks[1]))
    scopes = [tuple(as_integers(block, "each block").ravel().tolist()) for block in blocks]
    unnamed = set(range(model.num_variables))
    for variable in (variable for scope in scopes for variable in scope):
        if variable not in unnamed:
            raise InvalidInputError(f"blocks name variable {variable} twice, or it does not exist")
        unnamed.remove(variable)
    return [*filter(None, scopes), *((variable,) for variable in sorted(unnamed))]
