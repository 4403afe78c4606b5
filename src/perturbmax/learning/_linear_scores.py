"""How the training kernels hold linear scores on centred features, without ever centring a sparse row.

A unit is one label of one variable. Its slopes are `sums[unit] - totals[unit] * centre`, and its
intercept is `totals[unit]` times a constant. Dense rows are stored centred, so for them the centre is zero.
"""

from typing import NamedTuple

from perturbmax._core import Floats, Integers

WIDTH = 16  # of the kernels' vectors


def padded(length: int) -> int:
    """The length, rounded up to whole vectors."""
    return length + -length % WIDTH


class Rows(NamedTuple):
    """The examples' features, laid out as a CSR matrix. A dense row is padded to whole vectors."""

    values: Floats
    columns: Integers  # empty if the rows are dense
    starts: Integers
    along_centre: Floats  # each row's product with the centre
    norms: Floats  # squared, of the centred row with its intercept feature
    constant: float  # the same for a row of zeros
    shares: Floats  # how much each row counts; their mean is 1


class Weights(NamedTuple):
    """All that training learns."""

    sums: Floats  # (n * k, padded features)
    totals: Floats  # (n * k,)
    along_centre: Floats  # each row of `sums` times the centre
    pairs: Floats  # (edges, k, k)


class Steps(NamedTuple):
    """How far a unit of dual mass moves the weights: 1 / (examples * penalty)."""

    unary: float
    pair: float
