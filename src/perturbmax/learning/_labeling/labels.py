"""Labels of any classes, as numbers; and the list in which predictions come back."""

import math
import numbers
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perturbmax._core import Integers, InvalidInputError
from perturbmax.learning._inputs import Classes
from perturbmax.learning._labeling.batch import Batch


class Predictions(list[NDArray[Any]]):
    """One array for each example. `cross_val_predict` joins its folds with NumPy, which refuses ragged plain lists."""

    def __array_function__(self, function: Any, types: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if function is np.concatenate and all(isinstance(fold, Predictions) for fold in arguments[0]):
            arrays = list(chain.from_iterable(arguments[0]))
            if len({array.shape for array in arrays}) > 1:
                return np.fromiter(arrays, object, len(arrays))
        return np.empty(0).__array_function__(function, (np.ndarray,), arguments, options)


def read_labels(labellings: Sequence[Any], batch: Batch) -> tuple[Classes, Integers]:
    """The sorted classes, and each variable's position in them. There is one labelling for each example."""
    parts = []
    for number, (labelling, shape) in enumerate(zip(labellings, batch.shapes, strict=True)):
        flat = _flattened(labelling, shape, number)
        if len(flat):
            parts.append(flat)
    classes: Classes
    labels: Integers
    if parts and all(isinstance(part, np.ndarray) and part.dtype.kind in "biuf" for part in parts):
        classes, labels = np.unique(np.concatenate(parts), return_inverse=True)
    else:
        values = list(chain.from_iterable(part if isinstance(part, list) else part.tolist() for part in parts))
        classes, labels = _numbered(values, batch)
    for position, value in enumerate(classes.tolist()):
        if not _is_class(value):
            place = batch.place_of(int(np.argmax(labels == position)))
            raise InvalidInputError(f"{place}: the label is {value!r}; labels are names or whole numbers")
    return classes, labels


def _flattened(labelling: Any, shape: tuple[int, ...], number: int) -> list[Any] | NDArray[Any]:
    """A chain's list is left as it is, so that its labels may be tuples."""
    if isinstance(labelling, list | tuple | str) and len(shape) == 1:
        flat: list[Any] | NDArray[Any] = list(labelling)
        given: tuple[int, ...] = (len(flat),)
    else:
        array = np.asarray(labelling, object if isinstance(labelling, list | tuple) else None)
        flat, given = array.ravel(), array.shape
    if given != shape and given != (math.prod(shape),):
        raise InvalidInputError(f"example {number}: its labels must have the shape {shape}, not {given}")
    return flat


def _numbered(values: list[Any], batch: Batch) -> tuple[Classes, Integers]:
    try:
        distinct = set(values)
    except TypeError:
        variable = next(place for place, value in enumerate(values) if not _is_hashable(value))
        raise InvalidInputError(f"{batch.place_of(variable)}: {values[variable]!r:.40} is not one label") from None
    try:
        ordered = sorted(distinct)
    except TypeError:
        ordered = sorted(distinct, key=repr)
    positions = {value: position for position, value in enumerate(ordered)}
    return as_classes(ordered), np.fromiter(map(positions.__getitem__, values), np.int64, len(values))


def as_classes(values: list[Any]) -> Classes:
    """Of NumPy's own type if all are text or all are numbers, and otherwise objects."""
    is_text = all(type(value) in (str, np.str_) for value in values)
    if is_text or all(type(value) in (bool, int, float) or isinstance(value, np.number | np.bool_) for value in values):
        return np.array(values)
    return np.fromiter(values, object, len(values))


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _is_class(value: Any) -> bool:
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return float(value).is_integer()
    return value is not None and (value == value) is True  # pandas' NA and NaT equal nothing
