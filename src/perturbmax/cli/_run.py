"""The commands run, for one experiment or a sweep under Hydra, and collect."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perturbmax._core import LazyModule, PerturbMaxError

if TYPE_CHECKING:
    from omegaconf import DictConfig

_hydra = LazyModule("hydra")
_hydra_config = LazyModule("hydra.core.hydra_config")
_mock = LazyModule("unittest.mock")
_pipeline = LazyModule("perturbmax.pipeline")

_SWEEP_FLAGS = ("-m", "--multirun")


class _Stop(BaseException):
    """Carries a job's error past Hydra, which would add a report of its own and go on with the sweep."""


def add_commands(commands: Any) -> None:
    """Add both to argparse's subparsers. `run` is there only for the help: Hydra parses its arguments."""
    commands.add_parser("run", help="an experiment: run experiment=NAME [KEY=VALUE ...] [-m]", add_help=False)
    parser = commands.add_parser("collect", help="merge a sweep into one table, and plot it")
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.set_defaults(handler=_collect)


def _collect(arguments: argparse.Namespace) -> None:
    print(_pipeline.collect(arguments.folder))


def run(words: list[str]) -> None:
    """Hand Hydra the words that follow `perturbmax run`."""
    # Hydra takes all overrides in one run of words, so a flag between them has to move.
    flags = [word for word in words if word in _SWEEP_FLAGS]
    others = [word for word in words if word not in _SWEEP_FLAGS]
    configured = _hydra.main(config_path=str(_pipeline.config_folder()), config_name="config", version_base="1.3")
    application = configured(_job)
    with (
        _mock.patch.object(sys, "argv", ["perturbmax run", *flags, *others]),
        _mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),  # errors reach us instead of being printed
        _pipeline.config_errors(),
    ):
        try:
            application()
        except _Stop as stop:
            raise stop.args[0] from None


def _job(composed: "DictConfig") -> None:
    try:
        with _pipeline.config_errors():
            settings = _pipeline.resolve(composed)
        folder = Path(_hydra_config.HydraConfig.get().runtime.output_dir)
        table = _pipeline.run_whole(settings, folder)
    except (PerturbMaxError, OSError) as error:
        raise _Stop(error) from None
    print(table, flush=True)
