"""PyMaxflow used at its best: the peer of the benchmarks and of the scaling experiment."""

import maxflow
import numpy as np

from perturbmax._core import Bools, Floats

_RIGHT = np.array([[0, 0, 0], [0, 0, 1], [0, 0, 0]])  # which neighbour an edge leads to
_DOWN = _RIGHT.T


class PyMaxflowBaseline:
    """A binary 4-connected grid whose graph is built once, and copied for each sample.

    Args:
        unary, horizontal, vertical: as for `grid_model`.
    """

    def __init__(self, unary: Floats, horizontal: Floats, vertical: Floats) -> None:
        shape = unary.shape[:2]
        self._graph = maxflow.GraphFloat(unary[..., 0].size, horizontal.size + vertical.size)
        self._nodes = self._graph.add_grid_nodes(shape)
        self._zeros = np.zeros(shape)
        self._graph.add_grid_edges(self._nodes, np.pad(horizontal, ((0, 0), (0, 1))), _RIGHT, symmetric=True)
        self._graph.add_grid_edges(self._nodes, np.pad(vertical, ((0, 1), (0, 0))), _DOWN, symmetric=True)
        self._graph.add_grid_tedges(self._nodes, unary[..., 0], unary[..., 1])

    def solve(self, lead: Floats) -> Bools:
        """The best labels once `lead` is added to each pixel's label 1."""
        graph = self._graph.copy()
        graph.add_grid_tedges(self._nodes, self._zeros, lead)
        graph.maxflow()
        return graph.get_grid_segments(self._nodes)

    def sample(self, size: int, rng: np.random.Generator) -> list[Bools]:
        """Perturb-max samples. The difference of two labels' Gumbel noise is logistic."""
        return [self.solve(rng.logistic(size=self._zeros.shape)) for _ in range(size)]

    def maximize_in_place(self) -> Bools:
        """One MAP with no copy. The baseline is spent afterwards."""
        self._graph.maxflow()
        return self._graph.get_grid_segments(self._nodes)
