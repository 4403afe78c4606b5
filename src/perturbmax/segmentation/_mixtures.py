"""Gaussian mixtures as GrabCut fits them: cluster, then one Gaussian for each cluster.

scikit-learn's take several times an interactive stroke's whole time.
"""

import numpy as np

from perturbmax._core import Floats, Integers, Singles
from perturbmax.segmentation._images import Reals

_FITTED_POINTS = 2500
_ITERATIONS = 4
_LEAST_SPREAD = 1e-6  # a cluster with less is one colour, and is not split
_LOWEST_EXPONENT = -30  # a component this far behind adds nothing, and denormal numbers are slow


def monomials(points: Reals) -> Singles:
    """Every product of two of (1, features), shape (terms, points): a Gaussian's log density is linear in them."""
    rows = np.vstack([np.ones(len(points), np.float32), points.T.astype(np.float32)])
    first, second = np.triu_indices(len(rows))
    return rows[first] * rows[second]


def log_density(examples: Reals, terms: Singles, components: int, floor: float) -> Singles:
    """The log density, less a constant, of a mixture fitted to some examples.

    Args:
        examples: shape (count, features).
        terms: the `monomials` of the points at which to give it.
        components: the most Gaussians to fit.
        floor: added to every variance, so that one example is enough.
    """
    points = _thinned(examples)
    owners = _nearest(points, _centres(points, components))
    coefficients = []
    for owner in np.unique(owners):
        members = points[owners == owner]
        coefficients.append(_gaussian(members, len(members) / len(points), floor))
    scores = np.array(coefficients, np.float32) @ terms
    top = scores.max(axis=0)
    total = np.exp(np.maximum(scores - top, _LOWEST_EXPONENT)).sum(axis=0)
    return top + np.log(total)


def clusters(points: Reals, count: int) -> Integers:
    """Each point's cluster, of at most `count`."""
    return _nearest(points, _centres(_thinned(points), count))


def _gaussian(members: Floats, share: float, floor: float) -> Floats:
    """The coefficient of each monomial in ln(share * density)."""
    size = members.shape[1]
    mean = members.mean(axis=0)
    covariance = (members - mean).T @ (members - mean) / len(members) + floor * np.eye(size)
    centring = np.column_stack([-mean, np.eye(size)])  # takes (1, x) to x - mean
    form = -centring.T @ np.linalg.solve(covariance, centring) / 2
    form[0, 0] += np.log(share) - np.linalg.slogdet(covariance).logabsdet / 2
    folded = 2 * form - np.diag(form.diagonal())  # each product of two different terms occurs twice
    return folded[np.triu_indices(size + 1)]


def _thinned(points: Reals) -> Floats:
    stride = max(1, len(points) // _FITTED_POINTS)
    return points[::stride].astype(float)


def _nearest(points: Reals, centres: Floats) -> Integers:
    """A point's own norm is the same for every centre, so it is left out."""
    return (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)


def _centres(points: Floats, count: int) -> Floats:
    """A few steps of k-means."""
    centres = np.array([part.mean(axis=0) for part in _split(points, count)])
    for _ in range(_ITERATIONS):
        membership = np.eye(len(centres))[_nearest(points, centres)]
        membership = membership[:, membership.any(axis=0)]
        centres = membership.T @ points / membership.sum(axis=0)[:, None]
    return centres


def _split(points: Floats, count: int) -> list[Floats]:
    """Cut the widest part across its main axis, again and again. Unlike a random start, it needs no seed."""
    parts = [points]
    while len(parts) < count:
        spreads = [len(part) * part.var(axis=0).sum() for part in parts]
        if max(spreads) < _LEAST_SPREAD:
            break
        widest = parts.pop(int(np.argmax(spreads)))
        centred = widest - widest.mean(axis=0)
        main_axis = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
        is_ahead = centred @ main_axis > 0
        parts += [widest[is_ahead], widest[~is_ahead]]
    return parts
