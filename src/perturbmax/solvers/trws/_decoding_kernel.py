"""From messages to labels: line by line, then patch by patch; and the better of two labellings, region by region."""

import numpy as np

from perturbmax._core import Singles
from perturbmax._core.compiled import Pointer, advance, inline, kernel, load, pointer, prefetch, splat, store
from perturbmax.solvers.trws._levels import Level, Work
from perturbmax.solvers.trws._sending_kernel import (
    Edges,
    best_label,
    edge_score,
    edge_scores,
    edges_of,
    highest,
    scratch_row,
    send,
)
from perturbmax.solvers.trws._tables import BACKWARDS, FORWARDS, WIDTH, Tables

_PIXELS_AHEAD = 8
_FLOATS_IN_A_CACHE_LINE = 16
_IN_THE_PATCH = -(2**31)


@inline
def _prefetch_scores(edges: Edges, unary: Singles, pixel: int) -> None:
    for first in range(0, edges.width, _FLOATS_IN_A_CACHE_LINE):
        prefetch(pointer(unary), pixel * edges.width + first)


@inline
def _add_edge(edges: Edges, scores: Pointer, weight: float, way: int, label: int) -> None:
    """From a neighbour that has this label."""
    for first in range(0, edges.width, WIDTH):
        store(scores, first, load(scores, first, WIDTH) + edge_scores(edges, weight, way, label, first))


@inline
def _add_neighbours(edges: Edges, level: Level, work: Work, pixel: int, along: int, scores: Pointer) -> None:
    """Those off the line. One with a label counts by that, and a later one without by its message."""
    directions, weights, labels = len(level.steps), pointer(level.weights), pointer(work.proposed)
    for direction in range(directions):
        if direction == along:
            continue
        step = level.steps[direction]
        slot = (level.margin + pixel) * directions + direction
        weight_in, weight_out = weights[slot - step * directions], weights[slot]
        if weight_in != 0 and labels[pixel - step] >= 0:
            _add_edge(edges, scores, weight_in, FORWARDS, labels[pixel - step])
        if weight_out != 0 and labels[pixel + step] >= 0:
            _add_edge(edges, scores, weight_out, BACKWARDS, labels[pixel + step])
        elif weight_out != 0:
            message = advance(pointer(work.messages), slot * edges.width)
            for first in range(0, edges.width, WIDTH):
                store(scores, first, load(scores, first, WIDTH) + load(message, first, WIDTH))


@inline
def _label_line(edges: Edges, level: Level, unary: Singles, work: Work, pixel: int, along: int) -> int:
    """Viterbi's algorithm, from this pixel for as long as edges lead on. Returns the line's length."""
    directions, step, width = len(level.steps), level.steps[along], edges.width
    weights, line = advance(pointer(level.weights), level.margin * directions + along), pointer(work.line)
    scores, message = scratch_row(edges, pointer(work.scratch), 0), scratch_row(edges, pointer(work.scratch), 1)
    length = 0
    while True:
        own = advance(pointer(unary), pixel * width)
        _prefetch_scores(edges, unary, pixel + _PIXELS_AHEAD * step)
        prefetch(weights, (pixel + _PIXELS_AHEAD * step) * directions)
        prefetch(pointer(work.proposed), pixel + _PIXELS_AHEAD * step)
        for first in range(0, width, WIDTH):
            store(scores, first, load(own, first, WIDTH))
        _add_neighbours(edges, level, work, pixel, along, scores)
        for first in range(0, width, WIDTH):
            total = load(scores, first, WIDTH) + load(message, first, WIDTH) if length else load(scores, first, WIDTH)
            store(scores, first, total)
            store(line, length * width + first, total)
        length += 1
        if weights[pixel * directions] == 0:
            break
        send(edges, scores, highest(edges, scores), weights[pixel * directions], FORWARDS, message)
        pixel += step
    label = 0
    for place in range(length - 1, -1, -1):
        own = advance(line, place * width)
        if place < length - 1:
            _add_edge(edges, own, weights[pixel * directions], BACKWARDS, label)
        label = best_label(edges, own, highest(edges, own))
        pointer(work.proposed)[pixel] = label
        pixel -= step
    return length


@kernel
def label_lines(tables: Tables, level: Level, unary: Singles, work: Work, along: int, start: int, budget: int) -> int:
    """Give `work.proposed` the best labels of each line in one direction, beside the labels that the others have.

    It takes the lines that begin from pixel `start` on, until it has labelled `budget` pixels, and returns where to
    go on from. A label of -1 is none.
    """
    edges, pixels = edges_of(tables), len(work.proposed)
    for pixel in range(start, pixels):
        if budget < 0:
            return pixel
        if level.weights[level.margin + pixel - level.steps[along], along] == 0:
            budget -= _label_line(edges, level, unary, work, pixel, along)
    return pixels


@inline
def _weight_and_neighbour(level: Level, pixel: int, arc: int) -> tuple[float, int]:
    """Arcs 2d and 2d + 1 lead forwards and backwards in direction d. Where there is none, the weight is 0."""
    direction, way = arc >> 1, arc & 1
    step = level.steps[direction]
    weight = pointer(level.weights)[(level.margin + pixel - way * step) * len(level.steps) + direction]
    return weight, pixel + step if way == FORWARDS else pixel - step


@inline
def _relabel_patch(edges: Edges, level: Level, unary: Singles, work: Work, seed: int) -> None:
    """Give the connected pixels of one label the best label for them all, inverted to mark them as done."""
    labels, patch = pointer(work.proposed), pointer(work.region)
    scores, label = scratch_row(edges, pointer(work.scratch), 0), labels[seed]
    for first in range(0, edges.width, WIDTH):
        store(scores, first, splat(np.float32(0), WIDTH))
    patch[0], labels[seed] = seed, _IN_THE_PATCH
    scanned, size = 0, 1
    while scanned < size:
        pixel = np.int64(patch[scanned])
        scanned += 1
        for first in range(0, edges.width, WIDTH):
            store(scores, first, load(scores, first, WIDTH) + load(pointer(unary), pixel * edges.width + first, WIDTH))
        for arc in range(2 * len(level.steps)):
            weight, other = _weight_and_neighbour(level, pixel, arc)
            if weight == 0 or labels[other] == _IN_THE_PATCH:
                continue
            if labels[other] == label:
                patch[size], labels[other] = other, _IN_THE_PATCH
                size += 1
                _prefetch_scores(edges, unary, other)
            else:
                way_back = FORWARDS if arc & 1 else BACKWARDS
                _add_edge(edges, scores, weight, way_back, max(labels[other], ~labels[other]))
    best = best_label(edges, scores, highest(edges, scores))
    for member in range(size):
        labels[patch[member]] = ~best


@kernel
def relabel_patches(tables: Tables, level: Level, unary: Singles, work: Work, start: int, stop: int) -> None:
    """Relabel each patch of `work.proposed` that begins among these pixels. Its labels are left inverted.

    This joins up the pieces into which a wide region near a tie breaks, which no single line can.
    """
    edges = edges_of(tables)
    for seed in range(start, stop):
        if work.proposed[seed] >= 0:
            _relabel_patch(edges, level, unary, work, seed)


@inline
def _gain_of_region(edges: Edges, level: Level, unary: Singles, work: Work, seed: int) -> tuple[float, int]:
    """List the connected pixels where the labellings differ, and mark each by inverting its proposed label.

    Returns what the proposal gains there, and their number.
    """
    best, proposed, region = pointer(work.best), pointer(work.proposed), pointer(work.region)
    region[0], proposed[seed] = seed, ~proposed[seed]
    gain, scanned, size = 0.0, 0, 1
    while scanned < size:
        pixel = np.int64(region[scanned])
        scanned += 1
        old, new = best[pixel], ~proposed[pixel]
        gain += np.float64(unary[pixel * edges.width + new]) - unary[pixel * edges.width + old]
        for arc in range(2 * len(level.steps)):
            weight, other = _weight_and_neighbour(level, pixel, arc)
            if weight == 0:
                continue
            if proposed[other] >= 0 and proposed[other] != best[other]:
                region[size], proposed[other] = other, ~proposed[other]
                size += 1
            is_inside, way = proposed[other] < 0, arc & 1
            if way == FORWARDS or not is_inside:  # an edge within the region counts once
                others_new = ~proposed[other] if is_inside else best[other]
                gain += edge_score(edges, weight, way, new, others_new)
                gain -= edge_score(edges, weight, way, old, best[other])
    return gain, size


@kernel
def keep_better(tables: Tables, level: Level, unary: Singles, work: Work, start: int, stop: int) -> None:
    """Where the proposal differs from the best labels, each region takes the better of the two."""
    edges = edges_of(tables)
    best, proposed = pointer(work.best), pointer(work.proposed)
    for seed in range(start, stop):
        if best[seed] != proposed[seed]:
            gain, size = _gain_of_region(edges, level, unary, work, seed)
            for member in range(size):
                pixel = pointer(work.region)[member]
                if gain > 0:
                    best[pixel] = ~proposed[pixel]
                proposed[pixel] = best[pixel]


@kernel
def loss_of_best(tables: Tables, level: Level, unary: Singles, work: Work, start: int, stop: int) -> float:
    """How far the best labels fall short of each pixel's and each edge's own best, roughly and scaled."""
    edges, directions, total = edges_of(tables), len(level.steps), 0.0
    best, weights = pointer(work.best), pointer(level.weights)
    for pixel in range(start, stop):
        total -= pointer(unary)[pixel * edges.width + best[pixel]]
        for direction in range(directions):
            weight = weights[(level.margin + pixel) * directions + direction]
            if weight != 0:
                total -= edge_score(edges, weight, FORWARDS, best[pixel], best[pixel + level.steps[direction]])
    return total
