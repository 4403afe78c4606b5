"""A pairwise model as three dense arrays, for methods that compare labels across variables."""

from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, InfeasibleError, Integers, UnsupportedModelError
from perturbmax.model._factors import merge_parallel
from perturbmax.model._model import Model


class Pairwise(NamedTuple):
    """The model's score, less a constant. Labels that a variable lacks are -inf in `unary` and in `tables`."""

    unary: Floats  # (n, k)
    edges: Integers  # (m, 2), each pair once
    tables: Floats  # (m, k, k)


def as_pairwise(model: Model, method: str) -> Pairwise:
    states, groups = model.max_cardinality, model._groups()
    unary = np.where(np.arange(states) < model.cardinalities[:, None], 0.0, -np.inf)
    for group in groups:
        if group.arity > 2:
            scope = tuple(group.scopes[0].tolist())
            raise UnsupportedModelError(f"{method} needs pairwise factors, but one has the scope {scope}")
        if group.arity == 1:
            np.add.at(unary[:, : group.tables.shape[1]], group.scopes[:, 0], group.tables)
        if group.arity == 0 and group.tables.min() == -np.inf:
            raise InfeasibleError
    if unary.max(axis=1).min() == -np.inf:
        raise InfeasibleError
    edges, tables = [np.zeros((0, 2), np.int64)], [np.zeros((0, states, states))]
    for group in merge_parallel(group for group in groups if group.arity == 2):
        edges.append(group.scopes)
        padding = [(0, 0), *((0, states - size) for size in group.tables.shape[1:])]
        tables.append(np.pad(group.tables, padding, constant_values=-np.inf))
    return Pairwise(unary, np.concatenate(edges), np.concatenate(tables))
