"""Finding an experiment's figures by the experiment's name."""

import importlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from perturbmax._core import InvalidInputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


def figure_source(name: str) -> Path:
    """The file of the module that draws them."""
    return Path(__file__).resolve().with_name(f"_{name}.py")


def figure_parts(name: str) -> list[str]:
    """What follows the name in each figure's own: "" for the first. It reads the source, and so loads no matplotlib."""
    source = figure_source(name)
    if not source.is_file():
        raise InvalidInputError(f"{source}: is missing, so nothing draws the table {name}")
    return ["", *re.findall(r"^def draw(_\w+)\(", source.read_text(encoding="utf-8"), re.MULTILINE)]


def draw(name: str, part: str, table: "DataFrame") -> "Figure":
    """One of them, from the experiment's table."""
    return getattr(importlib.import_module(f"._{name}", __package__), f"draw{part}")(table)
