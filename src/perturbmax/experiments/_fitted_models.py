"""Binary models fitted to real data that packages ship. All are narrow enough for exact marginals."""

from collections.abc import Iterator

import numpy as np

import perturbmax as pm
from perturbmax import learning
from perturbmax._core import Bools, Floats, Integers, LazyModule
from perturbmax.experiments._datasets import yeast
from perturbmax.experiments._photographs import FREE_PHOTOGRAPHS, free_photograph
from perturbmax.model import EDGE_ENDS, GridModel, as_pairs
from perturbmax.segmentation import inner_boundary, segment

_datasets = LazyModule("sklearn.datasets")
_linear_model = LazyModule("sklearn.linear_model")

_DIGITS = 10
_DIGIT_SHAPE = (8, 8)
_DARK = 8  # of the digits' 16 grey levels
_PATCH = 12  # pixels on a side, with the fixed frame


def _yeast_rows(count: int, rng: np.random.Generator) -> Iterator[pm.Model]:
    """The models of some test rows, under the pseudo-max classifier with its default penalties."""
    train, test = yeast()
    classifier = learning.PseudoMaxClassifier().fit(*train)
    for example in rng.choice(len(test.features), count):
        yield classifier.model_for(test.features[example])


def _digit_grids(count: int, rng: np.random.Generator) -> Iterator[pm.Model]:
    """Ising grids of the handwritten digits of Alpaydin and Kaynak. Each is fitted to half of one digit's images."""
    digits = _datasets.load_digits()
    edges = as_pairs(pm.spin_glass(_DIGIT_SHAPE, rng=0), None)
    for number in range(count):
        images = rng.permutation(digits.data[digits.target == number % _DIGITS])
        yield _by_pseudo_likelihood(np.where(images[: len(images) // 2] >= _DARK, 1, -1), edges)


def _by_pseudo_likelihood(spins: Integers, edges: Integers) -> pm.Model:
    """One penalised logistic regression of every spin on its neighbours, with a weight for each field and edge."""
    images, count = spins.shape
    numbers = count + np.arange(len(edges))
    inputs = np.zeros((images, count, count + len(edges)))
    inputs[:, np.arange(count), np.arange(count)] = 1
    inputs[:, edges[:, 0], numbers] = spins[:, edges[:, 1]]
    inputs[:, edges[:, 1], numbers] = spins[:, edges[:, 0]]
    regression = _linear_model.LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    regression.fit(inputs.reshape(images * count, -1), spins.ravel())
    fields, couplings = np.split(regression.coef_[0] / 2, [count])  # a spin's log odds are twice its local field
    return pm.pairwise_model(np.outer(fields, [-1, 1]), edges, couplings[:, None, None] * (2 * np.eye(2) - 1))


def _photograph_patches(count: int, rng: np.random.Generator) -> Iterator[pm.Model]:
    """Squares of the segmentation models of real photographs, each around a random point of the boundary."""
    for name, numbers in zip(FREE_PHOTOGRAPHS, np.array_split(range(count), len(FREE_PHOTOGRAPHS)), strict=True):
        if len(numbers) == 0:
            return
        model = segment(*free_photograph(name), samples=1).model
        mask = pm.maximize(model).labels.astype(bool)
        half = _PATCH // 2
        corners = np.argwhere(inner_boundary(mask)[half:-half, half:-half])
        for top, left in rng.choice(corners, len(numbers)):
            yield _patch(model, mask, (slice(top, top + _PATCH), slice(left, left + _PATCH)))


def _patch(model: GridModel, mask: Bools, square: tuple[slice, slice]) -> pm.Model:
    """The model of a square, given that the pixels of its frame have the mask's labels."""
    unary = model.unary[square].astype(float)
    is_frame = np.pad(np.zeros((_PATCH - 2, _PATCH - 2), bool), 1, constant_values=True)
    unary[is_frame & mask[square], 0] = -np.inf
    unary[is_frame & ~mask[square], 1] = -np.inf
    top, left = square[0].start, square[1].start
    weights: dict[str, Floats] = {}
    for direction, whole in model.weights.items():
        rows, columns = is_frame[EDGE_ENDS[direction][0]].shape
        weights[direction] = whole[top : top + rows, left : left + columns]
    return pm.grid_model(unary, **weights)


FAMILIES = {"yeast": _yeast_rows, "digits": _digit_grids, "photographs": _photograph_patches}
