"""Tables to figures. Importing the package loads no matplotlib.

An experiment's `plot(table)` makes its figure NAME, and each `plot_PART(table)` a further one, NAME_PART. They read
nothing but the table, a pandas DataFrame, and return a `plate` of panels:

    def plot(table):
        return plate("What the figure shows.", Panel(gaps, where(table, quantity="gap")))

    def gaps(axes, rows):
        curve(axes, rows, "coupling", Series("the gap", BLUE))  # or any matplotlib
        axes.set(title="The gap", xlabel="coupling", ylabel="nats")
        return "This panel's sentence of the caption."

A matplotlib figure will do in place of the plate, but a sweep cannot repeat it as facets.
`perturbmax.pipeline.plot_table` draws any stored table.
"""

from perturbmax.figures._default import default_plate as default_plate
from perturbmax.figures._files import (
    DEFAULT_FORMATS as DEFAULT_FORMATS,
    add_to_caption as add_to_caption,
    as_formats as as_formats,
    caption_of as caption_of,
    read_png as read_png,
    save as save,
)
from perturbmax.figures._plates import Panel, Plate, faceted as faceted, figure_of as figure_of, plate
from perturbmax.figures._plots import curve, curves, diagonal, less, level, listed, marks, upright
from perturbmax.figures._style import (
    BLACK,
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    Series,
    Style as Style,
    hue,
    page_width,
    styled as styled,
)
from perturbmax.figures._sweeps import Sweep as Sweep
from perturbmax.rows import where

__all__ = [
    "BLACK",
    "BLUE",
    "COLOURS",
    "GREEN",
    "GREY",
    "ORANGE",
    "PURPLE",
    "RED",
    "SKY",
    "Panel",
    "Plate",
    "Series",
    "curve",
    "curves",
    "diagonal",
    "hue",
    "less",
    "level",
    "listed",
    "marks",
    "page_width",
    "plate",
    "upright",
    "where",
]
