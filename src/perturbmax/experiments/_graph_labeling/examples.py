"""Random chains and grids, whose labels go with their neighbours' and show only faintly in their features."""

from typing import Any, NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, LazyModule

_ndimage = LazyModule("scipy.ndimage")

_CONCENTRATION = 0.3  # of each row of transitions; below 1, a label has few likely successors
_BLUR = 2.0  # in pixels; it sets the size of a grid's regions


class Labelled(NamedTuple):
    """Examples as `GraphLabeler.fit` takes them."""

    examples: list[Any]
    labels: list[Integers]

    def without_edges(self) -> "Labelled":
        """The same variables, each on its own."""
        return self._replace(examples=[(features, np.zeros((0, 2), int)) for features in self.examples])


class Source:
    """One distribution of examples. A variable's features are its label's own unit vector, plus normal noise."""

    def __init__(self, labels: int, features: int, noise: float, rng: np.random.Generator) -> None:
        directions = rng.normal(size=(labels, features))
        self._means = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        self._noise = noise
        self._transition_scores = np.log(rng.dirichlet(np.full(labels, _CONCENTRATION), labels))

    def chains(self, count: int, length: int, rng: np.random.Generator) -> Labelled:
        """Markov chains, whose lengths vary around this one."""
        return self._with_features([self._walk(_around(length, rng), rng) for _ in range(count)], rng)

    def grids(self, count: int, side: int, rng: np.random.Generator) -> Labelled:
        """Each pixel has the label whose blurred noise is highest there. Heights and widths vary around `side`."""
        shapes = [(_around(side, rng), _around(side, rng), len(self._means)) for _ in range(count)]
        fields = [_ndimage.gaussian_filter(rng.normal(size=shape), (_BLUR, _BLUR, 0)) for shape in shapes]
        return self._with_features([field.argmax(axis=2) for field in fields], rng)

    def _walk(self, length: int, rng: np.random.Generator) -> Integers:
        """By the Gumbel-max trick, each step holds a successor for every label."""
        count = len(self._means)
        steps = (self._transition_scores + rng.gumbel(size=(length - 1, count, count))).argmax(axis=2)
        labels = [int(rng.integers(count))]
        for successors in steps.tolist():
            labels.append(successors[labels[-1]])
        return np.array(labels)

    def _with_features(self, labellings: list[Integers], rng: np.random.Generator) -> Labelled:
        examples: list[Floats] = [rng.normal(self._means[labels], self._noise) for labels in labellings]
        return Labelled(examples, labellings)


def _around(size: int, rng: np.random.Generator) -> int:
    return int(rng.integers(size - size // 3, size + size // 3, endpoint=True))
