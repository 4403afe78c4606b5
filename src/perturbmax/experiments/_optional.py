"""Packages that only some experiments need, and that come with the extra "reproduce"."""

import importlib
from types import ModuleType

from perturbmax._core import MissingPackageError


def optional_package(name: str, package: str) -> ModuleType:
    """The module `name`. If it is missing, the error names the `package` and says how to get it."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise MissingPackageError(
            f'this experiment needs {package}; in a clone of perturbmax, run: pip install ".[reproduce]"'
        ) from None
