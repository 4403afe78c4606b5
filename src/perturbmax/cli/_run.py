"""The commands for experiments: new, run, collect and snakemake."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from perturbmax._core import LazyModule
from perturbmax.cli._output import note

_experiments = LazyModule("perturbmax.experiments")
_figures = LazyModule("perturbmax.figures")
_pipeline = LazyModule("perturbmax.pipeline")


def add_commands(commands: Any) -> None:
    """Add them to argparse's subparsers. Those of `PASSED_ON` are there only for the help."""
    parser = commands.add_parser("new", help="write NAME.py, a working experiment to edit")
    parser.add_argument("name", metavar="NAME")
    parser.set_defaults(handler=_new)

    commands.add_parser("run", help="an experiment: run NAME.py|experiment=NAME [KEY=VALUE ...] [-m]", add_help=False)
    commands.add_parser("snakemake", help="Snakemake on our Snakefile, from any folder", add_help=False)

    parser = commands.add_parser("collect", help="merge a sweep into one table, and plot it")
    parser.set_defaults(handler=_collect)
    add = parser.add_argument
    add("folder", metavar="DIR", type=Path)
    add("--style", metavar="FILE", help="a matplotlib style, by its file or its name")
    add("--formats", default="png,pdf", help="of the figures (default: png,pdf)")
    add("--experiment", metavar="NAME.py", help="your own experiment, if it has moved or was run by someone else")


def _new(arguments: argparse.Namespace) -> None:
    path = _experiments.write_template(arguments.name)
    print(path)
    note(f"edit it, or run it as it is: perturbmax run {shlex.quote(str(path))}")
    if path.stem in sys.stdlib_module_names:
        note(f"rename it before you use a launcher: in this folder, it hides Python's own module {path.stem}")


def _collect(arguments: argparse.Namespace) -> None:
    formats = _figures.as_formats(arguments.formats)
    print(_pipeline.collect(arguments.folder, style=arguments.style, formats=formats, experiment=arguments.experiment))


def _run(words: list[str]) -> int:
    _pipeline.launch(words)
    return 0


def _snakemake(words: list[str]) -> int:
    snakefile = _pipeline.project_folder() / "Snakefile"
    with subprocess.Popen([sys.executable, "-P", "-m", "snakemake", "--snakefile", snakefile, *words]) as child:
        try:
            return child.wait()
        finally:
            child.wait()  # Ctrl-C reaches it too, and it must release its lock


PASSED_ON = {"run": _run, "snakemake": _snakemake}  # to a program that parses its own arguments; each gives a status
