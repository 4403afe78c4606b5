"""The protocol, for solvers that work on one reduced model at a time and may stop short of a proof."""

import sys
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, Limits, checkpoint
from perturbmax.model._model import Model
from perturbmax.model._reduction import ReducedModel, reduce_model
from perturbmax.solvers._protocol import Solutions

_ROUNDING = 16 * sys.float_info.epsilon


class Found(NamedTuple):
    states: Integers
    upper_bound: float = np.inf
    proved: bool = False


class OneAtATime(ABC):
    def __init__(self, model: Model, limits: Limits) -> None:
        self._model, self._limits = reduce_model(model), limits

    @abstractmethod
    def search(self, model: ReducedModel) -> Found:
        """`model` is the prepared one with other unary scores."""

    def solve(self, offsets: Floats) -> Solutions:
        labels = np.empty(offsets.shape[:2], self._model.labels.dtype)
        optimal, bounds = np.zeros(len(offsets), bool), np.zeros(len(offsets))
        for row, own in enumerate(offsets):
            checkpoint()
            model = self._model.with_offsets(own)
            found = self.search(model)
            score = score_of(model, found.states)
            bound = min(found.upper_bound, _sum_of_maxima(model))
            labels[row], optimal[row] = model.to_labels(found.states), found.proved or meets(model, score, bound)
            bounds[row] = score if optimal[row] else bound
        return Solutions(labels, optimal, bounds)


def score_of(model: ReducedModel, states: Integers) -> float:
    return float(model.score(states[None])[0])


def meets(model: ReducedModel, score: float, bound: float) -> bool:
    """Whether a score is within rounding of an upper bound."""
    parts = (model.unary, *(group.tables.reshape(len(group.tables), -1) for group in model.groups))
    size = sum(float(np.abs(part).max(axis=1, where=part > -np.inf, initial=0).sum()) for part in parts)
    return score >= bound - _ROUNDING * (size + abs(model.constant))


def _sum_of_maxima(model: ReducedModel) -> float:
    tops = (group.tables.reshape(len(group.tables), -1).max(axis=1).sum() for group in model.groups)
    return model.constant + float(model.unary.max(axis=1).sum() + sum(tops))
