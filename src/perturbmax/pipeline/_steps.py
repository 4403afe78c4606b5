"""Settings to shards, shards to a table, tables to figures and claims."""

import importlib
import json
from collections.abc import Sequence
from pathlib import Path

from perturbmax._core import InvalidInputError, Progress
from perturbmax.experiments._tasks import Row
from perturbmax.io import read_text, write_text
from perturbmax.pipeline._config import Settings, experiment_config, experiment_module

# pandas and matplotlib are imported only by the steps that use them, because each job is a new process.


def _measure(settings: Settings, shard: int, shards: int) -> list[tuple[int, list[Row]]]:
    """The rows of every `shards`-th task, with the task's number."""
    name, config = settings["experiment"]["name"], experiment_config(settings)
    tasks = list(enumerate(experiment_module(name).tasks(config)))[shard::shards]
    measured = []
    with Progress(len(tasks), name, unit="task") as progress:
        for number, task in tasks:
            measured.append((number, task.rows(config, settings["seed"])))
            progress.advance()
    return measured


def _write(settings: Settings, measured: list[tuple[int, list[Row]]], table: Path) -> None:
    from perturbmax.pipeline._tables import write_table

    rows = [row for _, rows in sorted(measured, key=lambda task: task[0]) for row in rows]
    write_table(table, rows, {"seed": settings["seed"], "config": settings})


def run_shard(settings: Settings, shard: int, shards: int, path: Path) -> None:
    write_text(path, json.dumps({"settings": settings, "tasks": _measure(settings, shard, shards)}))


def merge_shards(settings: Settings, paths: Sequence[Path], table: Path) -> None:
    measured = []
    for path in paths:
        shard = json.loads(read_text(path))
        if shard["settings"] != settings:
            raise InvalidInputError(f"{path}: was made under another config; delete it and run again")
        measured.extend(shard["tasks"])
    _write(settings, measured, table)


def draw_figure(table: Path, folder: Path) -> None:
    from perturbmax.figures._style import save, styled
    from perturbmax.pipeline._tables import read_table

    rows = read_table(table)
    with styled():
        try:
            figure = importlib.import_module(f"perturbmax.figures._{table.stem}").draw(rows)
        except (KeyError, AttributeError) as error:
            raise InvalidInputError(f"{table}: lacks a column or rows that its figure needs ({error})") from error
        save(figure, folder / table.stem)


def judge_claims(tables: Sequence[Path], path: Path) -> None:
    from perturbmax.claims import judge
    from perturbmax.pipeline._tables import read_record, read_table, write_table

    rows = judge({table.stem: read_table(table) for table in tables})
    configs = {table.stem: read_record(table)["config"] for table in tables}
    write_table(path, rows, {"seed": {name: config["seed"] for name, config in configs.items()}, "config": configs})


def run_whole(settings: Settings, folder: Path) -> Path:
    """One experiment's table and figure, in one process."""
    table = folder / f"{settings['experiment']['name']}.csv"
    _write(settings, _measure(settings, 0, 1), table)
    draw_figure(table, folder)
    return table
