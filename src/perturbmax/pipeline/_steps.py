"""Settings to shards, shards to a table, and tables to figures, claims and checks."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from perturbmax._core import InvalidInputError, LazyModule, PerturbMaxError, Progress
from perturbmax.experiments import Row, experiment_module
from perturbmax.figures import draw, figure_parts, save, styled
from perturbmax.io import read_text, write_text
from perturbmax.pipeline._config import Settings, experiment_config
from perturbmax.pipeline._pictures import with_pictures
from perturbmax.pipeline._tables import copy_table, holds, is_copy, read_record, read_table, write_table

_claims = LazyModule("perturbmax.claims")
_reference = LazyModule("._reference", __package__)


class _Measured(NamedTuple):
    """One task's rows."""

    number: int  # the task's place in its experiment
    rows: list[Row]
    seconds: float  # on the processor's clock


def run_whole(settings: Settings, folder: Path) -> Path:
    """Write one experiment's table and figures into `folder`, in one process. Returns the table's path."""
    table = folder / f"{settings['experiment']['name']}.csv"
    _write(settings, _measure(settings, 0, 1), table)
    draw_figures(table, folder)
    return table


def run_shard(settings: Settings, shard: int, shards: int, path: Path) -> None:
    """Run every `shards`-th task, from number `shard` on, and write their rows to `path`."""
    write_text(path, json.dumps({"settings": settings, "tasks": _measure(settings, shard, shards)}))


def merge_shards(settings: Settings, paths: Sequence[Path], table: Path) -> None:
    """Write the table of all the shards at `paths`."""
    measured = []
    for path in paths:
        shard = json.loads(read_text(path))
        if shard["settings"] != settings:
            raise InvalidInputError(f"{path}: was made under another config; delete it and run again")
        measured += [_Measured(*task) for task in shard["tasks"]]
    _write(settings, measured, table)


def store(measured: Path, table: Path, *, keep_if_same: bool) -> None:
    """Copy a run's table to its place. With `keep_if_same`, one that differs only by timings or noise stays.

    So a run leaves the committed tables, and the figures that are drawn from them, as they are.
    """
    if not (keep_if_same and _says_the_same(measured, table)):
        copy_table(measured, table)


def _says_the_same(measured: Path, table: Path) -> bool:
    try:
        with_pictures(read_table(table), table)
        return _reference.compare(measured, table).was_made
    except (PerturbMaxError, OSError):  # it differs, or is missing or damaged
        return False


def accept(measured: Path, folders: Sequence[Path]) -> None:
    """Copy all the tables of the last run, from the folder `measured`, into each of the `folders`."""
    tables = sorted(measured.glob("*.csv"))
    if not tables:
        raise InvalidInputError(f"{measured}: holds no tables to accept; run `make` first")
    for table in tables:
        for folder in folders:
            if not is_copy(folder / table.name, table):  # or its figures would be drawn again
                copy_table(table, folder / table.name)


def draw_figures(table: Path, folder: Path, parts: Sequence[str] = ()) -> None:
    """Write into `folder` the figures of the experiment that the table is named after: all, or some `parts`."""
    rows = with_pictures(read_table(table, columns=("panel", "quantity", "value", "stderr")), table)
    with styled():
        for part in parts or figure_parts(table.stem):
            try:
                figure = draw(table.stem, part, rows)
            except (LookupError, AttributeError) as error:
                raise InvalidInputError(f"{table}: lacks a column or rows that its figure needs ({error})") from error
            save(figure, folder / f"{table.stem}{part}")


def judge_claims(tables: Sequence[Path], path: Path) -> None:
    """Write the table of verdicts to `path`, unless it is there already."""
    rows = _claims.judge({table.stem: read_table(table) for table in tables})
    configs = {table.stem: read_record(table)["config"] for table in tables}
    seeds = {name: config["seed"] for name, config in configs.items()}
    record: dict[str, object] = {"seed": seeds, "config": configs}
    if not holds(path, rows, record):
        write_table(path, rows, record)


def verify(table: Path, measured: Path, reference: Path, path: Path) -> None:
    """Hold a stored table, and the one that this run measured, against their reference. Write the outcome to `path`."""
    stored = _reference.compare(table, reference)
    fresh = _reference.compare(measured, reference)
    write_text(path, (stored if fresh.is_exact else fresh).report + "\n")


def _measure(settings: Settings, shard: int, shards: int) -> list[_Measured]:
    name = settings["experiment"]["name"]
    config = experiment_config(settings)
    numbered_tasks = list(enumerate(experiment_module(name).tasks(config)))
    our_tasks = numbered_tasks[shard::shards]
    measured = []
    with Progress(len(our_tasks), name, unit="task") as progress:
        for number, task in our_tasks:
            start = time.process_time()
            rows = task.rows(config, settings["seed"])
            measured.append(_Measured(number, rows, time.process_time() - start))
            progress.advance()
    return measured


def _write(settings: Settings, measured: list[_Measured], table: Path) -> None:
    """In the order of the tasks, however they were sharded."""
    rows = []
    for task in sorted(measured, key=lambda task: task.number):
        rows += task.rows
    seconds = round(sum(task.seconds for task in measured), 1)
    write_table(table, rows, {"seed": settings["seed"], "config": settings, "processor_seconds": seconds})
