"""Messages on many small graphs with tied tables. On a forest, one sweep is exact: Viterbi's algorithm on a chain.

With loops it is TRW-S (Kolmogorov 2006), which also bounds the best score. An edge holds one message, which always
points at whichever of its ends a sweep will come to next.
"""

from typing import NamedTuple

import numpy as np

from perturbmax._core import Bools, Floats, Integers
from perturbmax._core.compiled import (
    Lanes,
    Pointer,
    advance,
    bits,
    exp_of_negative,
    inline,
    kernel,
    load,
    load_where,
    log_ratio,
    lowest_bit,
    max_lanes,
    maximum,
    multiply_add,
    phase,
    pointer,
    splat,
    store,
    sum_lanes,
)
from perturbmax.learning._labeling.batch import WIDTH, Rows
from perturbmax.learning._labeling.lanes_kernel import add_products, is_label, row_of, without_padding


class Graphs(NamedTuple):
    """A link is an edge as one end sees it: that end's place in the flattened edges."""

    starts: Integers  # of the examples' variables
    ends: Integers  # the flattened edges, so that link ^ 1 leads to the neighbour
    first_link: Integers  # of each variable, and then the number of links
    first_later: Integers  # a variable's links to those before it in the order come first
    links: Integers
    order: Integers  # in a forest, leaves first, so that no variable has two later neighbours
    is_forest: Bools
    edge_features: Rows


class Work(NamedTuple):
    """Vectors of labels are padded."""

    views: Floats  # of the tables; see `as_views`
    messages: Floats  # (edges, k)
    belief: Floats  # (k,)
    source: Floats  # (k,)
    table: Floats  # (k, k): of an edge with several features


@inline
def _peel(graphs: Graphs, example: int, degrees: Pointer, partners: Pointer) -> bool:
    """Order the example by taking off leaves. `partners` holds the XOR of each variable's remaining neighbours."""
    order = pointer(graphs.order)
    start, stop = graphs.starts[example], graphs.starts[example + 1]
    place = start
    for candidate in range(start, stop):
        variable = candidate
        while variable <= candidate and 0 <= degrees[variable] <= 1:
            order[place] = variable
            place += 1
            had_neighbour = degrees[variable] == 1
            degrees[variable] = -1
            if not had_neighbour:
                break
            neighbour = partners[variable]
            degrees[neighbour] -= 1
            partners[neighbour] ^= variable
            variable = neighbour
    return place == stop


@kernel
def arrange(graphs: Graphs, scratch: Integers) -> None:
    """Fill in all that follows from the ends. `first_link` and `scratch`, of shape (2, variables), begin as zeros."""
    ends, first_link, first_later = pointer(graphs.ends), pointer(graphs.first_link), pointer(graphs.first_later)
    count = len(graphs.order)
    degrees, partners = pointer(scratch), advance(pointer(scratch), count)
    for link in range(len(graphs.ends)):
        degrees[ends[link]] += 1
        partners[ends[link]] ^= ends[link ^ 1]
    for variable in range(count):
        first_link[variable + 1] = first_link[variable] + degrees[variable]
    for example in range(len(graphs.is_forest)):
        graphs.is_forest[example] = _peel(graphs, example, degrees, partners)
        if not graphs.is_forest[example]:
            for variable in range(graphs.starts[example], graphs.starts[example + 1]):
                graphs.order[variable] = variable

    places, last_free = degrees, partners
    for place in range(count):
        variable = graphs.order[place]
        places[variable] = place
        first_later[variable] = first_link[variable]
        last_free[variable] = first_link[variable + 1] - 1
    for link in range(len(graphs.ends)):
        variable = ends[link]
        if places[ends[link ^ 1]] < places[variable]:
            graphs.links[first_later[variable]] = link
            first_later[variable] += 1
        else:
            graphs.links[last_free[variable]] = link
            last_free[variable] -= 1


@inline
def _table_of(graphs: Graphs, work: Work, link: int) -> tuple[Pointer, float]:
    """The edge's table as that end sees it, up to the factor that comes with it."""
    size = work.table.size
    views = advance(pointer(work.views), (link & 1) * size)
    values, columns, count = row_of(graphs.edge_features, link >> 1)
    if count == 1:
        return advance(views, columns[0] * 2 * size), values[0]
    for first in range(0, size, WIDTH):
        entries = add_products(splat(0.0, WIDTH), graphs.edge_features, link >> 1, advance(views, first), 2 * size)
        store(pointer(work.table), first, entries)
    return pointer(work.table), 1.0


@inline
def _message_of(work: Work, link: int) -> Pointer:
    return advance(pointer(work.messages), (link >> 1) * len(work.belief))


@inline
def _gathered(graphs: Graphs, work: Work, unary: Floats, variable: int, first: int, last_link: int) -> Lanes:
    """A vector of the variable's own scores, plus the messages on its links before `last_link`."""
    states = unary.shape[1]
    total = load_where(pointer(unary), variable * states + first, is_label(first, states))
    for place in range(pointer(graphs.first_link)[variable], last_link):
        total = total + load(_message_of(work, pointer(graphs.links)[place]), first, WIDTH)
    return total


@inline
def _send(graphs: Graphs, work: Work, link: int, portion: float, soft: bool) -> float:
    """Replace the edge's message by one from a portion of the belief. Returns the maximum that was taken off it."""
    states, room = work.table.shape
    message, source = _message_of(work, link), pointer(work.source)
    for first in range(0, room, WIDTH):
        store(source, first, load(pointer(work.belief), first, WIDTH) * portion - load(message, first, WIDTH))
    table, factor = _table_of(graphs, work, link ^ 1)
    highest = splat(-np.inf, WIDTH)
    for first in range(0, room, WIDTH):
        best = splat(-np.inf, WIDTH)
        for label in range(states):
            best = maximum(best, multiply_add(load(table, label * room + first, WIDTH), factor, source[label]))
        if soft:
            total = splat(0.0, WIDTH)
            for label in range(states):
                scores = multiply_add(load(table, label * room + first, WIDTH), factor, source[label])
                total = total + exp_of_negative(scores - best)
            best = best + log_ratio(total, splat(1.0, WIDTH))
        store(message, first, best)
        highest = maximum(highest, without_padding(best, first, states))
    offset = max_lanes(highest)
    for first in range(0, room, WIDTH):
        store(message, first, load(message, first, WIDTH) - offset)
    return offset


@kernel
def sweep(
    graphs: Graphs, work: Work, unary: Floats, examples: Integers, forwards: bool, soft: bool, bounds: Floats
) -> None:
    """Send messages along the order, or against it, and write an upper bound on each example's best score.

    Args:
        soft: sum over labels instead of maximising. It is for forests.
    """
    states, room = work.table.shape
    for example in examples:
        start, stop = graphs.starts[example], graphs.starts[example + 1]
        bound = 0.0
        for step in range(stop - start):
            variable = pointer(graphs.order)[start + step if forwards else stop - 1 - step]
            first_link, last_link = pointer(graphs.first_link)[variable], pointer(graphs.first_link)[variable + 1]
            first_later = pointer(graphs.first_later)[variable]
            highest = splat(-np.inf, WIDTH)
            for first in range(0, room, WIDTH):
                belief = _gathered(graphs, work, unary, variable, first, last_link)
                store(pointer(work.belief), first, belief)
                highest = maximum(highest, without_padding(belief, first, states))

            chains = 1 if graphs.is_forest[example] else max(first_later - first_link, last_link - first_later, 1)
            portion = 1 / chains
            first_out, last_out = (first_later, last_link) if forwards else (first_link, first_later)
            if last_out - first_out < chains:
                bound += (1 - portion * (last_out - first_out)) * max_lanes(highest)
            for place in range(first_out, last_out):
                bound += _send(graphs, work, pointer(graphs.links)[place], portion, soft)
        bounds[example] = bound


@kernel
def decode(graphs: Graphs, work: Work, unary: Floats, examples: Integers, labels: Integers, scores: Floats) -> None:
    """After a sweep forwards, choose each label given the later ones, and write each example's score."""
    states, room = work.table.shape
    chosen, belief, coupling = pointer(labels), pointer(work.belief), pointer(work.source)
    for example in examples:
        score = 0.0
        for step in range(graphs.starts[example + 1] - 1, graphs.starts[example] - 1, -1):
            variable = pointer(graphs.order)[step]
            first_later = pointer(graphs.first_later)[variable]
            highest = splat(-np.inf, WIDTH)
            for first in range(0, room, WIDTH):
                pairs = splat(0.0, WIDTH)
                for place in range(first_later, pointer(graphs.first_link)[variable + 1]):
                    link = pointer(graphs.links)[place]
                    row = (link & 1) * states + chosen[pointer(graphs.ends)[link ^ 1]]
                    views = advance(pointer(work.views), row * room + first)
                    pairs = add_products(pairs, graphs.edge_features, link >> 1, views, 2 * states * room)
                total = without_padding(
                    _gathered(graphs, work, unary, variable, first, first_later) + pairs, first, states
                )
                store(coupling, first, pairs)
                store(belief, first, total)
                highest = maximum(highest, total)
            label = _first_at(belief, room, max_lanes(highest))
            chosen[variable] = label
            score += pointer(unary)[variable * states + label] + coupling[label]
        scores[example] = score


@inline
def _first_at(values: Pointer, room: int, highest: float) -> int:
    """The first place that holds the highest value."""
    for first in range(0, room, WIDTH):
        reaching = ~bits(load(values, first, WIDTH) < highest) & (2**WIDTH - 1)
        if reaching:
            return first + lowest_bit(reaching)
    return 0


@phase
def _add_softmax(scores: Pointer, states: int, room: int, weight: float, total: Pointer) -> None:
    """Add `weight` times the softmax of the scores, which are overwritten."""
    highest = splat(-np.inf, WIDTH)
    for first in range(0, room, WIDTH):
        highest = maximum(highest, without_padding(load(scores, first, WIDTH), first, states))
    offset = max_lanes(highest)
    mass = splat(0.0, WIDTH)
    for first in range(0, room, WIDTH):
        powers = exp_of_negative(without_padding(load(scores, first, WIDTH), first, states) - offset)
        store(scores, first, powers)
        mass = mass + powers
    factor = weight / sum_lanes(mass)
    for first in range(0, room, WIDTH):
        store(total, first, multiply_add(load(scores, first, WIDTH), factor, load(total, first, WIDTH)))


@kernel
def write_marginals(graphs: Graphs, work: Work, unary: Floats, examples: Integers, marginals: Floats) -> None:
    """After a soft sweep of forests: each variable's law given its later neighbour, averaged over that one's marginal.

    Args:
        marginals: zeros, of shape (variables, k), padded.
    """
    states, room = work.table.shape
    belief, scores = pointer(work.belief), pointer(work.source)
    for example in examples:
        for step in range(graphs.starts[example + 1] - 1, graphs.starts[example] - 1, -1):
            variable = graphs.order[step]
            first_later = graphs.first_later[variable]
            own = advance(pointer(marginals), variable * room)
            for first in range(0, room, WIDTH):
                store(belief, first, _gathered(graphs, work, unary, variable, first, first_later))
            if first_later == graphs.first_link[variable + 1]:
                _add_softmax(belief, states, room, 1.0, own)
                continue
            link = graphs.links[first_later]
            table, factor = _table_of(graphs, work, link)
            for other in range(states):
                for first in range(0, room, WIDTH):
                    entries = load(table, other * room + first, WIDTH)
                    store(scores, first, multiply_add(entries, factor, load(belief, first, WIDTH)))
                _add_softmax(scores, states, room, marginals[graphs.ends[link ^ 1], other], own)
