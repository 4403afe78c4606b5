"""Error and time for each model of a folder and each method."""

import csv
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

import perturbmax as pm
from perturbmax._core import Floats
from perturbmax.experiments import UNKNOWN, Row, Seeds, Task, grid, row, setting, timed, timing_row
from perturbmax.io import NumberFile, read_text
from perturbmax.solvers import SOLVER_NAMES

_Result: TypeAlias = pm.Estimate | pm.MapResult
_Answer: TypeAlias = float | Floats  # an array for marginals

TIMED = True
_VERBS: dict[str, Callable[..., _Result]] = {
    "log_z": pm.log_partition,
    "marginals": pm.marginals,
    "map_score": pm.maximize,
}
_REFUSALS = (pm.UnsupportedModelError, pm.InfeasibleError)


@dataclass
class Config:
    """The keys of conf/experiment/uai_benchmark.yaml."""

    models: str = setting(path=True)
    methods: list[str] = setting(choices=("auto", "exact", "smc", "perturb-max"))
    solvers: list[str] = setting(choices=SOLVER_NAMES)
    time_limit: float = setting(least=0.01)


def tasks(config: Config) -> Iterator[Task]:
    """One for each model."""
    folder = Path(config.models)
    names = sorted(path.name for path in (*folder.glob("*.uai"), *folder.glob("*.uai.gz")))
    if not config.models or not names:
        raise pm.InvalidInputError(f"experiment.models must name a folder of .uai files; {config.models!r} holds none")
    return grid(answers, model=names)


def answers(config: Config, seeds: Seeds, model: str) -> Iterator[Row]:
    """Errors are against published values or, failing those, our exact ones. A refusal is a row too."""
    unzipped = Path(config.models, model.removesuffix(".gz"))  # the files beside a model go by this name
    evidence = Path(f"{unzipped}.evid")
    loaded = pm.read_uai(Path(config.models, model), evidence if evidence.exists() else None)
    known = _published(unzipped, loaded)
    for question, verb in _VERBS.items():
        ask = partial(verb, loaded, time_limit=config.time_limit)
        if question not in known:
            with suppress(*_REFUSALS):
                known[question] = _answer_in(ask("exact"))
        if question == "map_score":
            calls = {solver: partial(ask, solver) for solver in config.solvers}
        else:
            calls = {method: partial(ask, method, rng=seeds.rng) for method in config.methods}
        for method, call in calls.items():
            yield from _attempt(call, known.get(question), question=question, method=method)


def _published(path: Path, model: pm.Model) -> dict[str, _Answer]:
    """From NAME.uai.PR and NAME.uai.MAR, overruled by a row of answers.csv (file, log_z, map_score)."""
    known: dict[str, _Answer] = {}
    partition_file = Path(f"{path}.PR")
    if partition_file.exists():
        log10_z = NumberFile(partition_file, keywords=("PR",)).values[-1]
        known["log_z"] = log10_z * math.log(10)
    marginals_file = Path(f"{path}.MAR")
    if marginals_file.exists():
        known["marginals"] = _read_marginals(marginals_file, model)
    listing = path.with_name("answers.csv")
    if listing.exists():
        known |= _listed_answers(listing, path.name)
    return known


def _read_marginals(path: Path, model: pm.Model) -> Floats:
    """Counted from the end, since files differ in what precedes the first variable's number of states."""
    file = NumberFile(path, keywords=("MAR",))
    size = int(model.cardinalities.sum()) + model.num_variables
    file.require(size, "the last variable's marginal")
    marginals = np.zeros((model.num_variables, model.max_cardinality))
    index = len(file) - size
    for variable, states in enumerate(model.cardinalities.tolist()):
        marginals[variable, :states] = file.values[index + 1 : index + 1 + states]
        index += 1 + states
    return marginals


def _listed_answers(listing: Path, name: str) -> dict[str, float]:
    found: dict[str, float] = {}
    for entry in csv.DictReader(read_text(listing).splitlines()):
        if entry.get("file") == name:
            found |= {question: float(entry[question]) for question in ("log_z", "map_score") if entry.get(question)}
    return found


def _answer_in(result: _Result) -> _Answer:
    return result.score if isinstance(result, pm.MapResult) else result.value


def _attempt(call: Callable[[], _Result], truth: _Answer | None, **labels: str) -> Iterator[Row]:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # each row carries its kind
            result, seconds = timed(call)
    except _REFUSALS as refusal:
        yield row("refused", "exact", 1, reason=str(refusal), **labels)
        return
    answer = _answer_in(result)
    if np.ndim(answer) == 0:
        stderr = result.stderr if isinstance(result, pm.Estimate) else 0.0
        yield row("answer", result.kind, answer, stderr, **labels)
    if truth is not None:
        yield row("error", result.kind, _distance(answer, truth), UNKNOWN, **labels)
    yield timing_row("seconds", seconds, **labels)


def _distance(answer: _Answer, truth: _Answer) -> float:
    """For marginals, the mean over the variables of the total variation."""
    differences = np.abs(answer - truth)
    if differences.ndim == 0:
        return float(differences)
    return float(differences.sum(axis=1).mean() / 2)
