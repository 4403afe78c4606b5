"""A grid's table and weights as the kernels take them: scaled, and with 0 as each edge's best score."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from perturbmax._core import Floats, Limits
from perturbmax.model import Lattice

WIDTH = 8  # the labels in one vector
FORWARDS, BACKWARDS = 0, 1  # the ways of a message: to an edge's later end, and to its earlier one
WIDEST_BAND = 4  # on each side of the diagonal
FORBIDDEN = -1024.0  # stands for an edge's -inf, beside scores of at most 1. That is a relaxation, so bounds hold.

_HARD_WEIGHT = -1e30  # for a weight of -inf
_LIGHTEST = 1e-30  # keeps single precision clear of denormals
_MOST_LABELS_COMPARED = 512  # comparing every two rows takes k^3 steps
_EXPONENTS = 900  # of a scale, either way


class Tables(NamedTuple):
    """The first index of each array is an edge's form: twice whether its weight is negative, plus whether the
    message runs backwards. The sender's label comes next, and the receiver's last, padded to whole vectors.
    """

    rows: NDArray[Any]
    rivals: NDArray[Any]  # [form, a, b]: a sender's label b adds nothing unless it beats label a's score plus this
    diagonals: NDArray[Any]  # [form, d, b]: the entry for the sender's label b + d - radius; positive weights only
    radius: int  # of the band outside which every entry is `floor`; -1 if it would be too wide
    floor: float
    labels: int
    width: int
    fixed_vectors: tuple[int, ...] = ()  # if it has an entry for each vector, kernels are compiled for that width


class Scaling(NamedTuple):
    """An edge's score is `constant`'s share plus its scaled weight times its scaled table, over `scale`."""

    scale: float
    table_scale: float
    constant: float


def padded(labels: int) -> int:
    return -(-labels // WIDTH) * WIDTH


def band_radius(table: Floats) -> int:
    """See `Tables.radius`."""
    senders, receivers = np.nonzero(table != table.min())
    radius = int(np.abs(senders - receivers).max(initial=0))
    return radius if radius <= WIDEST_BAND else -1


def favours_agreement(lattice: Lattice) -> bool:
    """Whether every edge likes each label best beside itself, as in smoothing."""
    weights, table = lattice.edge_weights, lattice.table
    has_positive, has_negative = weights.max(initial=0.0) > 0, weights.min(initial=0.0) < 0
    if table is None or (has_positive and has_negative):
        return not has_negative
    signed = -table if has_negative else table
    return bool((signed.diagonal() >= np.maximum(signed.max(axis=0), signed.max(axis=1))).all())


def has_cliff(lattice: Lattice) -> bool:
    """Whether the table charges far more for a jump than for the ramp of single steps that it could replace.

    A grid of blocks has no room for such ramps, so it would be a poor guide.
    """
    table = lattice.table
    if table is None or len(table) < 3:
        return False
    if lattice.table_forbids:
        return True
    steps = (np.abs(table.diagonal(way) - table.diagonal()[1:]).max() for way in (-1, 1))
    return bool(np.ptp(table) > 2 * len(table) * max(steps))


def scaling_of(lattice: Lattice) -> Scaling:
    table, weights = lattice.label_table, lattice.edge_weights
    entries = table[table > -np.inf]
    is_hard = weights == -np.inf
    finite_weights = weights[~is_hard] if is_hard.any() else weights
    highest, lowest = (float(entries.max()), float(entries.min())) if entries.size else (0.0, 0.0)
    largest = (highest - lowest) * float(np.abs(finite_weights).max(initial=0.0))
    if lattice.table_forbids or is_hard.any():  # `FORBIDDEN` must outweigh the unary scores too, and any usual noise
        allowed = lattice.unary > -np.inf
        largest = max(largest, 1.0, lattice.unary.max() - lattice.unary.min(initial=np.inf, where=allowed))
    best_scores = highest * np.maximum(finite_weights, 0).sum() + lowest * np.minimum(finite_weights, 0).sum()
    return Scaling(_scale_for(largest), _scale_for(highest - lowest), lattice.constant + float(best_scores))


def _scale_for(size: float) -> float:
    """A power of two, which rounds nothing."""
    return 2.0 ** -min(max(math.frexp(size)[1], -_EXPONENTS), _EXPONENTS)


def scaled_weights(lattice: Lattice, weights: Floats, scaling: Scaling) -> Floats:
    """Of some edges. One too light to matter is dropped, which is a relaxation too, unless it forbids something."""
    scaled = np.maximum(weights * scaling.scale / scaling.table_scale, _HARD_WEIGHT)
    if lattice.table_forbids:
        return np.where(weights > 0, np.maximum(scaled, _LIGHTEST), 0.0)
    return np.where(np.abs(scaled) < _LIGHTEST, 0.0, scaled)


def tables_bytes(lattice: Lattice) -> int:
    """In both precisions, with what making them takes."""
    labels = lattice.unary.shape[-1]
    forms = 4 if lattice.edge_weights.min(initial=0.0) < 0 else 2
    return labels * padded(labels) * (24 * forms + 40)


def new_tables(lattice: Lattice, scaling: Scaling, limits: Limits) -> Tables:
    """In double precision."""
    table = lattice.label_table * scaling.table_scale
    signed = [table, -table] if lattice.edge_weights.min(initial=0.0) < 0 else [table]
    normalised = [own - (own.max() if own.max() > -np.inf else 0.0) for own in signed]
    forms = [form for own in normalised for form in (own, own.T)]
    labels, width, radius = len(table), padded(len(table)), band_radius(table)
    rows, rivals = np.zeros((2, len(forms), labels, width))
    diagonals = np.zeros((2, 2 * max(radius, 0) + 1, width))
    for number, form in enumerate(forms):
        rows[number, :, :labels] = form
        if radius < 0 or number >= len(diagonals):
            _compare_rows(form, rivals[number, :, :labels], limits)
            continue
        for shift in range(-radius, radius + 1):
            entries, first = form.diagonal(-shift), max(-shift, 0)
            diagonals[number, shift + radius, first : first + len(entries)] = entries
    return Tables(rows, rivals, diagonals, radius, float(forms[0].min()), labels, width)


def _compare_rows(form: Floats, rivals: Floats, limits: Limits) -> None:
    """The least by which each row exceeds each other row anywhere; or, for many labels, something below that."""
    if len(form) > _MOST_LABELS_COMPARED:
        rivals[:] = form.min(axis=1, keepdims=True)
        return
    is_allowed = form > -np.inf
    differences = np.zeros(form.shape)  # where the other row forbids, it has nothing to add
    for label, row in enumerate(form):
        limits.check_time("comparing the labels")
        np.subtract(row, form, out=differences, where=is_allowed)
        rivals[label] = differences.min(axis=1)


def in_precision(tables: Tables, dtype: DTypeLike) -> Tables:
    return tables._replace(
        rows=tables.rows.astype(dtype), rivals=tables.rivals.astype(dtype), diagonals=tables.diagonals.astype(dtype)
    )
