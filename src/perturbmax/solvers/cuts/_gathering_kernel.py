"""Gathering the excess of many nodes at one root, before the search.

In a wide region that is near a tie, the sweeps leave a little excess on every node, and the search would carry each
crumb across the region by a path of its own. Gathered, most crumbs cancel and the rest travel together. The ways that
they took become the search's first trees.

Between the two, the clock must move on: here `checked_at` marks the nodes that have been gathered.
"""

import numpy as np

from perturbmax._core.compiled import inline, phase
from perturbmax.solvers.cuts._trees import CLOCK, ROOT
from perturbmax.solvers.cuts._trees_kernel import Forest, activate, arcs_of, far_end, push, reverse, room

# As shares of a typical capacity:
_LEAST_ROOM = 0.04  # that an edge must have both ways
_MOST_EXCESS = 0.05  # of a node that joins; so a cluster covers a region near a tie, and stops at its shore

_MOST_NODES = 2**20


@inline
def is_gathered(forest: Forest, node: int) -> bool:
    return forest.checked_at[node] == forest.cursors[CLOCK]


@inline
def _grow_cluster(forest: Forest, seed: int, capacity: float) -> int:
    """List a breadth-first tree in `orphans`, which is idle until the search. Returns its size."""
    layout, members, clock = forest.layout, forest.orphans, forest.cursors[CLOCK]
    members[0] = seed
    forest.checked_at[seed] = clock
    scanned, size = 0, 1
    while scanned < size < _MOST_NODES:
        node = np.int64(members[scanned])
        scanned += 1
        for arc in arcs_of(layout, node):
            other = far_end(layout, node, arc)
            is_wide = min(room(layout, node, arc, 0), room(layout, node, arc, 1)) > _LEAST_ROOM * capacity
            is_small = abs(forest.excess[other]) < _MOST_EXCESS * capacity
            if is_wide & is_small & (forest.checked_at[other] != clock):
                forest.checked_at[other] = clock
                forest.parent[other] = reverse(layout, arc)
                members[size] = other
                size += 1
    return size


@inline
def _pass_upwards(forest: Forest, node: int) -> None:
    """A node whose excess would fill the edge to its parent keeps it, and stays a root."""
    arc, excess = np.int64(forest.parent[node]), forest.excess[node]
    outwards = np.int64(excess > 0)
    if abs(excess) < room(forest.layout, node, arc, outwards):
        push(forest.layout, node, arc, outwards, abs(excess))
        forest.excess[far_end(forest.layout, node, arc)] += excess
        forest.excess[node] = 0.0
    else:
        forest.parent[node] = ROOT


@inline
def _take_side(forest: Forest, node: int) -> None:
    """That of its root. `depth` notes a change, which may put any of its edges in conflict."""
    arc = np.int64(forest.parent[node])
    side = np.uint8(forest.excess[node] > 0) if arc == ROOT else forest.side[far_end(forest.layout, node, arc)]
    forest.depth[node] = side != forest.side[node]
    forest.side[node] = side


@inline
def _activate_conflicts(forest: Forest, node: int) -> None:
    side = np.int64(forest.side[node])
    for arc in arcs_of(forest.layout, node):
        other = far_end(forest.layout, node, arc)
        if forest.side[other] != side and room(forest.layout, node, arc, side) > 0:
            activate(forest, node)
            activate(forest, other)


@phase
def gather(forest: Forest, seed: int, capacity: float) -> int:
    """Gather a cluster around `seed`, in a graph whose edges typically have this capacity. Returns its size.

    No edge becomes full, and none ceases to be.
    """
    size, members = _grow_cluster(forest, seed, capacity), forest.orphans
    for member in range(size - 1, 0, -1):
        _pass_upwards(forest, np.int64(members[member]))
    for member in range(size):
        _take_side(forest, np.int64(members[member]))
    for member in range(size):
        if forest.depth[members[member]]:
            _activate_conflicts(forest, np.int64(members[member]))
    return size
