"""What the estimators take from their users: features, label columns of any type, and random states."""

import numbers
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from perturbmax._core import Floats, Integers, InvalidInputError, RandomSource, as_floats, check_shape, first_true

Features: TypeAlias = Floats | sparse.csr_array  # checked, of shape (examples, features)
Classes: TypeAlias = NDArray[np.generic]  # the user's own labels: numbers, text or objects
RandomState: TypeAlias = "RandomSource | np.random.RandomState"


def seed_of(random_state: RandomState) -> RandomSource:
    """scikit-learn's users also pass legacy generators."""
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(2**31)
    return random_state


def stored_values(features: Features) -> Floats:
    """All entries of a dense matrix, or those that a sparse one holds."""
    return features if isinstance(features, np.ndarray) else features.data


def as_weights(sample_weight: ArrayLike | None, count: int) -> Floats:
    """One for each of so many examples: finite, none negative, and not all zero. A single number serves them all."""
    weights = as_floats(1.0 if sample_weight is None else sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(count, weights)
    check_shape(weights, (count,), "sample_weight")
    is_usable = (weights >= 0) & (weights < np.inf)
    if not is_usable.all():
        first = first_true(~is_usable)
        raise InvalidInputError(f"sample_weight[{first}] is {weights[first]:g}, but must be finite and at least 0")
    if not weights.any():
        raise InvalidInputError("sample_weight is zero for every example, but some weight must be above zero")
    return weights


def check_not_ragged(rows: Any, name: str) -> None:
    """NumPy's own error would name neither the row nor the remedy."""
    is_objects = getattr(rows, "ndim", 0) == 1 and rows.dtype == object
    if not (isinstance(rows, list | tuple) or is_objects):
        return
    lengths = np.array([_length_of(row) for row in rows])
    differs = lengths != lengths[:1]
    if differs.any():
        row = first_true(differs)
        cause = f"row {row} of {name} has the length {lengths[row]}, but row 0 has {lengths[0]}"
        raise InvalidInputError(f"{cause}; for examples of different sizes, use GraphLabeler")


def _length_of(row: Any) -> int:
    """A single value counts as 1."""
    if isinstance(row, list | tuple):
        return len(row)
    return row.shape[0] if getattr(row, "ndim", 0) else 1


def label_table(y: Any, *, ensure_2d: bool) -> tuple[Classes, list[object] | None]:
    """Labels as an array, and their columns' names if they came in a data frame."""
    check_not_ragged(y, "the labels")
    names = list(y.columns) if hasattr(y, "columns") else None
    if sparse.issparse(y):
        y = y.toarray()
    elif names and hasattr(y, "iloc") and not _has_one_plain_type(y):
        y = y.astype(object).where(y.notna(), None)  # scikit-learn would try to make numbers of them all
    return check_array(y, dtype=None, ensure_2d=ensure_2d, ensure_all_finite=False), names


def _has_one_plain_type(frame: Any) -> bool:
    return len(set(frame.dtypes)) == 1 and isinstance(frame.dtypes.iloc[0], np.dtype)


def encode_labels(columns: Classes, names: Sequence[object] | None = None) -> tuple[list[Classes], Integers]:
    """Each column's sorted classes, and the labels as positions in them. A data frame's columns have `names`."""
    classes = []
    codes = []
    for number, column in enumerate(columns.T):
        if column.dtype.kind not in "biuUS":
            place = f"label column {number if names is None else repr(names[number])}"
            _check_finite(column, place)
            if column.dtype == object and (names is not None or isinstance(column[0], numbers.Real)):
                column = np.array(column.tolist())  # the other columns cost this one its type
            _check_discrete(column, place)
        values, positions = np.unique(column, return_inverse=True)
        classes.append(values)
        codes.append(positions)
    return classes, np.stack(codes, axis=1)


def decode_labels(classes: list[Classes], labels: Integers) -> Classes:
    """The reverse of `encode_labels`. Where text stands beside numbers, the array holds objects."""
    columns = [own[column] for own, column in zip(classes, labels.T, strict=True)]
    is_text = [column.dtype.kind in "USO" for column in columns]
    if any(is_text) and not all(is_text):
        columns = [column.astype(object) for column in columns]
    return np.stack(columns, axis=1)


def _check_finite(column: Classes, place: str) -> None:
    for value in set(column.tolist()):
        is_nan = value != value  # it need not be a number, so `isnan` will not do
        if value is None or is_nan or value in (np.inf, -np.inf):
            raise InvalidInputError(f"{place} contains NaN or infinity")


def _check_discrete(column: Classes, place: str) -> None:
    try:
        check_classification_targets(column)
    except ValueError as error:
        raise InvalidInputError(f"{place}: {error}") from None
