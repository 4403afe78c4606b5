"""Gibbs and Metropolis-Hastings sweeps, on LANES chains at once. States have shape (blocks, n, LANES)."""

from typing import Any, NamedTuple

import numpy as np

from perturbmax._core import LANES
from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    advance,
    convert,
    exp_of_negative,
    gather,
    inline,
    kernel,
    lane_numbers,
    load,
    multiply_add,
    pointer,
    positions,
    select,
    skip,
    splat,
    store,
    uniform,
)

DRAWS_PER_UPDATE = 2


class Links(NamedTuple):
    """Each variable's binary neighbours. Such a pair scores a coupling when both are 1, and needs no table."""

    first: Any
    neighbours: Any


class Scores(NamedTuple):
    unary: Any
    couplings: Any  # one for each link
    tables: Any


@inline
def _states_of(states: Pointer, variable: int) -> Lanes:
    return convert(load(states, variable * LANES, LANES), np.uint32)


@inline
def _entries(graph: Any, states: Pointer, factor: int, left_out: int) -> Lanes:
    entries = splat(np.uint32(0), LANES)
    for slot in range(graph.first_slot[factor], graph.first_slot[factor + 1]):
        if slot != left_out:
            entries = entries + _states_of(states, graph.variable_of[slot]) * graph.stride_of[slot]
    return entries


@inline
def _pull(links: Links, scores: Scores, states: Pointer, variable: int) -> Lanes:
    pull = splat(0.0, LANES)
    neighbours, couplings = pointer(links.neighbours), pointer(scores.couplings)
    for link in range(links.first[variable], links.first[variable + 1]):
        pull = multiply_add(convert(_states_of(states, neighbours[link]), np.float64), couplings[link], pull)
    return pull


@inline
def _write_local_scores(
    graph: Any, links: Links, scores: Scores, states: Pointer, variable: int, local: Pointer
) -> None:
    count = graph.cardinalities[variable]
    for state in range(count):
        store(local, state * LANES, splat(scores.unary[variable, state], LANES))
    store(local, LANES, load(local, LANES, LANES) + _pull(links, scores, states, variable))
    for place in range(graph.first_of_variable[variable], graph.first_of_variable[variable + 1]):
        slot = graph.slots[place]
        factor = graph.factor_of[slot]
        entries = _entries(graph, states, factor, slot)
        for state in range(count):
            table = advance(pointer(scores.tables), graph.first_entry[factor] + state * graph.stride_of[slot])
            store(local, state * LANES, load(local, state * LANES, LANES) + gather(table, entries))


@inline
def _draw_binary(local: Pointer, draw: Lanes) -> Lanes:
    lead = load(local, LANES, LANES) - load(local, 0, LANES)
    odds = exp_of_negative(select(lead > 0, 0.0 - lead, lead))
    return convert((lead > 0) ^ (multiply_add(draw, odds, draw) > 1), np.uint32)


@inline
def _draw_any(local: Pointer, count: int, draw: Lanes) -> Lanes:
    top = load(local, 0, LANES)
    for state in range(1, count):
        score = load(local, state * LANES, LANES)
        top = select(score > top, score, top)
    total = splat(0.0, LANES)
    for state in range(count):
        total = total + exp_of_negative(load(local, state * LANES, LANES) - top)
        store(local, state * LANES, total)
    chosen, threshold = splat(np.uint32(0), LANES), draw * total
    for state in range(count - 1):
        chosen = chosen + convert(load(local, state * LANES, LANES) < threshold, np.uint32)
    return chosen


@inline
def _propose(local: Pointer, count: int, current: Lanes, draws: Lanes) -> Lanes:
    """Any state may be proposed, the present one too, or a fixed scan could cycle for ever."""
    proposed = convert(uniform(draws) * count, np.uint32)
    lanes = convert(lane_numbers(LANES), np.uint32)
    gain = gather(local, proposed * LANES + lanes) - gather(local, current * LANES + lanes)
    accepted = uniform(skip(draws, LANES)) < exp_of_negative(select(gain > 0, 0.0, gain))
    return select(accepted, proposed, current)


@inline
def _sweep(
    graph: Any, links: Links, scores: Scores, block: Any, draws: Lanes, metropolis: bool, local: Pointer
) -> None:
    states = pointer(block)
    for variable in range(len(block)):
        count = graph.cardinalities[variable]
        if count > 1:
            _write_local_scores(graph, links, scores, states, variable, local)
            if metropolis:
                chosen = _propose(local, count, _states_of(states, variable), draws)
            else:
                chosen = _draw_binary(local, uniform(draws)) if count == 2 else _draw_any(local, count, uniform(draws))
            store(states, variable * LANES, convert(chosen, block.dtype))
        draws = skip(draws, DRAWS_PER_UPDATE * LANES)


@kernel
def sweep(
    graph: Any,
    links: Links,
    scores: Scores,
    states: Any,
    key: Any,
    first: int,
    sweeps: int,
    metropolis: bool,
    local: Any,
    trace: Any,
) -> None:
    """Sweep each block `sweeps` times for each row of `trace`, or just that often if it has none.

    A trace records the first block. `first` is the number of the first block in its population.
    """
    stride, rounds = states.shape[1] * DRAWS_PER_UPDATE * LANES, max(len(trace), 1) * sweeps
    for block in range(len(states)):
        for number in range(rounds):
            draws = positions(key, ((first + block) * rounds + number) * stride, 1)
            _sweep(graph, links, scores, states[block], draws, metropolis, pointer(local))
            if len(trace) and number % sweeps == sweeps - 1:
                for variable in range(states.shape[1]):
                    store(
                        pointer(trace[number // sweeps]),
                        variable * LANES,
                        load(pointer(states), variable * LANES, LANES),
                    )


@kernel
def total_scores(graph: Any, links: Links, scores: Scores, states: Any, out: Any) -> None:
    for block in range(len(states)):
        own, total = pointer(states[block]), splat(0.0, LANES)
        for variable in range(states.shape[1]):
            chosen, unary = _states_of(own, variable), pointer(scores.unary[variable])
            if graph.cardinalities[variable] == 2:  # each link is met from both of its ends
                total = total + select(chosen > 0, _pull(links, scores, own, variable) * 0.5 + unary[1], unary[0])
            else:
                total = total + gather(unary, chosen)
        for factor in range(len(graph.first_slot) - 1):
            table = advance(pointer(scores.tables), graph.first_entry[factor])
            total = total + gather(table, _entries(graph, own, factor, -1))
        store(pointer(out), block * LANES, total)


@kernel
def copy_particles(source: Any, parents: Any, target: Any) -> None:
    for particle in range(len(parents)):
        old = advance(pointer(source[parents[particle] // LANES]), parents[particle] % LANES)
        new = advance(pointer(target[particle // LANES]), particle % LANES)
        for place in range(0, source.shape[1] * LANES, LANES):
            new[place] = old[place]
