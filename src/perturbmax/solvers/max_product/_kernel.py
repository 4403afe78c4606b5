"""Max-product updates on a factor graph."""

import numpy as np

from perturbmax._core import Bools, Floats, Integers
from perturbmax._core.compiled import inline, kernel
from perturbmax.model import FactorGraph
from perturbmax.solvers.max_product._engine import Messages


@inline
def _slots_of(graph: FactorGraph, factor: int) -> range:
    return range(graph.first_slot[factor], graph.first_slot[factor + 1])


@kernel
def order_factors(graph: FactorGraph, seen: Bools, order: Integers) -> int:
    """Breadth-first, so that on a tree each factor comes after its parent. Returns the number of components.

    `seen` has a place for each factor, then for each variable.
    """
    factors = len(order)
    head = tail = components = 0
    for root in range(factors):
        if seen[root]:
            continue
        components += 1
        seen[root] = True
        order[tail] = root
        tail += 1
        while head < tail:
            for slot in _slots_of(graph, order[head]):
                variable = graph.variable_of[slot]
                if seen[factors + variable]:
                    continue
                seen[factors + variable] = True
                for place in range(graph.first_of_variable[variable], graph.first_of_variable[variable + 1]):
                    factor = graph.factor_of[graph.slots[place]]
                    if not seen[factor]:
                        seen[factor] = True
                        order[tail] = factor
                        tail += 1
            head += 1
    return components


@inline
def _exchange(graph: FactorGraph, messages: Messages, factor: int, sign: int) -> None:
    """Add a factor's messages to the beliefs or, with the sign -1, take them out."""
    for slot in _slots_of(graph, factor):
        variable = graph.variable_of[slot]
        for state in range(graph.cardinalities[variable]):
            message = messages.to_variables[slot, state]
            if message == -np.inf:
                messages.vetoes[variable, state] += sign
            else:
                messages.beliefs[variable, state] += sign * message


@inline
def _entry_count(graph: FactorGraph, factor: int) -> int:
    slot = graph.first_slot[factor]
    return graph.stride_of[slot] * graph.cardinalities[graph.variable_of[slot]]


@inline
def _state_in(graph: FactorGraph, slot: int, entry: int) -> np.uint32:
    states = graph.cardinalities[graph.variable_of[slot]]
    return np.uint32(entry) // np.uint32(graph.stride_of[slot]) % np.uint32(states)


@inline
def _entry_score(graph: FactorGraph, tables: Floats, messages: Messages, factor: int, entry: int) -> float:
    """With the factor's own messages taken out of the beliefs."""
    total = graph.weight_of[factor] * tables[graph.table_of[factor] + entry]
    for slot in _slots_of(graph, factor):
        variable = graph.variable_of[slot]
        state = _state_in(graph, slot, entry)
        total += -np.inf if messages.vetoes[variable, state] else messages.beliefs[variable, state]
    return total


@inline
def _update(graph: FactorGraph, tables: Floats, messages: Messages, factor: int, damping: float) -> None:
    maxima, first = messages.maxima, graph.first_slot[factor]
    _exchange(graph, messages, factor, -1)
    for slot in _slots_of(graph, factor):
        for state in range(maxima.shape[1]):
            maxima[slot - first, state] = -np.inf
    top = -np.inf
    for entry in range(_entry_count(graph, factor)):
        total = _entry_score(graph, tables, messages, factor, entry)
        top = max(top, total)
        for slot in _slots_of(graph, factor):
            own = _state_in(graph, slot, entry)
            maxima[slot - first, own] = max(maxima[slot - first, own], total)
    for slot in _slots_of(graph, factor):
        variable = graph.variable_of[slot]
        for state in range(graph.cardinalities[variable]):
            message = maxima[slot - first, state]
            if message > -np.inf:
                fresh = message - top - messages.beliefs[variable, state]
                message = damping * messages.to_variables[slot, state] + (1 - damping) * fresh
            messages.to_variables[slot, state] = message
    _exchange(graph, messages, factor, 1)


@kernel
def propagate(graph: FactorGraph, tables: Floats, messages: Messages, factors: Integers, damping: float) -> None:
    """Update the messages of each of some factors in turn."""
    for factor in factors:
        _update(graph, tables, messages, factor, damping)


@kernel
def decode(graph: FactorGraph, tables: Floats, messages: Messages, factors: Integers, states: Integers) -> None:
    """Each factor in turn takes its best entry that agrees with the states decided so far (-1 until then)."""
    for factor in factors:
        _exchange(graph, messages, factor, -1)
        chosen, best = -1, -np.inf
        for entry in range(_entry_count(graph, factor)):
            agrees = True
            for slot in _slots_of(graph, factor):
                decided = states[graph.variable_of[slot]]
                agrees &= decided < 0 or decided == _state_in(graph, slot, entry)
            if agrees:
                total = _entry_score(graph, tables, messages, factor, entry)
                if chosen < 0 or total > best:
                    chosen, best = entry, total
        _exchange(graph, messages, factor, 1)
        for slot in _slots_of(graph, factor):
            states[graph.variable_of[slot]] = _state_in(graph, slot, chosen)
