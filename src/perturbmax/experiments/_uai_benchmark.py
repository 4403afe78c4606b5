"""Error and time for each model of a folder and each method."""

import csv
import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import perturbmax as pm
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, row, setting, timed, timing_row
from perturbmax.io import NumberFile, read_text
from perturbmax.solvers import SOLVER_NAMES

TIMED = True


@dataclass
class Config:
    models: str = setting()
    methods: list[str] = setting(choices=("auto", "exact", "smc", "perturb-max"))
    solvers: list[str] = setting(choices=SOLVER_NAMES)
    time_limit: float = setting(least=0.01)


def tasks(config: Config) -> Iterator[Task]:
    names = sorted(path.name for pattern in ("*.uai", "*.uai.gz") for path in Path(config.models).glob(pattern))
    if not config.models or not names:
        raise pm.InvalidInputError(f"experiment.models must name a folder of .uai files; {config.models!r} holds none")
    return grid(answers, model=names)


def _published(path: Path, model: pm.Model) -> dict[str, Any]:
    """From NAME.uai.PR and NAME.uai.MAR, overruled by a row of answers.csv (file, log_z, map_score)."""
    known: dict[str, Any] = {}
    if (beside := path.with_name(path.name + ".PR")).exists():
        known["log_z"] = NumberFile(beside, keywords=("PR",)).values[-1] * math.log(10)
    if (beside := path.with_name(path.name + ".MAR")).exists():
        file = NumberFile(beside, keywords=("MAR",))
        file.require(size := int(model.cardinalities.sum()) + model.num_variables, "the last variable's marginal")
        parts = np.split(file.values[-size:], np.cumsum(model.cardinalities + 1)[:-1])
        known["marginals"] = np.array([np.pad(part[1:], (0, model.max_cardinality + 1 - len(part))) for part in parts])
    if (listing := path.with_name("answers.csv")).exists():
        for entry in csv.DictReader(read_text(listing).splitlines()):
            known |= {
                name: float(entry[name])
                for name in ("log_z", "map_score")
                if entry.get("file") == path.name and entry.get(name)
            }
    return known


def answers(config: Config, seeds: Seeds, model: str) -> Iterator[Row]:
    """Errors are against published values or, failing those, our exact ones. A refusal is a row too."""
    path = Path(config.models, model.removesuffix(".gz"))
    evidence = path.with_name(path.name + ".evid")
    loaded = pm.read_uai(path.with_name(model), evidence if evidence.exists() else None)
    questions: dict[str, Any] = {"log_z": pm.log_partition, "marginals": pm.marginals, "map_score": pm.maximize}
    known = _published(path, loaded)
    for question, verb in questions.items():
        ask: Any = partial(verb, loaded, time_limit=config.time_limit)
        if question not in known:
            with suppress(pm.UnsupportedModelError, pm.InfeasibleError):
                known[question] = _value(ask("exact"))
        for method in config.solvers if question == "map_score" else config.methods:
            options = {} if question == "map_score" else {"rng": seeds.rng}
            yield from _attempt(partial(ask, method, **options), known.get(question), question=question, method=method)


def _value(result: Any) -> Any:
    return result.score if isinstance(result, pm.MapResult) else result.value


def _attempt(call: Any, truth: Any, **labels: str) -> Iterator[Row]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # each row carries its kind
            result, seconds = timed(call)
    except (pm.UnsupportedModelError, pm.InfeasibleError) as error:
        yield row("refused", "exact", 1, reason=str(error), **labels)
        return
    value = _value(result)
    if np.ndim(value) == 0:
        yield row("answer", result.kind, value, getattr(result, "stderr", 0.0), **labels)
    if truth is not None:
        error_size = np.abs(value - truth).sum(axis=1).mean() / 2 if np.ndim(value) else abs(value - truth)
        yield row("error", result.kind, error_size, np.nan, **labels)
    yield timing_row("seconds", seconds, **labels)
