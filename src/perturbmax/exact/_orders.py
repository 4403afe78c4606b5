"""The search for a cheap elimination order. It counts table entries and allocates none."""

import heapq
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The search is budgeted in modelled, not measured, seconds, so it ends in the same order on any machine.
SECONDS_PER_ENTRY = 2e-9
_SEARCH_SHARE = 0.5
_LONGEST_SEARCH_SECONDS = 1.5
_BEYOND_USE = 4  # no search will bring an order this far past the ceiling back into use
_SCORE_JITTER = 0.35


class Order(NamedTuple):
    variables: list[int]
    work: int  # entries of all the tables that are summed over
    largest: int  # entries of the largest message
    width: int  # variables in the widest message


class _Graph(NamedTuple):
    cardinalities: Sequence[int]
    neighbours: dict[int, set[int]]

    def entries(self, variables: set[int]) -> int:
        return math.prod(map(self.cardinalities.__getitem__, variables))


def find_order(
    cardinalities: Sequence[int], scopes: Sequence[Sequence[int]], *, fits: int, ceiling: int, uses: float = 1
) -> Order | None:
    """The best order found for the variables that have a choice; None if all pass `ceiling` entries.

    The model's own numbering is tried first, then a breadth-first sweep, then greedy min-fill with
    growing randomness, for as long as the search costs less than the work that it may save.

    Args:
        fits: orders whose largest message has at most this many entries are compared by work alone.
        uses: how many times the order will be run.
    """
    graph = _Graph(cardinalities, {v: set() for v, states in enumerate(cardinalities) if states > 1})
    for scope in scopes:
        for variable in scope:
            graph.neighbours[variable].update(scope)
    for variable, others in graph.neighbours.items():
        others.discard(variable)

    best = _evaluate(graph, list(graph.neighbours), ceiling)
    spent = 0.0
    for attempt in itertools.count():
        width = best.width if best else math.log2(ceiling)
        spent += len(graph.neighbours) * (8e-6 if attempt == 0 else 15e-6 + 0.3e-6 * width**2)
        if best and attempt > 2 and best.work > _BEYOND_USE * ceiling:
            break
        if best and best.largest <= fits:
            saving = uses * best.work * SECONDS_PER_ENTRY * _SEARCH_SHARE
            if width <= 1 or spent > saving or (attempt > 1 and spent > _LONGEST_SEARCH_SECONDS):
                break
        elif attempt > 2 and (not best or spent > _LONGEST_SEARCH_SECONDS):
            break
        limit = max(fits, best.largest) if best else ceiling
        variables = _sweep(graph) if attempt == 0 else _min_fill(graph, limit, attempt - 1)
        found = None if variables is None else _evaluate(graph, variables, limit)
        if found and (not best or (max(found.largest, fits), found.work) < (max(best.largest, fits), best.work)):
            best = found
    return best


def _evaluate(graph: _Graph, variables: list[int], ceiling: int) -> Order | None:
    position = {variable: step for step, variable in enumerate(variables)}
    inherited: dict[int, set[int]] = {}
    work = width = 0
    largest = 1
    for step, variable in enumerate(variables):
        scope = inherited.pop(variable, set())
        scope.update(other for other in graph.neighbours[variable] if position[other] > step)
        scope.discard(variable)
        entries = graph.entries(scope)
        if entries > ceiling:
            return None
        work += entries * graph.cardinalities[variable]
        largest, width = max(largest, entries), max(width, len(scope))
        if scope:
            inherited.setdefault(min(scope, key=position.__getitem__), scope).update(scope)
    return Order(variables, work, largest, width)


def _sweep(graph: _Graph) -> list[int]:
    """Breadth-first from a far corner of each component, reversed: leaves first on a tree, diagonals on a grid."""
    swept: dict[int, None] = {}
    for variable in graph.neighbours:
        if variable not in swept:
            corner = _breadth_first(graph, variable)[-1]
            swept.update(dict.fromkeys(reversed(_breadth_first(graph, corner))))
    return list(swept)


def _breadth_first(graph: _Graph, start: int) -> list[int]:
    visited, seen = [start], {start}
    for variable in visited:
        fresh = graph.neighbours[variable] - seen
        seen |= fresh
        visited.extend(sorted(fresh))
    return visited


def _min_fill(graph: _Graph, ceiling: int, attempt: int) -> list[int] | None:
    """Always eliminate the variable that adds the fewest edges. Odd attempts weigh edges by table size."""
    neighbours = {variable: set(others) for variable, others in graph.neighbours.items()}
    jitter = random.Random(attempt)
    spread = 0.0 if attempt < 2 else _SCORE_JITTER * jitter.random()
    weighted = attempt % 2 == 1 and len({graph.cardinalities[variable] for variable in neighbours}) > 1
    widest = ceiling.bit_length()
    current: dict[int, tuple[float, float, int]] = {}
    heap: list[tuple[float, float, int]] = []

    def rescore(variable: int) -> None:
        others = neighbours[variable]
        if len(others) > widest or (entries := graph.entries(others)) > ceiling:
            current.pop(variable, None)
            return
        if weighted:
            states = graph.cardinalities.__getitem__
            fill = sum(states(a) * (sum(map(states, others - neighbours[a])) - states(a)) for a in others)
        else:
            fill = sum(len(others - neighbours[other]) - 1 for other in others)
        tie = jitter.random() if attempt else entries
        current[variable] = fill * (1 + spread * jitter.random()), tie, variable
        heapq.heappush(heap, current[variable])

    for variable in neighbours:
        rescore(variable)
    order = []
    while heap:
        entry = heapq.heappop(heap)
        if current.get(variable := entry[2]) is entry:
            order.append(variable)
            del current[variable]
            for affected in sorted(set(_eliminate(neighbours, variable))):
                rescore(affected)
    return None if neighbours else order


def _eliminate(neighbours: dict[int, set[int]], variable: int) -> Iterator[int]:
    """Join the variable's neighbours to each other, and yield every variable whose fill that changes."""
    clique = neighbours.pop(variable)
    for member in clique:
        neighbours[member].discard(variable)
    for member in clique:
        for other in clique - neighbours[member] - {member}:
            yield from neighbours[member] & neighbours[other]
            neighbours[member].add(other)
            neighbours[other].add(member)
    yield from clique
