"""Exact MAP of binary submodular models on any graph, by PyMaxflow's Boykov-Kolmogorov cut."""

from typing import NamedTuple

import numpy as np

from perturbmax.model._checks import Floats, Integers
from perturbmax.model._errors import NotSubmodularError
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
    edges, tables = _merged_pairs(model)
    neither, second, first, both = tables.reshape(-1, 4).T
    sizes = np.where(tables > -np.inf, np.abs(tables), 0.0).sum(axis=(1, 2))
    repels = (neither == -np.inf) | (both == -np.inf) | (neither + both < first + second - _ROUNDING * sizes)
    for edge in np.flatnonzero(repels)[:1]:
        raise repulsive_edge_error(*edges[edge].tolist())
    # Split what the pair gains together between its two ends, as evenly as non-negative capacities allow.
    first_share = np.clip((both - neither) / 2, first - neither, both - second)
    second_share = both - neither - first_share
    lead = np.zeros(len(model.cardinalities))
    free = model.cardinalities == 2
    lead[free] = np.diff(model.unary[free, :2]).ravel()
    np.add.at(lead, edges[:, 0], first_share)
    np.add.at(lead, edges[:, 1], second_share)
    forward, backward = neither + first_share - first, neither + second_share - second
    return CutGraph(lead, edges, np.maximum(forward, 0.0), np.maximum(backward, 0.0))


def repulsive_edge_error(first: object, second: object) -> NotSubmodularError:
    return NotSubmodularError(
        f"a graph cut needs a submodular model, but edge ({first}, {second}) favours disagreement; "
        'use the solver "auto"'
    )


def _merged_pairs(model: ReducedModel) -> tuple[Integers, Floats]:
    """One table for each pair of variables, since only the sum of its factors need be submodular."""
    scopes = np.concatenate([np.zeros((0, 2), np.int64), *(group.scopes for group in model.groups)])
    tables = np.concatenate([np.zeros((0, 2, 2)), *(group.tables for group in model.groups)])
    flipped = scopes[:, 0] > scopes[:, 1]
    tables[flipped] = tables[flipped].transpose(0, 2, 1)
    count = len(model.cardinalities)
    codes, edge_of = np.unique(scopes.min(axis=1) * count + scopes.max(axis=1), return_inverse=True)
    merged = np.zeros((len(codes), 2, 2))
    np.add.at(merged, edge_of, tables)
    return np.stack(np.divmod(codes, count), axis=1), merged


class GraphCutSolver:
    name = "graph-cut"

    def __init__(self, model: Model) -> None:
        self._model = reduce_model(model)
        cut = as_cut_graph(self._model)
        import maxflow

        self._lead = cut.lead
        self._nodes = np.arange(len(cut.lead))
        self._free = self._model.cardinalities == 2
        # PyMaxflow 1.3.2 crashes on the copy of a graph where a node has no edge, so tie those to a spare node.
        spare = len(cut.lead)
        lonely = np.union1d(np.setdiff1d(self._nodes, cut.edges), [0])
        self._graph = maxflow.GraphFloat(spare + 1, len(cut.edges) + len(lonely))
        self._graph.add_nodes(spare + 1)
        self._graph.add_edges(lonely, np.full_like(lonely, spare), np.zeros(len(lonely)), np.zeros(len(lonely)))
        if len(cut.edges):
            # PyMaxflow labels the sink's side 1 and charges arcs that leave the source's side.
            self._graph.add_edges(cut.edges[:, 0], cut.edges[:, 1], cut.backward, cut.forward)
        self.seconds_per_solve = _SECONDS_PER_SOLVE + (len(cut.lead) + len(cut.edges)) * _SECONDS_PER_EDGE

    def solve(self, offsets: Floats) -> Solutions:
        states = np.zeros(offsets.shape[:2], np.int8)
        if self._free.any():
            by_state = self._model.by_state(offsets)
            leads = np.where(self._free, self._lead + (by_state[..., 1] - by_state[..., 0]), 0.0)
            zeros = np.zeros(len(self._nodes))
            for row, lead in zip(states, leads, strict=True):
                graph = self._graph.copy()
                graph.add_grid_tedges(self._nodes, zeros, lead)
                graph.maxflow()
                row[:] = graph.get_grid_segments(self._nodes) & self._free
        return Solutions(self._model.to_labels(states), optimal=True)
