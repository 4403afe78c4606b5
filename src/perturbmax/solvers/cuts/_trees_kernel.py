"""The Boykov-Kolmogorov cut, on any layout of arcs.

Every node starts as a root, of the source's tree if its excess is positive and of the sink's otherwise, so
the search only has to start where the two meet. It ends with the nodes of label 1 in the source's tree.

A layout is a named tuple with the five methods declared below. `outwards` is 1 for flow that leaves a node
by an arc, and 0 for flow that enters by it. A tree's side is the direction in which it grows.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from perturbmax._core.compiled import Pointer, dispatched, inline, phase, pointer
from perturbmax.solvers.cuts._trees import (
    ACTIVE_HEAD,
    ACTIVE_TAIL,
    CLOCK,
    FREE,
    ORPHAN,
    ORPHAN_HEAD,
    ORPHAN_TAIL,
    ROOT,
    SOURCE,
    Trees,
)

Layout: TypeAlias = Any
_UNROOTED = 2**30
# The work of one call, in arcs looked at, and what the other steps count as.
_BUDGET = 4_000_000
_PUSH_WORK = 10
_ADOPTION_WORK = 40


@dispatched
def arcs_of(layout: Layout, node: int) -> Any:
    """The range of the node's arcs. No room of an arc is read before this is called for one of its ends."""


@dispatched
def far_end(layout: Layout, node: int, arc: int) -> Any:
    """The node that the arc leads to."""


@dispatched
def reverse(layout: Layout, arc: int) -> Any:
    """The far end's arc back."""


@dispatched
def room(layout: Layout, node: int, arc: int, outwards: int) -> Any:
    """The flow that the arc can still take."""


@dispatched
def push(layout: Layout, node: int, arc: int, outwards: int, amount: float) -> Any:
    """Returns whether the arc is now full. It is then set exactly full, so rounding leaves no sliver."""


class Forest(NamedTuple):
    """`Trees` as pointers, with their layout."""

    layout: Layout
    excess: Pointer
    side: Pointer
    parent: Pointer
    is_active: Pointer
    checked_at: Pointer
    depth: Pointer
    active: Pointer
    orphans: Pointer
    cursors: Pointer
    ring_mask: int


@inline
def forest_of(layout: Layout, trees: Trees) -> Forest:
    return Forest(
        layout,
        pointer(trees.excess),
        pointer(trees.side),
        pointer(trees.parent),
        pointer(trees.is_active),
        pointer(trees.checked_at),
        pointer(trees.depth),
        pointer(trees.active),
        pointer(trees.orphans),
        pointer(trees.cursors),
        len(trees.active) - 1,
    )


@inline
def activate(forest: Forest, node: int) -> None:
    if not forest.is_active[node]:
        forest.is_active[node] = 1
        forest.active[forest.cursors[ACTIVE_TAIL] & forest.ring_mask] = node
        forest.cursors[ACTIVE_TAIL] += 1


@inline
def _make_orphan(forest: Forest, node: int) -> None:
    forest.parent[node] = ORPHAN
    forest.orphans[forest.cursors[ORPHAN_TAIL] & forest.ring_mask] = node
    forest.cursors[ORPHAN_TAIL] += 1


@inline
def _grow(forest: Forest, node: int, side: int) -> int:
    """Take in the free neighbours. Returns an open arc to the other tree, or -1."""
    for arc in arcs_of(forest.layout, node):
        other = far_end(forest.layout, node, arc)
        if forest.side[other] != side and room(forest.layout, node, arc, side) > 0:
            if forest.side[other] != FREE:
                return arc
            forest.side[other] = side
            forest.parent[other] = reverse(forest.layout, arc)
            activate(forest, other)
    return -1


@inline
def _bottleneck(forest: Forest, node: int, side: int, amount: float) -> float:
    while forest.parent[node] != ROOT:
        arc = np.int64(forest.parent[node])
        amount = min(amount, room(forest.layout, node, arc, 1 - side))
        node = far_end(forest.layout, node, arc)
    return min(amount, abs(forest.excess[node]))


@inline
def _drain(forest: Forest, node: int, side: int, amount: float) -> int:
    """Returns the length of the way to the root."""
    length = 0
    while forest.parent[node] != ROOT:
        arc = np.int64(forest.parent[node])
        if push(forest.layout, node, arc, 1 - side, amount):
            _make_orphan(forest, node)
        node = far_end(forest.layout, node, arc)
        length += 1
    forest.excess[node] -= amount if side == SOURCE else -amount
    if forest.excess[node] == 0:
        _make_orphan(forest, node)
    return length


@inline
def _augment(forest: Forest, node: int, side: int, arc: int) -> int:
    """Returns the length of the path."""
    other = far_end(forest.layout, node, arc)
    amount = _bottleneck(forest, node, side, room(forest.layout, node, arc, side))
    amount = _bottleneck(forest, other, 1 - side, amount)
    push(forest.layout, node, arc, side, amount)
    return 1 + _drain(forest, node, side, amount) + _drain(forest, other, 1 - side, amount)


@inline
def _distance_to_root(forest: Forest, start: int, clock: int) -> int:
    """_UNROOTED if the way up ends at an orphan. A way that is found is remembered until the next push."""
    end, distance = start, 0
    while forest.checked_at[end] != clock and forest.parent[end] != ROOT:
        if forest.parent[end] == ORPHAN:
            return _UNROOTED
        end = far_end(forest.layout, end, np.int64(forest.parent[end]))
        distance += 1
    if forest.checked_at[end] == clock:
        distance += forest.depth[end]
    node, depth = start, distance
    while node != end:
        forest.checked_at[node] = clock
        forest.depth[node] = depth
        node = far_end(forest.layout, node, np.int64(forest.parent[node]))
        depth -= 1
    return distance


@inline
def _adopt(forest: Forest, orphan: int, clock: int) -> None:
    """Give the orphan the parent nearest a root, or free it and orphan its children."""
    side = np.int64(forest.side[orphan])
    best_arc, best = -1, _UNROOTED
    for arc in arcs_of(forest.layout, orphan):
        other = far_end(forest.layout, orphan, arc)
        if forest.side[other] == side and room(forest.layout, orphan, arc, 1 - side) > 0:
            distance = _distance_to_root(forest, other, clock)
            if distance < best:
                best_arc, best = arc, distance
                if distance == 0:
                    break
    if best_arc >= 0:
        forest.parent[orphan] = best_arc
        forest.checked_at[orphan] = clock
        forest.depth[orphan] = best + 1
        return
    forest.side[orphan] = FREE
    for arc in arcs_of(forest.layout, orphan):
        other = far_end(forest.layout, orphan, arc)
        if forest.side[other] == side:
            if room(forest.layout, orphan, arc, 1 - side) > 0:
                activate(forest, other)
            if forest.parent[other] == reverse(forest.layout, arc):
                _make_orphan(forest, other)


@phase
def search(forest: Forest) -> bool:
    """Augment until no node is active, and return True; or return False after a bounded piece of work."""
    cursors = forest.cursors
    budget = _BUDGET
    while cursors[ACTIVE_HEAD] != cursors[ACTIVE_TAIL]:
        if budget < 0:
            return False
        node = np.int64(forest.active[cursors[ACTIVE_HEAD] & forest.ring_mask])
        side = np.int64(forest.side[node])
        arc = -1 if side == FREE else _grow(forest, node, side)
        budget -= len(arcs_of(forest.layout, node))
        if arc < 0:
            forest.is_active[node] = 0
            cursors[ACTIVE_HEAD] += 1
            continue
        length = _augment(forest, node, side, arc)
        cursors[CLOCK] += 1
        while cursors[ORPHAN_HEAD] != cursors[ORPHAN_TAIL]:
            orphan = np.int64(forest.orphans[cursors[ORPHAN_HEAD] & forest.ring_mask])
            cursors[ORPHAN_HEAD] += 1
            _adopt(forest, orphan, cursors[CLOCK])
        budget -= _PUSH_WORK * length + _ADOPTION_WORK * cursors[ORPHAN_TAIL]
        cursors[ORPHAN_HEAD] = cursors[ORPHAN_TAIL] = 0
    return True
