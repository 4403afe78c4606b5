"""The published 10x10 instances of Balog et al. 2017."""

import csv
from pathlib import Path

import perturbmax as pm

SHAPE = (10, 10)
_FOLDER = Path(__file__).parent / "data" / "spin-glass-10x10"


def _read_published() -> dict[str, dict[str, str]]:
    with open(_FOLDER / "published.csv", encoding="utf-8") as file:
        return {entry["file"].removesuffix(".uai"): entry for entry in csv.DictReader(file)}


PUBLISHED = _read_published()  # each instance's row, under its name


def read_instance(name: str) -> tuple[pm.Model, dict[str, str | float]]:
    """The model, and the columns that describe it."""
    entry = PUBLISHED[name]
    model = pm.read_uai(_FOLDER / entry["file"])
    return model, {"sign": entry["sign"], "coupling": float(entry["coupling"])}
