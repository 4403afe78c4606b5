"""Standardised features that stay sparse, and that leave indicators as they are."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from perturbmax._core import Floats
from perturbmax.learning._inputs import Features, stored_values

_CONSTANT = 1e-12  # a deviation below this share of the mean is only rounding


class Scaling(NamedTuple):
    """A standardised feature is (x - centre) / scale."""

    centre: Floats
    scale: Floats

    @classmethod
    def none(cls, width: int) -> "Scaling":
        return cls(np.zeros(width), np.ones(width))

    @classmethod
    def of(cls, features: Features, shares: Floats, *, may_centre: bool) -> "Scaling":
        """Dense and sparse features get the same one.

        A column of zeros and ones is left alone: dividing by its deviation would let a rare word outweigh all else.
        A column that is mostly filled is centred and given unit variance, which at most doubles its entries.
        Any other is divided by the root mean square of the entries that it has.

        Args:
            shares: each row's weight. They sum to 1.
            may_centre: if not, every column is taken for mostly empty.
        """
        centre, scale = cls.none(features.shape[1])
        stored = stored_values(features)
        is_other = (stored != 0) & (stored != 1)
        if not is_other.any():
            return cls(centre, scale)
        is_indicator = shares @ _with_entries(features, is_other) == 0
        filled_share = shares @ _with_entries(features, stored != 0)
        mean_square = shares @ _with_entries(features, stored**2)
        is_scaled = ~is_indicator & (mean_square > 0)
        scale[is_scaled] = np.sqrt(mean_square[is_scaled] / filled_share[is_scaled])
        if may_centre:
            centred = np.flatnonzero(is_scaled & (filled_share > 0.5))
            columns = features[:, centred] if isinstance(features, np.ndarray) else features[:, centred].toarray()
            centre[centred] = shares @ columns
            columns -= centre[centred]
            deviation = np.sqrt(shares @ np.square(columns, out=columns))
            scale[centred] = np.where(deviation > _CONSTANT * scale[centred], deviation, scale[centred])
        return cls(centre, scale)

    def apply(self, features: Features) -> Features:
        """It may return the very array that it was given."""
        centred = np.flatnonzero(self.centre)
        if not len(centred) and (self.scale == 1).all():
            return features
        if isinstance(features, np.ndarray):
            return (features - self.centre) / self.scale
        ones = sparse.csr_array(np.ones((features.shape[0], 1)))
        shifted = features - ones @ sparse.csr_array(self.centre[None])
        return _with_entries(shifted, shifted.data / self.scale[shifted.indices])


def _with_entries(features: Features, entries: np.ndarray) -> Features:
    """A matrix with other values in the places that `features` stores."""
    if isinstance(features, np.ndarray):
        return entries
    return sparse.csr_array((entries.astype(float, copy=False), features.indices, features.indptr), features.shape)


def squared_norms(features: Features) -> Floats:
    """Of each row."""
    if isinstance(features, np.ndarray):
        return np.einsum("rc,rc->r", features, features)
    return _with_entries(features, features.data**2) @ np.ones(features.shape[1])
