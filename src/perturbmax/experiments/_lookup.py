"""Finding an experiment by its name."""

import importlib
from pathlib import Path
from types import ModuleType

from perturbmax._core import InvalidInputError


def experiment_module(name: str) -> ModuleType:
    """The module with the experiment's `Config` and `tasks`."""
    if name.isidentifier() and experiment_source(name).is_file():
        module = importlib.import_module(f"._{name}", __package__)
        if hasattr(module, "Config"):  # the folder also holds what experiments share
            return module
    raise InvalidInputError(f"experiment.name is {name!r}, but there is no experiment of that name")


def experiment_source(name: str) -> Path:
    """That module's file."""
    return Path(__file__).resolve().with_name(f"_{name}.py")
