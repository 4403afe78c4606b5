"""The commands run, for one experiment or a sweep under Hydra, and collect."""

import os
import sys
from pathlib import Path
from typing import Any

from perturbmax._core import PerturbMaxError

_SWEEP_FLAGS = ("-m", "--multirun")


class _Stop(BaseException):
    """Carries a job's error past Hydra, which would add a report of its own and go on with the sweep."""


def add_commands(commands: Any) -> None:
    commands.add_parser("run", help="an experiment: run experiment=NAME [KEY=VALUE ...] [-m]", add_help=False)
    parser = commands.add_parser("collect", help="merge a sweep into one table, and plot it")
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.set_defaults(handler=_collect)


def _collect(arguments: Any) -> None:
    from perturbmax.pipeline._collect import collect

    print(collect(arguments.folder))


def run(words: list[str]) -> None:
    from unittest import mock

    import hydra

    from perturbmax.pipeline._config import config_errors, config_folder

    # Hydra takes all overrides in one run of words, so a flag between them has to move.
    ordered = sorted(words, key=lambda word: word not in _SWEEP_FLAGS)
    application = hydra.main(config_path=str(config_folder()), config_name="config", version_base="1.3")(_job)
    with (
        mock.patch.object(sys, "argv", ["perturbmax run", *ordered]),
        mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),  # errors reach us instead of being printed
        config_errors(),
    ):
        try:
            application()
        except _Stop as stop:
            raise stop.args[0] from None


def _job(composed: Any) -> None:
    from hydra.core.hydra_config import HydraConfig

    from perturbmax.pipeline._config import config_errors, resolve
    from perturbmax.pipeline._steps import run_whole

    try:
        with config_errors():
            settings = resolve(composed)
        table = run_whole(settings, Path(HydraConfig.get().runtime.output_dir))
    except (PerturbMaxError, OSError) as error:
        raise _Stop(error) from None
    print(table, flush=True)
