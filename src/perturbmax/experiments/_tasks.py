"""An experiment is a list of independent tasks, each of which yields rows of a tidy table."""

import dataclasses
import hashlib
import importlib
import itertools
import json
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from perturbmax.model import Estimate, GridModel, InvalidInputError, UnsupportedModelError, spin_glass
from perturbmax.rows import TIMING

T = TypeVar("T")
Row: TypeAlias = dict[str, Any]
SIGNS = ("attractive", "mixed")


class Task(NamedTuple):
    """One call of `measure(config, seeds, **point)`. The function's name is the rows' panel."""

    measure: Callable[..., Iterable[Row]]
    point: dict[str, Any]

    def rows(self, config: Any, seed: int) -> list[Row]:
        labels = {"panel": self.measure.__name__, **self.point}
        return [labels | row for row in self.measure(config, Seeds(seed, labels), **self.point)]


class Seeds:
    """Generators derived from a task's point, not from its position, so no grid or core count changes them."""

    def __init__(self, seed: int, point: dict[str, Any]) -> None:
        self._seed = seed
        self.rng = self.shared(**point)

    def shared(self, **key: Any) -> np.random.Generator:
        """The same generator for every task that asks with this key."""
        digest = hashlib.sha256(json.dumps([self._seed, key], sort_keys=True).encode()).digest()
        return np.random.default_rng(int.from_bytes(digest, "little"))

    def spin_glass(self, side: int, sign: str, coupling: float, instance: int = 0, **options: Any) -> GridModel:
        """An instance keeps its fields and its couplings' pattern at every coupling strength."""
        rng = self.shared(side=side, instance=instance)
        return spin_glass((side, side), coupling=coupling, attractive=sign == "attractive", rng=rng, **options)


def grid(measure: Callable[..., Iterable[Row]], **axes: Iterable[Any]) -> Iterator[Task]:
    for values in itertools.product(*axes.values()):
        yield Task(measure, dict(zip(axes, values, strict=True)))


def row(quantity: str, kind: str, value: Any, stderr: Any = 0.0, /, **labels: Any) -> Row:
    return {**labels, "quantity": quantity, "kind": kind, "value": float(value), "stderr": float(stderr)}


def estimate_row(quantity: str, estimate: Estimate, **labels: Any) -> Row:
    return row(quantity, estimate.kind, estimate.value, estimate.stderr, **labels)


def mean_row(quantity: str, values: Any, kind: str = "estimate", /, **labels: Any) -> Row:
    """The mean of independent values, with its standard error."""
    values = np.asarray(values, float)
    stderr = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.inf
    return row(quantity, kind, values.mean(), stderr, **labels)


def optional_package(name: str, package: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise UnsupportedModelError(
            f'this experiment needs {package}; in a clone of perturbmax, run: pip install ".[reproduce]"'
        ) from None


def timed(call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def timing_row(quantity: str, value: float, /, **labels: Any) -> Row:
    return row(quantity, TIMING, value, math.nan, **labels)


def setting(*, least: float | None = None, most: float | None = None, choices: tuple[str, ...] = ()) -> Any:
    """A config field whose value, or each of whose items, must lie in a range or among some choices."""
    return dataclasses.field(metadata={"least": least, "most": most, "choices": choices})


def check_settings(config: Any) -> None:
    for field in dataclasses.fields(config):
        value, rule = getattr(config, field.name), field.metadata
        items = value if isinstance(value, list) else [value]
        if not items or len(set(items)) < len(items):
            raise InvalidInputError(f"experiment.{field.name} must list at least one value, and none twice")
        for item in items:
            if wanted := _broken_rule(item, **rule):
                raise InvalidInputError(f"experiment.{field.name} must be {wanted}, not {item!r}")


def _broken_rule(
    item: Any, least: float | None = None, most: float | None = None, choices: tuple[str, ...] = ()
) -> str | None:
    if isinstance(item, float) and not math.isfinite(item):
        return "finite"
    if least is not None and item < least:
        return f"at least {least}"
    if most is not None and item > most:
        return f"at most {most}"
    return f"one of {', '.join(choices)}" if choices and item not in choices else None
