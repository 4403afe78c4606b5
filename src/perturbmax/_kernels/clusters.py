"""Swendsen-Wang updates, with fields. Labels have shape (n, LANES), one chain in each column."""

import math
from typing import Any

import numpy as np

from perturbmax._core import LANES
from perturbmax._core.compiled import inline, kernel, pointer, positions, store, uniform


@inline
def _root(parents: Any, variable: int) -> int:
    while parents[variable] != variable:
        parents[variable] = parents[parents[variable]]
        variable = parents[variable]
    return variable


@inline
def _bond(edges: Any, bonds: Any, labels: Any, draws: Any, parents: Any) -> None:
    """`bonds` holds each edge's chance of a bond when it is satisfied: negative if it wants its ends to differ."""
    for variable in range(len(parents)):
        parents[variable] = variable
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        if draws[edge] < (bonds[edge] if labels[first] == labels[second] else -bonds[edge]):
            parents[_root(parents, first)] = _root(parents, second)


@inline
def _draw_shift(scores: Any, draw: float) -> int:
    top, total = -np.inf, 0.0
    for shift in range(len(scores)):
        top = max(top, scores[shift])
    for shift in range(len(scores)):
        total += math.exp(scores[shift] - top)
        scores[shift] = total
    shift = 0
    while scores[shift] < draw * total:
        shift += 1
    return shift


@inline
def _shift_clusters(unary: Any, labels: Any, draws: Any, parents: Any, scores: Any) -> None:
    """Turn each cluster's labels by one amount, which keeps its bonds satisfied, drawn by the cluster's fields."""
    count, states = unary.shape
    for entry in range(scores.size):
        pointer(scores)[entry] = 0.0
    for variable in range(count):
        root = parents[variable] = _root(parents, variable)
        for shift in range(states):
            scores[root, shift] += unary[variable, _turned(labels[variable], shift, states)]
    for variable in range(count):
        if parents[variable] == variable:
            scores[variable, 0] = _draw_shift(scores[variable], draws[variable])
    for variable in range(count):
        labels[variable] = _turned(labels[variable], np.int64(scores[parents[variable], 0]), states)


@inline
def _turned(label: int, shift: int, states: int) -> Any:
    return np.int64(label) + shift - (states if label + shift >= states else 0)


@kernel
def update(unary: Any, edges: Any, bonds: Any, labels: Any, key: Any, sweeps: int, scratch: Any, trace: Any) -> None:
    """Update every chain `sweeps` times for each row of `trace`, and record it there."""
    draws, parents, scores = scratch
    for number in range(len(trace) * sweeps):
        for chain in range(LANES):
            for start in range(0, len(draws), LANES):
                store(pointer(draws), start, uniform(positions(key, (number * LANES + chain) * len(draws) + start, 1)))
            _bond(edges, bonds, labels[:, chain], draws[len(unary) :], parents)
            _shift_clusters(unary, labels[:, chain], draws, parents, scores)
            for variable in range(len(labels)):
                trace[number // sweeps, variable, chain] = labels[variable, chain]
