"""Max-sum elimination of LANES samples at once, with the samples in the vector lanes.

`solvers._elimination_program` lays out the program that these kernels run.
"""

from typing import Any

import numpy as np

from perturbmax._core import LANES
from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    advance,
    convert,
    gumbel,
    inline,
    kernel,
    load,
    logistic,
    phase,
    pointer,
    positions,
    select,
    skip,
    splat,
    store,
)

# The columns of the program's table of buckets.
VARIABLE, STATES, LEVELLED, ENTRIES, CHILDREN, MESSAGE, SCORES, SOURCES, CHOICES, PARENTS, PARENT_COUNT = range(11)


@inline
def _gather(total: Lanes, messages: Pointer, sources: Pointer, children: int) -> Lanes:
    for child in range(children):
        total = total + load(messages, sources[child], LANES)
    return total


@inline
def _reduce_binary(bucket: Any, children: int, lead: Lanes, cursors: Any) -> None:
    """Only the lead of state 1 matters, since a constant added to a message changes no choice."""
    scores, sources, messages, result, choices = cursors
    for entry in range(bucket[ENTRIES]):
        inputs = advance(sources, 2 * entry * children)
        # The program has moved each score of state 0 to the next bucket. LLVM drops the addition of -0.0.
        first = _gather(splat(-0.0, LANES), messages, inputs, children)
        second = _gather(lead + scores[2 * entry + 1], messages, advance(inputs, children), children)
        better = second > first
        store(result, entry * LANES, select(better, second, first))
        store(choices, entry * LANES, convert(better, np.uint8))


@inline
def _reduce_any(bucket: Any, offsets: Pointer, cursors: Any) -> None:
    scores, sources, messages, result, choices = cursors
    states, children = bucket[STATES], bucket[CHILDREN]
    for entry in range(bucket[ENTRIES]):
        best, choice = splat(-np.inf, LANES), splat(np.uint8(0), LANES)
        for state in range(states):
            cell = entry * states + state
            own = load(offsets, state * LANES, LANES) + scores[cell]
            total = _gather(own, messages, advance(sources, cell * children), children)
            better = total > best
            best, choice = select(better, total, best), select(better, np.uint8(state), choice)
        store(result, entry * LANES, best)
        store(choices, entry * LANES, choice)


@phase
def _forward(program: Any, scratch: Any) -> None:
    buckets, scores, sources, _, labels = program
    offsets, messages, choices, _ = scratch
    for number in range(len(buckets)):
        bucket = advance(pointer(buckets), number * buckets.shape[1])
        own = advance(pointer(offsets), number * labels.shape[1] * LANES)
        cursors = (
            advance(pointer(scores), bucket[SCORES]),
            advance(pointer(sources), bucket[SOURCES]),
            pointer(messages),
            advance(pointer(messages), bucket[MESSAGE]),
            advance(pointer(choices), bucket[CHOICES]),
        )
        if not bucket[LEVELLED]:
            _reduce_any(bucket, own, cursors)
            continue
        lead = load(own, LANES, LANES) - load(own, 0, LANES)
        # Constant counts let LLVM unroll the common cases.
        if bucket[CHILDREN] == 0:
            _reduce_binary(bucket, 0, lead, cursors)
        elif bucket[CHILDREN] == 1:
            _reduce_binary(bucket, 1, lead, cursors)
        elif bucket[CHILDREN] == 2:
            _reduce_binary(bucket, 2, lead, cursors)
        else:
            _reduce_binary(bucket, bucket[CHILDREN], lead, cursors)


@inline
def _read_choices(table: Pointer, states: Pointer, column: Pointer, width: int, count: int) -> None:
    """Replace each lane's entry by the state chosen there, and write that state down a column of the output."""
    for lane in range(count):
        state = table[states[lane] + lane]
        states[lane], column[lane * width] = state, state


@phase
def _backward(program: Any, scratch: Any, out: Any, first: int) -> None:
    """Read each variable's choice at its parents' states, last eliminated first."""
    buckets, _, _, parents, labels = program
    choices, states = pointer(scratch[2]), pointer(scratch[3])
    count, width = min(LANES, len(out) - first), out.shape[1]
    for number in range(len(buckets) - 1, -1, -1):
        bucket = advance(pointer(buckets), number * buckets.shape[1])
        links = advance(pointer(parents), bucket[PARENTS])
        entries = splat(np.uint32(0), LANES)
        for link in range(bucket[PARENT_COUNT]):
            entries = entries + load(states, links[2 * link], LANES) * links[2 * link + 1]
        own, table = advance(states, number * LANES), advance(choices, bucket[CHOICES])
        store(own, 0, entries)
        column = advance(pointer(out), first * width + bucket[VARIABLE])
        if count == LANES:
            _read_choices(table, own, column, width, LANES)
        else:
            _read_choices(table, own, column, width, count)
        if labels[number, bucket[STATES] - 1] >= bucket[STATES]:  # forbidden labels have shifted the states
            for lane in range(count):
                column[lane * width] = labels[number, own[lane]]


@kernel
def solve(program: Any, scratch: Any, offsets: Any, out: Any) -> None:
    """Maximise for given offsets, shape (size, n, k). `out` already holds the decided variables."""
    buckets, labels, target = program[0], program[4], pointer(scratch[0])
    for first in range(0, len(out), LANES):
        for number in range(len(buckets)):
            for state in range(buckets[number, STATES]):
                row = advance(target, (number * labels.shape[1] + state) * LANES)
                variable, label = buckets[number, VARIABLE], labels[number, state]
                for lane in range(min(LANES, len(out) - first)):
                    row[lane] = offsets[first + lane, variable, label]
        _forward(program, scratch)
        _backward(program, scratch, out, first)


@kernel
def solve_for_tables(program: Any, scratch: Any, tables: Any, out: Any) -> None:
    """Maximise for tables of noise, which enter as the first messages."""
    target, entries = pointer(scratch[1]), tables.shape[1] * tables.shape[2]
    for first in range(0, len(out), LANES):
        for lane in range(min(LANES, len(out) - first)):
            source = advance(pointer(tables), (first + lane) * entries)
            for entry in range(entries):
                target[entry * LANES + lane] = source[entry]
        _forward(program, scratch)
        _backward(program, scratch, out, first)


@inline
def _draw_offsets(program: Any, target: Pointer, states: Lanes, most_labels: int) -> None:
    buckets, labels = program[0], program[4]
    for number in range(len(buckets)):
        variable, row = buckets[number, VARIABLE], number * labels.shape[1]
        if most_labels == 2:
            store(target, (row + 1) * LANES, logistic(skip(states, variable)))
        else:
            for state in range(buckets[number, STATES]):
                draw = variable * most_labels + labels[number, state]
                store(target, (row + state) * LANES, gumbel(skip(states, draw)))


@kernel
def sample(program: Any, scratch: Any, key: Any, start: int, most_labels: int, out: Any) -> None:
    """Maximise for the samples from `start` on of a key's noise. The scratch offsets must begin as zeros."""
    draws = out.shape[1] * (1 if most_labels == 2 else most_labels)
    for first in range(0, len(out), LANES):
        _draw_offsets(program, pointer(scratch[0]), positions(key, (start + first) * draws, draws), most_labels)
        _forward(program, scratch)
        _backward(program, scratch, out, first)
