"""Finding an experiment's figure by the experiment's name."""

import importlib
from pathlib import Path
from types import ModuleType


def figure_module(name: str) -> ModuleType:
    """The module whose `draw(table)` makes the figure."""
    return importlib.import_module(f"._{name}", __package__)


def figure_source(name: str) -> Path:
    """That module's file."""
    return Path(__file__).resolve().with_name(f"_{name}.py")
