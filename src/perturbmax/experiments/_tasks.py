"""An experiment's independent tasks, each of which yields rows of a tidy table, and their randomness."""

import hashlib
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, NamedTuple

import numpy as np

from perturbmax._core import InvalidInputError, check_choice
from perturbmax.experiments._rows import Note, Row, check_labels
from perturbmax.model import GridModel, spin_glass
from perturbmax.rows import MEASUREMENT

_MOST_TASKS = 10**6  # of one grid


class Task(NamedTuple):
    """One call of `measure(config, seeds, **point)`, as `grid` makes them.

    Attributes:
        measure: yields rows and notes. Its name is the rows' panel.
        point: numbers and words, which become columns of those rows.
    """

    measure: Callable[..., Iterable[Row | Note]]
    point: dict[str, object]


def run_task(task: Task, config: object, seed: int) -> tuple[list[Row], list[str]]:
    """Its rows, with only what JSON and CSV both hold in their cells, and its notes."""
    panel = task.measure.__name__
    labels = {"panel": panel, **task.point}
    results = task.measure(config, Seeds(seed, labels), **task.point)
    rows = []
    notes: list[str] = []
    for result in results if isinstance(results, Iterable) and not isinstance(results, dict) else [results]:
        if isinstance(result, Note):
            notes.append(result)
        elif isinstance(result, dict) and result.keys() >= set(MEASUREMENT):
            rows.append({column: _as_cell(cell) for column, cell in (labels | result).items()})
        else:
            raise InvalidInputError(f"{panel} must yield what row, estimate_row or mean_row make, not {result!r:.60}")
    return rows, notes


def _as_cell(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float | None) else str(value)


def grid(measure: Callable[..., Iterable[Row | Note]], **axes: Iterable[object]) -> Iterator[Task]:
    """A task for each combination of the axes' values. With no axes, that is one task.

    Args:
        measure: is called as `measure(config, seeds, **point)`, and yields rows.
        axes: each one's numbers, words or tuples of those. One called `instance` should count independent random
            repeats: figures average over it, and a sweep's seeds add to it.
    """
    check_labels(axes)
    sized = {name: _sized(name, values) for name, values in axes.items()}
    if math.prod(map(len, sized.values())) > _MOST_TASKS:
        raise InvalidInputError(f"the grid over {', '.join(axes)} has more than {_MOST_TASKS:,} tasks")
    plain = [[_as_coordinate(name, value) for value in values] for name, values in sized.items()]
    return (Task(measure, dict(zip(axes, values, strict=True))) for values in itertools.product(*plain))


def _sized(name: str, values: Iterable[object]) -> Any:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InvalidInputError(f"the axis {name} must list its values, such as [{values!r}]")
    return values if isinstance(values, Sized) else list(values)


def _as_coordinate(name: str, value: object) -> object:
    """Its JSON names the task's stream of random numbers, so it must be the same in every process."""
    plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    try:
        json.dumps(plain)
    except TypeError:
        raise InvalidInputError(
            f"the axis {name} holds a {type(value).__name__}; give each a name, and look it up in the task"
        ) from None
    return plain


class Seeds:
    """A task's randomness. It comes from the task's point, not its position, so no grid or core count changes it.

    Args:
        seed: the run's.
        point: the task's panel and point.

    Attributes:
        rng: the task's own `numpy.random.Generator`.
    """

    def __init__(self, seed: int, point: dict[str, object]) -> None:
        self._seed = seed
        self.rng = self.shared(**point)

    def shared(self, **key: object) -> np.random.Generator:
        """A new generator that is the same for every task of the run that asks with this key. It pairs comparisons.

        Args:
            key: numbers and words.
        """
        plain = {name: _as_coordinate(name, value) for name, value in key.items()}
        text = json.dumps([self._seed, plain], sort_keys=True)
        digest = hashlib.sha256(text.encode()).digest()
        return np.random.default_rng(int.from_bytes(digest, "little"))

    def spin_glass(self, side: int, sign: str, coupling: float, instance: int = 0, **options: Any) -> GridModel:
        """A square spin glass that keeps its fields and its couplings' pattern in every task and at every strength.

        Args:
            side: of the grid.
            sign: of the couplings, "attractive" or "mixed".
            coupling: their largest size.
            instance: the grid's number.
            options: for `perturbmax.spin_glass`, such as `labels` and `field`.
        """
        check_choice(sign, ("attractive", "mixed"), "sign")
        rng = self.shared(side=side, instance=instance)
        return spin_glass((side, side), coupling=coupling, attractive=sign == "attractive", rng=rng, **options)
