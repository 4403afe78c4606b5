"""Quick labels for many rows on one graph with loops: good enough to rank penalties, but not the MAP."""

import numpy as np

from perturbmax._core import Floats, Integers

_MOST_SWEEPS = 10


def locally_best_labels(cardinalities: Integers, edges: Integers, tables: Floats, scores: Floats) -> Integers:
    """By iterated conditional modes, for each row of unary scores, shape (rows, n, k)."""
    rows, variables, states = scores.shape
    links = _links(edges, tables, variables)
    is_absent = np.arange(states) >= cardinalities[:, None]
    unary = np.where(is_absent[..., None], -np.inf, scores.transpose(1, 2, 0))
    # The first sweep meets neighbours that are still undecided.
    beliefs = np.repeat(~is_absent / cardinalities[:, None], rows).reshape(variables * states, rows)
    labels = np.full((variables, rows), -1)
    for _ in range(_MOST_SWEEPS):
        before = labels.copy()
        for variable, own_links in enumerate(links):
            labels[variable] = (unary[variable] + own_links @ beliefs).argmax(axis=0)
            beliefs[variable * states : (variable + 1) * states] = np.arange(states)[:, None] == labels[variable]
        if (labels == before).all():
            break
    return labels.T


def _links(edges: Integers, tables: Floats, variables: int) -> Floats:
    """Shape (n, k, n * k): the score of each label beside each label of each other variable."""
    states = tables.shape[1]
    links = np.zeros((variables, states, variables, states))
    first, second = edges.T
    links[first, :, second] = tables
    links[second, :, first] = tables.transpose(0, 2, 1)
    return links.reshape(variables, states, -1)
