"""The test of whether expansion moves can be cut."""

import numpy as np

from perturbmax._core import Limits, UnsupportedModelError, first_true
from perturbmax.model import FactorGroup
from perturbmax.solvers.cuts._network import repels

_WORK = "alpha-expansion"
_CHECKING_COPIES = 8


def check_metric(group: FactorGroup, states: int, limits: Limits) -> None:
    """Every move's table must be submodular: the triangle inequality, read for scores."""
    if group.shape != (states, states):
        raise _not_metric(group, 0)
    if group.weights is not None:  # only the signs of the weights matter
        group = group.take(np.unique([group.weights.argmin(), group.weights.argmax()]))
    bytes_each = _CHECKING_COPIES * 8 * group.entries
    limits.check_memory(bytes_each, _WORK)
    for rows in limits.pieces(group.size, bytes_each, _WORK):
        tables = group.take(rows).expanded()
        is_new = np.append(True, (tables[1:] != tables[:-1]).any(axis=(1, 2)))
        tables = tables[is_new]
        is_unusable = ~np.isfinite(tables).all(axis=(1, 2))
        for label in range(states):
            if is_unusable.any():
                break
            limits.check_time(_WORK)
            own = slice(label, label + 1)
            is_unusable |= repels(tables, tables[:, :, own], tables[:, own, :], tables[:, own, own]).any(axis=(1, 2))
        if is_unusable.any():
            raise _not_metric(group, rows.start + int(np.flatnonzero(is_new)[first_true(is_unusable)]))


def _not_metric(group: FactorGroup, row: int) -> UnsupportedModelError:
    edge = tuple(group.scopes[row].tolist())
    return UnsupportedModelError(f"alpha-expansion needs finite, metric edges, but edge {edge} is not one")
