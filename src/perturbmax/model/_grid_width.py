"""A quick proof that a grid is wide, which spares the solvers for narrow models from studying it."""

import itertools

import numpy as np

from perturbmax._core import Bools, Floats
from perturbmax.model._grid import lattice_of
from perturbmax.model._lattice import Lattice, axis_offsets
from perturbmax.model._model import Model, derived

_MOST_PLANES = 16  # of a volume, for each pair of axes


def has_coupled_square(model: Model, side: int) -> bool:
    """Whether a grid is seen to hold a square of coupled variables, none of which has lost a label.

    Its treewidth is then at least `side`, whatever the order. False proves nothing.
    """
    lattice = lattice_of(model)
    return lattice is not None and derived(model, (has_coupled_square, side), lambda: _search(lattice, side))


def _search(lattice: Lattice, side: int) -> bool:
    if not _keeps_every_label(lattice):
        return False
    directions, steps = lattice.directions(), axis_offsets(len(lattice.shape))
    long_axes = [axis for axis, step in enumerate(steps) if step in directions and lattice.shape[axis] >= side]
    for axes in itertools.combinations(long_axes, 2):
        arrays = (lattice.unary, *(directions[steps[axis]] for axis in axes))
        unary, vertical, horizontal = (np.moveaxis(array, axes, (0, 1)) for array in arrays)
        for plane in itertools.islice(np.ndindex(vertical.shape[2:]), _MOST_PLANES):
            if _plane_has_square(unary[:, :, *plane], vertical[:, :, *plane], horizontal[:, :, *plane], side):
                return True
    return False


def _keeps_every_label(lattice: Lattice) -> bool:
    """Whether the table couples its two ends, and lets a region of free variables take any one label."""
    table = lattice.table
    if table is None:
        return lattice.unary.shape[-1] > 1
    return bool(table.diagonal().min() > -np.inf and (table != table[0, 0]).any())


def _plane_has_square(unary: Floats, vertical: Floats, horizontal: Floats, side: int) -> bool:
    for top in range(0, len(unary) - side + 1, side):
        usable: Bools = unary[top : top + side].min(axis=(0, 2)) > -np.inf
        for weights in (horizontal[top : top + side], vertical[top : top + side - 1]):
            usable[: weights.shape[1]] &= ((weights != 0) & (weights > -np.inf)).all(axis=0)
        if np.lib.stride_tricks.sliding_window_view(usable, side).all(axis=1).any():
            return True
    return False
