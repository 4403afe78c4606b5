"""Exact MAP of binary submodular models on any graph, by PyMaxflow's Boykov-Kolmogorov cut."""

from typing import Any, NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, NotSubmodularError
from perturbmax.model._model import Model
from perturbmax.model._reduction import ReducedModel, reduce_model
from perturbmax.solvers._protocol import Solutions

_SECONDS_PER_SOLVE = 8e-6
_SECONDS_PER_EDGE = 0.15e-6
# A table that is a sum of unary terms may miss submodularity by the rounding of its entries.
_ROUNDING = 4 * np.finfo(float).eps


class CutGraph(NamedTuple):
    """The score, up to a constant, as sum_i lead_i y_i less the capacity of each arc from a 1 to a 0."""

    lead: Floats  # (n,)
    edges: Integers  # (m, 2)
    forward: Floats  # (m,): paid when the first end is 1 and the second is 0
    backward: Floats


def as_cut_graph(model: ReducedModel) -> CutGraph:
    """Raises NotSubmodularError, naming the variable, factor or edge that a cut cannot represent."""
    for variable in np.flatnonzero(model.cardinalities > 2)[:1]:
        raise NotSubmodularError(
            f"a graph cut needs binary variables, but variable {variable} has {model.cardinalities[variable]} states"
        )
    for group in model.groups:
        if group.arity > 2:
            scope = tuple(group.scopes[0].tolist())
            raise NotSubmodularError(f"a graph cut needs pairwise factors, but one has the scope {scope}")
    edges = np.concatenate([np.zeros((0, 2), np.int64), *(group.scopes for group in model.groups)])
    tables = np.concatenate([np.zeros((0, 2, 2)), *(group.tables for group in model.groups)])
    for edge in np.flatnonzero(repels(tables))[:1]:
        raise repulsive_edge_error(*edges[edge].tolist())
    lead = np.zeros(len(model.cardinalities))
    free = model.cardinalities == 2
    lead[free] = np.diff(model.unary[free, :2]).ravel()
    return cut_graph(lead, edges, tables)


def repels(tables: Floats) -> Any:
    """Which of some 2x2 tables are not submodular."""
    neither, second, first, both = np.moveaxis(tables.reshape(*tables.shape[:-2], 4), -1, 0)
    sizes = np.where(tables > -np.inf, np.abs(tables), 0.0).sum(axis=(-1, -2))
    return (neither == -np.inf) | (both == -np.inf) | (neither + both < first + second - _ROUNDING * sizes)


def cut_graph(lead: Floats, edges: Integers, tables: Floats) -> CutGraph:
    neither, second, first, both = tables.reshape(-1, 4).T
    # Split what the pair gains together between its two ends, as evenly as non-negative capacities allow.
    first_share = np.clip((both - neither) / 2, first - neither, both - second)
    second_share = both - neither - first_share
    lead = lead + np.bincount(edges.T.ravel(), np.concatenate([first_share, second_share]), len(lead))
    forward, backward = neither + first_share - first, neither + second_share - second
    return CutGraph(lead, edges, np.maximum(forward, 0.0), np.maximum(backward, 0.0))


def flow_network(cut: CutGraph) -> Any:
    """PyMaxflow's graph of the edges, ready for `best_labels`."""
    import maxflow

    # PyMaxflow 1.3.2 crashes on the copy of a graph where a node has no edge, so tie those to a spare node.
    spare = len(cut.lead)
    lonely = np.union1d(np.flatnonzero(np.bincount(cut.edges.ravel(), minlength=spare) == 0), [0])
    graph = maxflow.GraphFloat(spare + 1, len(cut.edges) + len(lonely))
    graph.add_nodes(spare + 1)
    graph.add_edges(lonely, np.full_like(lonely, spare), np.zeros(len(lonely)), np.zeros(len(lonely)))
    if len(cut.edges):
        # PyMaxflow labels the sink's side 1 and charges arcs that leave the source's side.
        graph.add_edges(cut.edges[:, 0], cut.edges[:, 1], cut.backward, cut.forward)
    return graph


def best_labels(network: Any, lead: Floats) -> Any:
    """Spends the network."""
    nodes = np.arange(len(lead))
    network.add_grid_tedges(nodes, np.maximum(-lead, 0.0), np.maximum(lead, 0.0))
    network.maxflow()
    return network.get_grid_segments(nodes)


def repulsive_edge_error(first: object, second: object) -> NotSubmodularError:
    return NotSubmodularError(
        f"a graph cut needs a submodular model, but edge ({first}, {second}) favours disagreement; "
        'use the solver "auto"'
    )


class GraphCutSolver:
    name = "graph-cut"

    def __init__(self, model: Model) -> None:
        self._model = reduce_model(model)
        cut = as_cut_graph(self._model)
        self._lead, self._network = cut.lead, flow_network(cut)
        self._free = self._model.cardinalities == 2
        self.seconds_per_solve = _SECONDS_PER_SOLVE + (len(cut.lead) + len(cut.edges)) * _SECONDS_PER_EDGE

    def solve(self, offsets: Floats) -> Solutions:
        states = np.zeros(offsets.shape[:2], np.int8)
        if self._free.any():
            by_state = self._model.by_state(offsets)
            leads = np.where(self._free, self._lead + (by_state[..., 1] - by_state[..., 0]), 0.0)
            for row, lead in zip(states, leads, strict=True):
                row[:] = best_labels(self._network.copy(), lead) & self._free
        return Solutions(self._model.to_labels(states), optimal=True)
