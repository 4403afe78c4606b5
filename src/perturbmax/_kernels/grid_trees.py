"""The Boykov-Kolmogorov cut on a grid with implicit neighbours.

A pixel's excess is its lead for label 1 less the flow that has left it. Every pixel starts as a root, of
the source's tree if its excess is positive and of the sink's otherwise, so the search only has to start
at the few conflicts that the sweeps have left.

Arc `a` of pixel p leads to p + steps[a]. Arcs 2d and 2d + 1 run along and against direction d, and the
edge of arc `a` is at p + slots[a]. An edge's flow is the one that the sweeps left, cut to its true
capacity, until the search pushes on it: the swept flow then becomes NaN, and `pushed` holds the new one.
"""

from typing import NamedTuple

import numpy as np

from perturbmax._core.compiled import Pointer, inline, phase
from perturbmax._kernels.grid_sweeps import split

SINK, SOURCE, FREE = 0, 1, 2  # values of `side`
ROOT, ORPHAN = 8, 9  # values of `parent`, beside the arcs
ACTIVE_HEAD, ACTIVE_TAIL, ORPHAN_HEAD, ORPHAN_TAIL, CLOCK = range(5)  # the entries of `cursors`
_UNROOTED = 2**30


class Forest(NamedTuple):
    excess: Pointer
    swept: Pointer
    pushed: Pointer
    capacities: Pointer
    steps: Pointer
    slots: Pointer
    side: Pointer
    parent: Pointer
    is_active: Pointer
    checked_at: Pointer  # the clock when `depth` was last known to be right
    depth: Pointer
    active: Pointer  # two ring buffers
    orphans: Pointer
    cursors: Pointer
    ring_mask: int
    odd_edges: int  # see `split`
    arcs: int


@inline
def activate(forest: Forest, pixel: int) -> None:
    if not forest.is_active[pixel]:
        forest.is_active[pixel] = 1
        forest.active[forest.cursors[ACTIVE_TAIL] & forest.ring_mask] = pixel
        forest.cursors[ACTIVE_TAIL] += 1


@inline
def _make_orphan(forest: Forest, pixel: int) -> None:
    forest.parent[pixel] = ORPHAN
    forest.orphans[forest.cursors[ORPHAN_TAIL] & forest.ring_mask] = pixel
    forest.cursors[ORPHAN_TAIL] += 1


@inline
def _sign(arc: int, outwards: int) -> float:
    """+1 if flow that leaves (or, with `outwards` 0, enters) a pixel by this arc runs along the edge."""
    return np.float64(2 * ((arc & 1) ^ outwards) - 1)


@inline
def _flow(forest: Forest, edge: int) -> float:
    swept, capacity = np.float64(forest.swept[split(edge, forest.odd_edges)]), forest.capacities[edge]
    return forest.pushed[edge] if np.isnan(swept) else max(-capacity, min(capacity, swept))


@inline
def _room(forest: Forest, pixel: int, arc: int, outwards: int) -> float:
    edge = pixel + forest.slots[arc]
    return forest.capacities[edge] - _sign(arc, outwards) * _flow(forest, edge)


@inline
def _push(forest: Forest, pixel: int, arc: int, outwards: int, amount: float) -> bool:
    """Returns whether the arc is now full. It is then set exactly full, so rounding leaves no sliver."""
    edge, sign = pixel + forest.slots[arc], _sign(arc, outwards)
    capacity, flow = forest.capacities[edge], sign * _flow(forest, edge)
    full = amount >= capacity - flow or flow + amount >= capacity
    forest.pushed[edge] = sign * (capacity if full else flow + amount)
    forest.swept[split(edge, forest.odd_edges)] = np.nan
    return full


@inline
def _grow(forest: Forest, pixel: int, side: int) -> int:
    """Take in the free neighbours. Returns an open arc to the other tree, or -1."""
    for arc in range(forest.arcs):
        other = pixel + forest.steps[arc]
        if forest.side[other] != side and _room(forest, pixel, arc, side) > 0:
            if forest.side[other] != FREE:
                return arc
            forest.side[other], forest.parent[other] = side, arc ^ 1
            activate(forest, other)
    return -1


@inline
def _bottleneck(forest: Forest, pixel: int, side: int, amount: float) -> float:
    while forest.parent[pixel] != ROOT:
        arc = forest.parent[pixel]
        amount = min(amount, _room(forest, pixel, arc, 1 - side))
        pixel += forest.steps[arc]
    return min(amount, abs(forest.excess[pixel]))


@inline
def _drain(forest: Forest, pixel: int, side: int, amount: float) -> None:
    while forest.parent[pixel] != ROOT:
        arc = forest.parent[pixel]
        if _push(forest, pixel, arc, 1 - side, amount):
            _make_orphan(forest, pixel)
        pixel += forest.steps[arc]
    forest.excess[pixel] -= amount if side == SOURCE else -amount
    if forest.excess[pixel] == 0:
        _make_orphan(forest, pixel)


@inline
def _augment(forest: Forest, pixel: int, side: int, arc: int) -> None:
    other = pixel + forest.steps[arc]
    amount = _bottleneck(forest, pixel, side, _room(forest, pixel, arc, side))
    amount = _bottleneck(forest, other, 1 - side, amount)
    _push(forest, pixel, arc, side, amount)
    _drain(forest, pixel, side, amount)
    _drain(forest, other, 1 - side, amount)


@inline
def _distance_to_root(forest: Forest, start: int, clock: int) -> int:
    """_UNROOTED if the way up ends at an orphan. A way that is found is remembered until the next push."""
    pixel, distance = start, 0
    while forest.checked_at[pixel] != clock:
        arc = forest.parent[pixel]
        if arc == ORPHAN:
            return _UNROOTED
        if arc == ROOT:
            break
        pixel += forest.steps[arc]
        distance += 1
    distance += forest.depth[pixel] if forest.checked_at[pixel] == clock else 0
    end, pixel, depth = pixel, start, distance
    while pixel != end:
        forest.checked_at[pixel], forest.depth[pixel] = clock, depth
        pixel += forest.steps[forest.parent[pixel]]
        depth -= 1
    return distance


@inline
def _adopt(forest: Forest, orphan: int, clock: int) -> None:
    """Give the orphan the parent nearest a root, or free it and orphan its children."""
    side, best_arc, best = np.int64(forest.side[orphan]), -1, _UNROOTED
    for arc in range(forest.arcs):
        other = orphan + forest.steps[arc]
        if forest.side[other] == side and _room(forest, orphan, arc, 1 - side) > 0:
            distance = _distance_to_root(forest, other, clock)
            if distance < best:
                best_arc, best = arc, distance
                if distance == 0:
                    break
    if best_arc >= 0:
        forest.parent[orphan], forest.checked_at[orphan], forest.depth[orphan] = best_arc, clock, best + 1
        return
    forest.side[orphan] = FREE
    for arc in range(forest.arcs):
        other = orphan + forest.steps[arc]
        if forest.side[other] == side:
            if _room(forest, orphan, arc, 1 - side) > 0:
                activate(forest, other)
            if forest.parent[other] == arc ^ 1:
                _make_orphan(forest, other)


@phase
def search(forest: Forest, budget: int) -> bool:
    """Augment until no pixel is active, and return True; or return False after `budget` pushes."""
    cursors = forest.cursors
    while cursors[ACTIVE_HEAD] != cursors[ACTIVE_TAIL]:
        pixel = np.int64(forest.active[cursors[ACTIVE_HEAD] & forest.ring_mask])
        side = np.int64(forest.side[pixel])
        arc = -1 if side == FREE else _grow(forest, pixel, side)
        if arc < 0:
            forest.is_active[pixel] = 0
            cursors[ACTIVE_HEAD] += 1
            continue
        _augment(forest, pixel, side, arc)
        cursors[CLOCK] += 1
        while cursors[ORPHAN_HEAD] != cursors[ORPHAN_TAIL]:
            cursors[ORPHAN_HEAD] += 1
            _adopt(forest, np.int64(forest.orphans[(cursors[ORPHAN_HEAD] - 1) & forest.ring_mask]), cursors[CLOCK])
        cursors[ORPHAN_HEAD] = cursors[ORPHAN_TAIL] = 0
        budget -= 1
        if budget == 0:
            return False
    return True
