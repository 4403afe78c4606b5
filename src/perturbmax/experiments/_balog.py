"""The published 10x10 instances of Balog et al. 2017."""

import csv
from pathlib import Path

import perturbmax as pm

_FOLDER = Path(__file__).parent / "data" / "spin-glass-10x10"
with open(_FOLDER / "published.csv", encoding="utf-8") as _file:
    PUBLISHED = {entry["file"].removesuffix(".uai"): entry for entry in csv.DictReader(_file)}


def read_instance(name: str) -> tuple[pm.Model, dict[str, str | float]]:
    """The model, and the columns that describe it."""
    entry = PUBLISHED[name]
    return pm.read_uai(_FOLDER / entry["file"]), {"sign": entry["sign"], "coupling": float(entry["coupling"])}
