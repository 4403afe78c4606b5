"""Passes over the pixels from `start` to `stop`: loading, changing level, sending messages, and bounding."""

import numpy as np

from perturbmax._core import Floats, Singles
from perturbmax._core.compiled import (
    Pointer,
    advance,
    convert,
    inline,
    kernel,
    load,
    max_lanes,
    maximum,
    pointer,
    splat,
    store,
)
from perturbmax.solvers.trws._levels import Level, Work
from perturbmax.solvers.trws._sending_kernel import (
    Edges,
    best_label,
    edges_of,
    highest,
    scratch_row,
    send,
)
from perturbmax.solvers.trws._tables import BACKWARDS, FORBIDDEN, FORWARDS, WIDTH, Tables

_HOPELESS = 2**20 * FORBIDDEN  # for a label's score of -inf: all of a pixel's edges cannot make up for it


@inline
def _read_scores(edges: Edges, unary: Floats, offsets: Floats, pixel: int, scores: Pointer) -> float:
    """Write a pixel's exact scores, and return the highest. The padding stays -inf."""
    own, added = advance(pointer(unary), pixel * edges.labels), advance(pointer(offsets), pixel * edges.labels)
    whole = edges.labels - edges.labels % WIDTH
    for first in range(0, whole, WIDTH):
        store(scores, first, load(own, first, WIDTH) + load(added, first, WIDTH))
    for label in range(whole, edges.labels):
        scores[label] = own[label] + added[label]
    return highest(edges, scores)


@kernel
def load_scores(
    exact: Tables, work: Work, unary: Floats, offsets: Floats, scale: float, rough: Singles, start: int, stop: int
) -> None:
    """Write the rough scores; and each pixel's own best label and score, in `work.best` and `work.terms`."""
    edges = edges_of(exact)
    scores = scratch_row(edges, pointer(work.exact_scratch), 0)
    for pixel in range(start, stop):
        top = _read_scores(edges, unary, offsets, pixel, scores)
        work.terms[pixel] = top
        work.best[pixel] = best_label(edges, scores, top)
        for first in range(0, edges.width, WIDTH):
            scaled = maximum((load(scores, first, WIDTH) - top) * scale, _HOPELESS)
            store(pointer(rough), pixel * edges.width + first, convert(scaled, np.float32))


@kernel
def add_to_blocks(finer: Level, own: Singles, blocks: Singles, width: int, start: int, stop: int) -> None:
    """Add the pixels' scores to those of their blocks."""
    for pixel in range(start, stop):
        scores, sums = advance(pointer(own), pixel * width), advance(pointer(blocks), finer.parents[pixel] * width)
        for first in range(0, width, WIDTH):
            store(sums, first, load(sums, first, WIDTH) + load(scores, first, WIDTH))


@kernel
def inherit_messages(finer: Level, coarser: Level, work: Work, width: int, start: int, stop: int) -> None:
    """Give each edge its share of its block's message, in place. So the last pixels must come first."""
    directions, messages = len(finer.steps), pointer(work.messages)
    for pixel in range(stop - 1, start - 1, -1):
        for direction in range(directions):
            slot = (finer.margin + pixel) * directions + direction
            source = (finer.margin + finer.parents[pixel]) * directions + direction
            whole = pointer(coarser.weights)[source]
            share = pointer(finer.weights)[slot] / whole if whole else 0.0
            for first in range(0, width, WIDTH):
                store(messages, slot * width + first, load(messages, source * width + first, WIDTH) * share)


@inline
def _pass(
    tables: Tables, level: Level, unary: Singles, work: Work, heat: float, way: int, start: int, stop: int
) -> None:
    edges, directions, steps = edges_of(tables), len(level.steps), level.steps
    width, weights, messages = edges.width, pointer(level.weights), pointer(work.messages)
    belief, scores = scratch_row(edges, pointer(work.scratch), 0), scratch_row(edges, pointer(work.scratch), 1)
    for turn in range(stop - start):
        pixel = start + turn if way == FORWARDS else stop - 1 - turn
        own_slots = (level.margin + pixel) * directions
        share = min(heat * pointer(level.shares)[pixel], 1.0)
        for first in range(0, width, WIDTH):
            total = load(pointer(unary), pixel * width + first, WIDTH)
            for direction in range(directions - 1, -1, -1):  # the freshest message last, since it is waited for
                slot = own_slots + direction
                later = load(messages, slot * width + first, WIDTH)
                earlier = load(messages, (slot - steps[direction] * directions) * width + first, WIDTH)
                total = total + (later + earlier)
            store(belief, first, total * share)
        for direction in range(directions):
            slot = own_slots + direction - (way == BACKWARDS) * steps[direction] * directions
            if weights[slot] != 0:
                message = advance(messages, slot * width)
                top = splat(np.float32(-np.inf), WIDTH)
                for first in range(0, width, WIDTH):
                    own = load(belief, first, WIDTH) - load(message, first, WIDTH)
                    store(scores, first, own)
                    top = maximum(top, own)
                send(edges, scores, max_lanes(top), weights[slot], way, message)


@kernel
def pass_messages(
    tables: Tables, level: Level, unary: Singles, work: Work, heat: float, way: int, passes: int, start: int, stop: int
) -> None:
    """Each pixel in turn sends to its neighbours on one side. Each further pass goes the other way.

    `heat` multiplies the share of a pixel's belief that each of its chains takes.
    """
    for number in range(passes):
        _pass(tables, level, unary, work, heat, way ^ (number & 1), start, stop)


@kernel
def bound_terms(
    exact: Tables, level: Level, work: Work, unary: Floats, offsets: Floats, scale: float, start: int, stop: int
) -> None:
    """A forward pass in double precision, which leaves the messages alone. Its terms add up to an upper bound.

    That holds for any backward messages: they only move score between the chains, whose maxima are then exact.
    """
    edges, directions, steps = edges_of(exact), len(level.steps), level.steps
    width, weights, messages = edges.width, pointer(level.weights), pointer(work.messages)
    scratch, pending, ring = pointer(work.exact_scratch), pointer(work.pending), level.margin + 1
    belief, scores = scratch_row(edges, scratch, 0), scratch_row(edges, scratch, 1)
    sent = scratch_row(edges, scratch, 2)
    place = start % ring
    for pixel in range(start, stop):
        own_slots, share = (level.margin + pixel) * directions, pointer(level.shares)[pixel]
        own_best = _read_scores(edges, unary, offsets, pixel, belief)
        for first in range(0, width, WIDTH):
            total = (load(belief, first, WIDTH) - own_best) * scale + load(pending, place * width + first, WIDTH)
            store(pending, place * width + first, splat(0.0, WIDTH))
            for slot in range(own_slots, own_slots + directions):
                total = total + convert(load(messages, slot * width + first, WIDTH), np.float64)
            store(belief, first, total)
        term, unshared = 0.0, 1.0
        for direction in range(directions):
            slot = own_slots + direction
            if weights[slot] != 0:
                for first in range(0, width, WIDTH):
                    received = convert(load(messages, slot * width + first, WIDTH), np.float64)
                    store(scores, first, load(belief, first, WIDTH) * share - received)
                top = highest(edges, scores)
                send(edges, scores, top, weights[slot], FORWARDS, sent)
                ahead = place + steps[direction]
                waiting = advance(pending, (ahead if ahead < ring else ahead - ring) * width)
                for first in range(0, width, WIDTH):
                    store(waiting, first, load(waiting, first, WIDTH) + load(sent, first, WIDTH))
                term += top
                unshared -= share
        work.terms[pixel] = own_best + (term + unshared * highest(edges, belief)) / scale
        place = place + 1 if place + 1 < ring else 0
