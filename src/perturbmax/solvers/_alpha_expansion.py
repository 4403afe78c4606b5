"""Alpha-expansion (Boykov, Veksler and Zabih 2001) for pairwise models with metric edges."""

import numpy as np

from perturbmax._core import Floats, Integers, Limits, UnsupportedModelError, checkpoint
from perturbmax.model._model import Model
from perturbmax.model._pairwise import as_pairwise
from perturbmax.model._reduction import ReducedModel
from perturbmax.solvers._graph_cut import best_labels, cut_graph, flow_network, repels
from perturbmax.solvers._one_at_a_time import Found, OneAtATime

_BYTES_PER_EDGE = 400


class AlphaExpansionSolver(OneAtATime):
    """Each move lets any variables switch to one label, and is a graph cut. It ends at a local optimum."""

    name = "alpha-expansion"

    def __init__(self, model: Model, limits: Limits) -> None:
        limits.check_memory(2 * model.num_variables * (_BYTES_PER_EDGE + 40 * model.max_cardinality**2), self.name)
        self._unary, self._edges, self._tables = as_pairwise(model, self.name)
        _check_metric(self._edges, self._tables)
        super().__init__(model, limits)
        self.seconds_per_solve = model.max_cardinality * (1e-3 + 2e-6 * len(self._edges))

    def search(self, model: ReducedModel) -> Found:
        with np.errstate(invalid="ignore"):  # forbidden labels give NaN, and stay forbidden
            offsets = np.nan_to_num(model.by_label(model.unary - self._model.unary))
        unary = self._unary + offsets
        labels, states = unary.argmax(axis=1), unary.shape[1]
        score, label, unchanged = self._score(unary, labels), 0, 0
        while unchanged < states and self._limits.seconds_left:
            checkpoint()
            moved = self._expand(unary, labels, label)
            if (moved_score := self._score(unary, moved)) > score:
                labels, score, unchanged = moved, moved_score, 0
            label, unchanged = (label + 1) % states, unchanged + 1
        return Found((model.labels == labels[:, None]).argmax(axis=1))

    def _score(self, unary: Floats, labels: Integers) -> float:
        pairs = self._tables[np.arange(len(self._edges)), *labels[self._edges].T]
        return float(unary[np.arange(len(unary)), labels].sum() + pairs.sum())

    def _expand(self, unary: Floats, labels: Integers, label: int) -> Integers:
        choices = np.stack([labels, np.full_like(labels, label)], axis=1)
        first, second = choices[self._edges[:, 0], :, None], choices[self._edges[:, 1], None, :]
        tables = self._tables[np.arange(len(self._edges))[:, None, None], first, second]
        cut = cut_graph(np.diff(np.take_along_axis(unary, choices, axis=1))[:, 0], self._edges, tables)
        return np.where(best_labels(flow_network(cut), cut.lead), label, labels)


def _check_metric(edges: Integers, tables: Floats) -> None:
    """Every move's table must be submodular: the triangle inequality, read for scores."""
    suspects = np.flatnonzero((tables != np.roll(tables, 1, axis=0)).any(axis=(1, 2)) | (np.arange(len(tables)) == 0))
    distinct = tables[suspects]
    unusable = ~np.isfinite(distinct).all(axis=(1, 2))
    for label in range(tables.shape[1]):
        own = [label]
        corners = np.broadcast_arrays(distinct, distinct[:, :, own], distinct[:, own, :], distinct[:, own][:, :, own])
        unusable |= repels(np.stack(corners, axis=-1).reshape(*distinct.shape, 2, 2)).any(axis=(1, 2))
    for edge in suspects[unusable][:1]:
        raise UnsupportedModelError(
            f"alpha-expansion needs finite, metric edges, but edge {tuple(edges[edge].tolist())} is not one"
        )
