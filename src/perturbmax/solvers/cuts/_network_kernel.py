"""The cut of a graph whose arcs are listed."""

from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers
from perturbmax._core.compiled import Pointer, kernel, pointer
from perturbmax.solvers.cuts._network import Arcs
from perturbmax.solvers.cuts._trees import Trees
from perturbmax.solvers.cuts._trees_kernel import activate, forest_of, search


class ListedArcs(NamedTuple):
    """`Arcs` as pointers, with what is left of each capacity. Its methods are those that `_trees_kernel` declares."""

    first: Pointer
    head: Pointer
    sister: Pointer
    residual: Pointer

    def arcs_of(self, node: int) -> range:
        return range(self.first[node], self.first[node + 1])

    def far_end(self, node: int, arc: int) -> np.int64:
        return np.int64(self.head[arc])

    def reverse(self, arc: int) -> np.int64:
        return np.int64(self.sister[arc])

    def room(self, node: int, arc: int, outwards: int) -> float:
        return self.residual[arc if outwards else self.sister[arc]]

    def push(self, node: int, arc: int, outwards: int, amount: float) -> bool:
        along = arc if outwards else self.sister[arc]
        self.residual[along] -= amount
        self.residual[self.sister[along]] += amount
        return self.residual[along] == 0


@kernel
def list_arcs(edges: Integers, forward: Floats, backward: Floats, next_arc: Integers, arcs: Arcs) -> None:
    """`next_arc` starts as a copy of `arcs.first`."""
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        there, back = next_arc[first], next_arc[second]
        next_arc[first] += 1
        next_arc[second] += 1
        arcs.head[there], arcs.sister[there], arcs.capacity[there] = second, back, forward[edge]
        arcs.head[back], arcs.sister[back], arcs.capacity[back] = first, there, backward[edge]


@kernel
def advance_cut(arcs: Arcs, trees: Trees, is_new: bool) -> bool:
    """Do a bounded piece of the search, spending the capacities. Returns whether the cut is found."""
    layout = ListedArcs(pointer(arcs.first), pointer(arcs.head), pointer(arcs.sister), pointer(arcs.capacity))
    forest = forest_of(layout, trees)
    if is_new:
        for node in range(len(trees.excess)):
            activate(forest, node)
    return search(forest)
