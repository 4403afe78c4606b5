"""What several of our figures draw or say alike."""

from typing import Any

import pandas as pd

from perturbmax.figures import GREEN, GREY, PURPLE, Series

COUPLING = "coupling strength C"  # the label of many an axis
NO_EDGES = Series("no edges", GREY, "x--")
SIGNS = {"attractive": Series("attractive", GREEN), "mixed": Series("mixed", PURPLE, "s-")}


def square(rows: pd.DataFrame) -> str:
    """The size of the rows' grid, for a title or a caption."""
    side = int(rows["side"].iloc[0])
    return f"{side}\N{MULTIPLICATION SIGN}{side}"


def described_file(rows: pd.DataFrame) -> str:
    """The model of rows that come from a user's file, for a caption."""
    return f"the {stated(rows, 'variables'):,.0f} variables of {stated(rows, 'file')}"


def stated(rows: pd.DataFrame, column: str) -> Any:
    """The value of a column that a table has only if its setting differs from the papers'. Otherwise None."""
    return next(iter(rows[column].dropna()), None) if column in rows else None


def departures(rows: pd.DataFrame) -> str:
    """A sentence on each setting that differs from the papers', with a space before it."""
    sentences = {
        "labels": " The grids are Potts models with {:g} labels.",
        "field": " The fields are multiplied by {:g}.",
        "noise": " The noise is {}, in place of Gumbel's.",
        "scale": " The noise is multiplied by {:g}.",
        "solver": " The solver is {}.",
    }
    values = {column: stated(rows, column) for column in sentences}
    return "".join(sentences[column].format(value) for column, value in values.items() if value is not None)
