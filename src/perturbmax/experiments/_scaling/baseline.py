"""PyMaxflow used at its best: the peer of the benchmarks and of the scaling experiment."""

import maxflow
import numpy as np

from perturbmax._core import Bools, Floats


class PyMaxflowBaseline:
    """A binary grid whose graph is built once, and copied for each sample.

    Args:
        unary: as for `grid_model`.
        weights: of the edges along each axis, last axis first: in an image, horizontal and then vertical.
    """

    def __init__(self, unary: Floats, *weights: Floats) -> None:
        shape = unary.shape[:-1]
        self._graph = maxflow.GraphFloat(unary[..., 0].size, sum(own.size for own in weights))
        self._nodes = self._graph.add_grid_nodes(shape)
        self._zeros = np.zeros(shape)
        for step, own in zip(np.eye(len(shape), dtype=int)[::-1], weights, strict=True):
            neighbour = np.zeros((3,) * len(shape))
            neighbour[tuple(1 + step)] = 1
            self._graph.add_grid_edges(self._nodes, np.pad(own, [(0, end) for end in step]), neighbour, symmetric=True)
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
