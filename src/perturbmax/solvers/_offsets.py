"""Checks on the values of a user's offsets."""

import numpy as np

from perturbmax._core import Floats, Integers, InvalidInputError

_LARGEST = 1e290  # as for a model's scores, so that no sum overflows


def checked_offsets(offsets: Floats, cardinalities: Integers | None, name: str) -> tuple[Floats, float]:
    """Offsets that are finite throughout, and the distance from their lowest to their highest.

    Args:
        offsets: shape (size, terms, entries).
        cardinalities: each term's real entries. The padding beyond them may hold anything.
        name: of the argument, for the error.
    """
    lowest, highest = offsets.min(), offsets.max()
    if not (lowest >= -_LARGEST and highest <= _LARGEST):
        if cardinalities is not None:
            offsets = np.where(np.arange(offsets.shape[2]) < cardinalities[:, None], offsets, 0.0)
        if not np.isfinite(offsets).all():
            raise InvalidInputError(f"{name} must be finite; to forbid a label, condition the model")
        offsets = offsets.clip(-_LARGEST, _LARGEST)
        lowest, highest = offsets.min(), offsets.max()
    return offsets, float(max(highest, 0.0) - min(lowest, 0.0))


def total_ranges(offsets: Floats) -> Floats:
    """For each row, at least the most that it can add to one labelling's score and not to another's."""
    return (offsets.max(axis=2, initial=0.0) - offsets.min(axis=2, initial=0.0)).sum(axis=1)
