"""Label columns as numbered states, and the graph among them."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import rel_entr
from sklearn.utils.multiclass import check_classification_targets

from perturbmax._core import Floats, Integers, InvalidInputError, check_choice
from perturbmax.model._model import Model, as_pairs, pairwise_model

GRAPHS = ("complete", "chain", "chow-liu", "empty")


def encode_labels(columns: Any, names: Any = None) -> tuple[list[Any], Integers]:
    """Each column's sorted classes, and the labels as positions in them."""
    classes, codes = [], []
    for number, column in enumerate(columns.T):
        place = f"label column {number if names is None else repr(names[number])}"
        if column.dtype.kind not in "biuUS":
            if any(value is None or value != value or value in (np.inf, -np.inf) for value in set(column.tolist())):
                raise InvalidInputError(f"{place} contains NaN or infinity")
            column = np.array(column.tolist()) if column.dtype == object and names is not None else column
            try:
                check_classification_targets(column)
            except ValueError as error:
                raise InvalidInputError(f"{place}: {error}") from None
        values, positions = np.unique(column, return_inverse=True)
        classes.append(values)
        codes.append(positions)
    return classes, np.stack(codes, axis=1)


def choose_edges(graph: Any, labels: Integers) -> Integers:
    """Shape (m, 2), each pair once and in ascending order."""
    count = labels.shape[1]
    if not isinstance(graph, str):
        return np.unique(np.sort(as_pairs(Model(np.ones(count), []), graph), axis=1), axis=0)
    check_choice(graph, GRAPHS, "graph")
    edges = np.transpose(np.triu_indices(count, 1))
    if graph == "chow-liu":
        return _chow_liu(labels, edges)
    return edges[(graph == "complete") | ((graph == "chain") & (edges[:, 1] - edges[:, 0] == 1))]


def _chow_liu(labels: Integers, edges: Integers) -> Integers:
    """The spanning tree with the most mutual information."""
    count = labels.shape[1]
    _, joint = moments(labels, edges, int(labels.max()) + 1)
    information = rel_entr(joint, joint.sum(axis=2, keepdims=True) * joint.sum(axis=1, keepdims=True)).sum(axis=(1, 2))
    costs = sparse.csr_matrix((1 + information.max(initial=0) - information, edges.T), (count, count))
    return np.unique(
        np.sort(np.transpose(sparse.csgraph.minimum_spanning_tree(costs).nonzero()), axis=1), axis=0
    ).astype(np.int64)


def moments(labels: Integers, edges: Integers, states: int) -> tuple[Floats, Floats]:
    """The frequencies of each variable's labels and of each edge's pairs."""
    from perturbmax._kernels.statistics import count_labels, count_pairs

    unary, pairs = np.zeros((labels.shape[1], states)), np.zeros((len(edges), states, states))
    count_labels(np.ascontiguousarray(labels), unary)
    count_pairs(np.ascontiguousarray(labels), np.ascontiguousarray(edges), pairs)
    return unary / len(labels), pairs / len(labels)


def padded_model(cardinalities: Any, unary: Floats, edges: Integers, tables: Floats) -> Model:
    """A pairwise model from arrays that are padded to the largest cardinality."""
    if min(cardinalities) == unary.shape[1]:
        return pairwise_model(unary, edges, tables)
    factors: list[Any] = [((variable,), unary[variable, :states]) for variable, states in enumerate(cardinalities)]
    factors += [
        (edge, table[: cardinalities[edge[0]], : cardinalities[edge[1]]])
        for edge, table in zip(edges, tables, strict=True)
    ]
    return Model(cardinalities, factors)
