"""Checks at the public boundary. The private core trusts what has passed them."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from perturbmax._core._arrays import Floats, Integers, first_index, frozen
from perturbmax._core._errors import InvalidInputError

RandomSource: TypeAlias = "int | np.random.Generator | np.random.SeedSequence | None"

# Sums over any model that fits in memory then stay finite.
LARGEST_SCORE = 1e290


def as_floats(values: ArrayLike, name: str) -> Floats:
    """An array of doubles. `name` says in an error which argument it was, here and below."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InvalidInputError(f"{name} must be a rectangular array of real numbers") from None


def find_bad_score(scores: Floats) -> tuple[int, ...] | None:
    """The index of the first entry that is neither -inf nor a number of usable size."""
    if scores.size == 0 or (scores.max() <= LARGEST_SCORE and scores.min() >= -LARGEST_SCORE):
        return None
    bad = ~((np.abs(scores) <= LARGEST_SCORE) | (scores == -np.inf))
    return first_index(bad) if bad.any() else None


def bad_score_error(place: str, score: float) -> InvalidInputError:
    """The error for what `find_bad_score` found at `place`."""
    shown = "NaN" if math.isnan(score) else f"{score:g}"
    return InvalidInputError(
        f"{place} is {shown}; a score is a number within +-{LARGEST_SCORE:g}, or -inf to forbid a state"
    )


def checked_scores(values: ArrayLike, name: str) -> Floats:
    """Doubles that are all usable as scores. It may be the caller's own array."""
    array = as_floats(values, name)
    if (index := find_bad_score(array)) is not None:
        raise bad_score_error(f"{name}{list(index)}", array[index])
    return array


def as_scores(values: ArrayLike, name: str) -> Floats:
    """A read-only copy, which no caller can change."""
    return frozen(checked_scores(values, name).copy())


def as_integers(values: ArrayLike, name: str) -> Integers:
    """An integer array. Booleans and whole floats will do."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InvalidInputError(f"{name} must be a rectangular array of whole numbers") from None
    if array.dtype.kind in "iu":
        return array
    if array.dtype.kind == "b":
        return array.astype(np.int8)
    if array.dtype.kind == "f" and np.all((np.abs(array) < 2**53) & (array == np.floor(array))):
        return array.astype(np.int64)
    raise InvalidInputError(f"{name} must be whole numbers")


def check_shape(array: NDArray[Any], expected: tuple[int, ...], name: str) -> None:
    """Refuse an array of any other shape."""
    if array.shape != expected:
        raise InvalidInputError(f"{name} must have shape {expected}, not {array.shape}")


def as_count(value: object, name: str, *, least: int = 1) -> int:
    """A whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InvalidInputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def as_positive(value: object, name: str, *, or_zero: bool = False) -> float:
    """A finite number above zero or, with `or_zero`, at zero."""
    if isinstance(value, numbers.Real):
        number = float(value)
        if 0 < number < math.inf or (or_zero and number == 0):
            return number
    wanted = "zero or a positive number" if or_zero else "a positive number"
    raise InvalidInputError(f"{name} must be {wanted}, not {value!r}")


def as_probability(value: object, name: str) -> float:
    """A number strictly between 0 and 1."""
    if isinstance(value, numbers.Real) and 0 < float(value) < 1:
        return float(value)
    raise InvalidInputError(f"{name} must lie strictly between 0 and 1, not {value!r}")


def check_choice(value: object, choices: Collection[str], name: str) -> None:
    """Refuse all but one of some words."""
    if not isinstance(value, str) or value not in choices:
        raise InvalidInputError(f"{name} must be one of {', '.join(choices)}; not {value!r}")


def as_generator(rng: RandomSource) -> "np.random.Generator":
    """NumPy's generator for a seed, or the generator that was given."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InvalidInputError(f"rng must be a seed of at least 0 or a numpy.random.Generator, not {rng!r}") from None


def new_key(rng: RandomSource) -> int:
    """The name of a fresh stream of the kernels' noise."""
    return int(as_generator(rng).integers(2**64, dtype=np.uint64))
