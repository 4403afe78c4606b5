"""Some perturb-max samples, with the noise that made them."""

from dataclasses import dataclass

import numpy as np

from perturbmax._core import Floats, Integers, LazyModule, UnsupportedModelError
from perturbmax.model import Model, score_rows
from perturbmax.solvers import Solutions

_kernel = LazyModule("._kernel", __package__)


@dataclass(frozen=True)
class Batch:
    """Some draws of a sampler's noise, with the solver's answers for them.

    Attributes:
        model: the unperturbed one.
        noise: shape (size, *noise_shape), with the scale applied.
        solutions: the solver's.
        choices: shape (size, terms): the entry of each noise term that the labels take.
    """

    model: Model
    noise: Floats
    solutions: Solutions
    choices: Integers

    @property
    def labels(self) -> Integers:
        """Shape (size, n)."""
        return self.solutions.labels

    def chosen_noise(self) -> Floats:
        """The sum of the noise on each sample's labels."""
        totals = np.empty(len(self.noise))
        _kernel.sum_chosen(self.noise, self.choices, totals)
        return totals

    def scores(self) -> Floats:
        """The perturbed score of each sample's labels."""
        return score_rows(self.model, self.labels) + self.chosen_noise()

    def maxima(self) -> Floats:
        """Each sample's perturbed maximum V or, where the solver did not prove its labels best, its bound on V."""
        return maxima_from(self.solutions, self.scores())


def maxima_from(solutions: Solutions, scores: Floats) -> Floats:
    """`Batch.maxima`, for a caller that has the perturbed scores."""
    if np.all(solutions.optimal):
        maxima = scores
    else:
        bounds = np.inf if solutions.upper_bounds is None else solutions.upper_bounds
        maxima = np.where(solutions.optimal, scores, np.maximum(bounds, scores))
    if maxima.max() == np.inf:
        raise UnsupportedModelError(
            "the solver proved neither its labels best nor an upper bound, so it cannot bound ln Z"
        )
    if maxima.min() == -np.inf:
        raise UnsupportedModelError("the solver calls labels best that the model forbids, so it cannot bound ln Z")
    return maxima
