"""The one way in which kernels and slow libraries are loaded: on first use."""

import importlib
from typing import Any

from perturbmax._core._clock import LOADING


class LazyModule:
    """Stands for a module, and imports it when an attribute is first read.

    Args:
        name, package: as for `importlib.import_module`.
    """

    def __init__(self, name: str, package: str | None = None) -> None:
        self._name = name
        self._package = package

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # such as the probes of doctest and inspect
            raise AttributeError(attribute)
        with LOADING:
            value = getattr(importlib.import_module(self._name, self._package), attribute)
        setattr(self, attribute, value)  # later reads no longer come here
        return value
