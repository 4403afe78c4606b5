"""Gaussian mixtures as GrabCut fits them: cluster, then one Gaussian for each cluster.

scikit-learn's take several times an interactive stroke's whole time.
"""

from typing import Any

import numpy as np

_FITTED_POINTS = 2500
_ITERATIONS = 4


def monomials(points: Any) -> Any:
    """Every product of two of (1, features), shape (terms, points): a Gaussian's log density is linear in them."""
    rows = np.vstack([np.ones(len(points), np.float32), points.T.astype(np.float32)])
    first, second = np.triu_indices(len(rows))
    return rows[first] * rows[second]


def nearest(points: Any, centres: Any) -> Any:
    return (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)


def cluster(points: Any, count: int) -> tuple[Any, Any]:
    """Evenly spaced points, and their centres. Starts by splitting the widest cluster, so it needs no seed."""
    points = points[:: max(1, len(points) // _FITTED_POINTS)].astype(float)
    parts = [points]
    while len(parts) < count:
        spreads = [len(part) * part.var(axis=0).sum() for part in parts]
        if max(spreads) < 1e-6:
            break
        part = parts.pop(int(np.argmax(spreads)))
        centred = part - part.mean(axis=0)
        side = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
        parts += [part[side], part[~side]]
    centres = np.array([part.mean(axis=0) for part in parts])
    for _ in range(_ITERATIONS):
        members = np.eye(len(centres))[nearest(points, centres)]
        members = members[:, members.any(axis=0)]
        centres = members.T @ points / members.sum(axis=0)[:, None]
    return points, centres


def log_density(examples: Any, terms: Any, components: int, floor: float) -> Any:
    """At the points whose `monomials` are `terms`. `floor` is added to every variance, so one pixel is enough."""
    points, centres = cluster(examples, components)
    owners, size, forms = nearest(points, centres), points.shape[1], []
    for part in (points[owners == owner] for owner in np.unique(owners)):
        mean = part.mean(axis=0)
        covariance = (part - mean).T @ (part - mean) / len(part) + floor * np.eye(size)
        shift = np.column_stack([-mean, np.eye(size)])
        form = -shift.T @ np.linalg.solve(covariance, shift) / 2
        form[0, 0] += np.log(len(part) / len(points)) - np.linalg.slogdet(covariance)[1] / 2
        forms.append((2 * form - np.diag(form.diagonal()))[np.triu_indices(size + 1)])
    scores = np.array(forms, np.float32) @ terms
    top = scores.max(axis=0)
    return top + np.log(np.exp(np.maximum(scores - top, -30)).sum(axis=0))
