"""What an experiment declares: checked settings, and independent tasks that each yield rows of a tidy table."""

import copy
import dataclasses
import hashlib
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from perturbmax._core import InvalidInputError
from perturbmax.experiments._rows import Row
from perturbmax.model import GridModel, spin_glass

SIGNS = ("attractive", "mixed")


class Task(NamedTuple):
    """One call of `measure(config, seeds, **point)`. The function's name is the rows' panel."""

    measure: Callable[..., Iterable[Row]]
    point: dict[str, object]

    def rows(self, config: object, seed: int) -> list[Row]:
        """Run the task. The panel and the point are columns of every row."""
        labels = {"panel": self.measure.__name__, **self.point}
        return [labels | row for row in self.measure(config, Seeds(seed, labels), **self.point)]


def grid(measure: Callable[..., Iterable[Row]], **axes: Iterable[object]) -> Iterator[Task]:
    """A task for each combination of the axes' values. With no axes, that is one task."""
    for values in itertools.product(*axes.values()):
        yield Task(measure, dict(zip(axes, values, strict=True)))


class Seeds:
    """Generators derived from a task's point, not from its position, so no grid or core count changes them.

    Attributes:
        rng: the task's own.
    """

    def __init__(self, seed: int, point: dict[str, object]) -> None:
        self._seed = seed
        self.rng = self.shared(**point)

    def shared(self, **key: object) -> np.random.Generator:
        """The same generator for every task that asks with this key."""
        text = json.dumps([self._seed, key], sort_keys=True)
        digest = hashlib.sha256(text.encode()).digest()
        return np.random.default_rng(int.from_bytes(digest, "little"))

    def spin_glass(self, side: int, sign: str, coupling: float, instance: int = 0, **options: Any) -> GridModel:
        """An instance keeps its fields and its couplings' pattern at every coupling strength."""
        rng = self.shared(side=side, instance=instance)
        return spin_glass((side, side), coupling=coupling, attractive=sign == "attractive", rng=rng, **options)


def setting(
    *, least: float | None = None, most: float | None = None, choices: tuple[str, ...] = (), default: object = None
) -> Any:
    """A config field whose value, or each of whose items, must lie in a range or among some choices.

    A key that a release has added has a `default`, so that older config files still work.
    """
    rule = {"least": least, "most": most, "choices": choices}
    if default is None:
        return dataclasses.field(metadata=rule)
    return dataclasses.field(metadata=rule, default_factory=lambda: copy.copy(default))


def check_settings(config: Any) -> None:
    """Refuse an experiment's `Config` that breaks the rule of any `setting`."""
    for field in dataclasses.fields(config):
        value = getattr(config, field.name)
        items = value if isinstance(value, list) else [value]
        if not items or len(set(items)) < len(items):
            raise InvalidInputError(f"experiment.{field.name} must list at least one value, and none twice")
        for item in items:
            wanted = _broken_rule(item, **field.metadata)
            if wanted is not None:
                raise InvalidInputError(f"experiment.{field.name} must be {wanted}, not {item!r}")


def _broken_rule(
    item: object, least: float | None = None, most: float | None = None, choices: tuple[str, ...] = ()
) -> str | None:
    if isinstance(item, float) and not math.isfinite(item):
        return "finite"
    if isinstance(item, int | float):
        if least is not None and item < least:
            return f"at least {least}"
        if most is not None and item > most:
            return f"at most {most}"
    if choices and item not in choices:
        return f"one of {', '.join(choices)}"
    return None
