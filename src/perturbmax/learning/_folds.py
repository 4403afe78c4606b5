"""What both searches for penalties share: the folds, and the values to try."""

import numbers
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import KFold, check_cv

from perturbmax._core import Floats, Integers, InvalidInputError, RandomSource, as_count, as_generator, as_positive

Fold: TypeAlias = tuple[Integers, Integers]  # the examples to train on, and those that are held out

_SEED_RANGE = 2**32  # scikit-learn takes no larger seed


def make_folds(cv: Any, X: Any, y: Any, groups: Any, usable: Integers, rng: RandomSource) -> list[Fold]:
    """Each has some of the `usable` examples on both of its sides.

    Args:
        cv: a number of shuffled folds, a splitter, or the splits themselves.
        X, y, groups: for a splitter, with all the examples. With a number, no group is split either.
    """
    if groups is not None and np.shape(groups) != (len(y),):
        raise InvalidInputError(f"groups must have the shape ({len(y)},), one an example, not {np.shape(groups)}")
    if isinstance(cv, numbers.Integral):
        units = usable if groups is None else np.asarray(groups)[usable]
        return _shuffled_folds(as_count(cv, "cv"), usable, units, "examples" if groups is None else "groups", rng)
    splits = check_cv(cv).split(X, y, groups)
    folds = [
        (usable[np.isin(usable, _numbers(train))], usable[np.isin(usable, _numbers(held))]) for train, held in splits
    ]
    folds = [(train, held) for train, held in folds if len(train) and len(held)]
    if not folds:
        raise InvalidInputError("cv gives no fold with examples both to train on and to hold out")
    return folds


def _numbers(examples: Any) -> Integers:
    chosen = np.asarray(examples)
    return np.flatnonzero(chosen) if chosen.dtype == bool else chosen


def _shuffled_folds(count: int, usable: Integers, units: Any, unit_name: str, rng: RandomSource) -> list[Fold]:
    distinct, owners = np.unique(units, return_inverse=True)
    if len(distinct) < 2:
        raise InvalidInputError(f"cross-validation needs at least 2 {unit_name}, but has n_samples=1")
    is_plain_seed = isinstance(rng, numbers.Integral) and 0 <= int(rng) < _SEED_RANGE
    seed = rng if is_plain_seed else int(as_generator(rng).integers(_SEED_RANGE))
    splitter = KFold(max(2, min(count, len(distinct))), shuffle=True, random_state=seed)
    held_masks = [np.isin(owners, held) for _, held in splitter.split(distinct)]
    return [(usable[~is_held], usable[is_held]) for is_held in held_masks]


def penalty_values(given: Sequence[float] | None, default: Floats, name: str) -> list[float]:
    """Checked, and the strongest first."""
    values = np.ravel(default if given is None else given).tolist()
    if not values:
        raise InvalidInputError("penalties and pair_penalties must each hold at least one value")
    return sorted({as_positive(value, f"each of {name}") for value in values}, reverse=True)
