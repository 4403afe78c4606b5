"""The graph among the label columns, and statistics and models on it."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import rel_entr

from perturbmax._core import Floats, Integers, check_choice, count_labels, count_pairs
from perturbmax.model import Model, as_pairs, pairwise_model

GRAPHS = ("complete", "chain", "chow-liu", "empty")
Graph: TypeAlias = str | ArrayLike  # one of those names, or edges of shape (m, 2)


def choose_edges(graph: Graph, labels: Integers, shares: Floats | None = None) -> Integers:
    """Among the columns of `labels`, whose rows may have `shares`. Shape (m, 2): each pair once, in ascending order."""
    count = labels.shape[1]
    if not isinstance(graph, str):
        no_factors = Model(np.ones(count), [])
        return _ascending(as_pairs(no_factors, graph))
    check_choice(graph, GRAPHS, "graph")
    all_pairs = np.transpose(np.triu_indices(count, 1))
    if graph == "chow-liu":
        return _chow_liu(labels, shares, all_pairs)
    if graph == "chain":
        return all_pairs[all_pairs[:, 1] == all_pairs[:, 0] + 1]
    if graph == "empty":
        return np.zeros((0, 2), np.int64)
    return np.ascontiguousarray(all_pairs)


def _ascending(edges: Integers) -> Integers:
    return np.unique(np.sort(edges, axis=1), axis=0)


def _chow_liu(labels: Integers, shares: Floats | None, all_pairs: Integers) -> Integers:
    """The spanning tree with the most mutual information."""
    count = labels.shape[1]
    states = int(labels.max()) + 1
    joint = np.zeros((len(all_pairs), states**2))
    for counts, (first, second) in zip(joint, all_pairs, strict=True):
        counts[:] = np.bincount(labels[:, first] * states + labels[:, second], shares, states**2)
    joint = joint.reshape(-1, states, states) / len(labels)
    if_independent = joint.sum(axis=2, keepdims=True) * joint.sum(axis=1, keepdims=True)
    information = rel_entr(joint, if_independent).sum(axis=(1, 2))
    costs = 1 + information.max(initial=0) - information  # positive, since SciPy takes a zero for no edge
    tree = sparse.csgraph.minimum_spanning_tree(sparse.csr_matrix((costs, all_pairs.T), (count, count)))
    return _ascending(np.transpose(tree.nonzero()).astype(np.int64))


def moments(labels: Integers, edges: Integers, states: int) -> tuple[Floats, Floats]:
    """The frequencies of each variable's labels, shape (n, k), and of each edge's pairs, shape (m, k, k)."""
    singles = np.zeros((labels.shape[1], states))
    count_labels(labels, singles)
    pairs = np.zeros((len(edges), states, states))
    count_pairs(labels, edges, pairs)
    return singles / len(labels), pairs / len(labels)


def padded_model(cardinalities: Integers, unary: Floats, edges: Integers, tables: Floats) -> Model:
    """A pairwise model from arrays that are padded to the largest cardinality."""
    if cardinalities.min() == unary.shape[1]:
        return pairwise_model(unary, edges, tables)
    factors: list[tuple[ArrayLike, Floats]] = []
    for variable, states in enumerate(cardinalities):
        factors.append(((variable,), unary[variable, :states]))
    for edge, table in zip(edges, tables, strict=True):
        rows, columns = cardinalities[edge]
        factors.append((edge, table[:rows, :columns]))
    return Model(cardinalities, factors)
