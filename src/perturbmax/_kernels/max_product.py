"""Max-product belief propagation on a factor graph. `messages[slot]` runs from a factor to a variable."""

from typing import Any

import numpy as np

from perturbmax._core.compiled import inline, kernel


@kernel
def order_factors(graph: Any, seen: Any, order: Any) -> int:
    """Breadth-first, so that on a tree each factor comes after its parent. Returns the number of components."""
    count = components = 0
    factors = len(order)
    for root in range(factors):
        if seen[root]:
            continue
        components, head, seen[root], order[count], count = components + 1, count, True, root, count + 1
        while head < count:
            for slot in range(graph.first_slot[order[head]], graph.first_slot[order[head] + 1]):
                variable = graph.variable_of[slot]
                if not seen[factors + variable]:
                    seen[factors + variable] = True
                    for place in range(graph.first_of_variable[variable], graph.first_of_variable[variable + 1]):
                        factor = graph.factor_of[graph.slots[place]]
                        if not seen[factor]:
                            seen[factor], order[count], count = True, factor, count + 1
            head += 1
    return components


@inline
def _exchange(beliefs: Any, vetoes: Any, variable: int, state: int, message: float, sign: int) -> None:
    """Add a message to a belief, or take it out. A message of -inf is counted, since it cannot be subtracted."""
    if message == -np.inf:
        vetoes[variable, state] += sign
    else:
        beliefs[variable, state] += sign * message


@inline
def _exchange_all(graph: Any, state: Any, factor: int, sign: int) -> None:
    messages, beliefs, vetoes, _ = state
    for slot in range(graph.first_slot[factor], graph.first_slot[factor + 1]):
        variable = graph.variable_of[slot]
        for own in range(graph.cardinalities[variable]):
            _exchange(beliefs, vetoes, variable, own, messages[slot, own], sign)


@inline
def _state_in(graph: Any, slot: int, entry: int) -> Any:
    return (
        np.uint32(entry) // np.uint32(graph.stride_of[slot]) % np.uint32(graph.cardinalities[graph.variable_of[slot]])
    )


@inline
def _entry_score(graph: Any, tables: Any, state: Any, factor: int, entry: int) -> float:
    """With the factor's own messages taken out of the beliefs."""
    total = tables[graph.first_entry[factor] + entry]
    for slot in range(graph.first_slot[factor], graph.first_slot[factor + 1]):
        variable, own = graph.variable_of[slot], _state_in(graph, slot, entry)
        total += -np.inf if state[2][variable, own] else state[1][variable, own]
    return total


@inline
def _update(graph: Any, tables: Any, state: Any, factor: int, damping: float) -> None:
    messages, beliefs, _, best = state
    first, last = graph.first_slot[factor], graph.first_slot[factor + 1]
    _exchange_all(graph, state, factor, -1)
    for slot in range(first, last):
        for own in range(best.shape[1]):
            best[slot - first, own] = -np.inf
    top = -np.inf
    for entry in range(graph.first_entry[factor + 1] - graph.first_entry[factor]):
        total = _entry_score(graph, tables, state, factor, entry)
        top = max(top, total)
        for slot in range(first, last):
            own = _state_in(graph, slot, entry)
            best[slot - first, own] = max(best[slot - first, own], total)
    for slot in range(first, last):
        variable = graph.variable_of[slot]
        for own in range(graph.cardinalities[variable]):
            if best[slot - first, own] == -np.inf:
                messages[slot, own] = -np.inf
            else:
                fresh = best[slot - first, own] - top - beliefs[variable, own]
                messages[slot, own] = damping * messages[slot, own] + (1 - damping) * fresh
    _exchange_all(graph, state, factor, 1)


@kernel
def propagate(graph: Any, tables: Any, state: Any, order: Any, damping: float) -> None:
    for factor in order:
        _update(graph, tables, state, factor, damping)


@kernel
def decode(graph: Any, tables: Any, state: Any, order: Any, states: Any) -> None:
    """Each factor in turn takes its best entry that agrees with the states decided so far (-1 until then)."""
    for factor in order:
        first, last = graph.first_slot[factor], graph.first_slot[factor + 1]
        _exchange_all(graph, state, factor, -1)
        chosen, best = -1, -np.inf
        for entry in range(graph.first_entry[factor + 1] - graph.first_entry[factor]):
            agrees = True
            for slot in range(first, last):
                decided = states[graph.variable_of[slot]]
                agrees &= decided < 0 or decided == _state_in(graph, slot, entry)
            if agrees:
                total = _entry_score(graph, tables, state, factor, entry)
                if chosen < 0 or total > best:
                    chosen, best = entry, total
        _exchange_all(graph, state, factor, 1)
        for slot in range(first, last):
            states[graph.variable_of[slot]] = _state_in(graph, slot, chosen)
