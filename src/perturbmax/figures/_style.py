"""One look for every figure: a journal's full width, no type under 7 points, and colours that keep their meaning."""

from contextlib import AbstractContextManager
from typing import NamedTuple

from perturbmax._core import LazyModule

_matplotlib = LazyModule("matplotlib")

WIDTH = 7.0  # inches
DOTS_AN_INCH = 200

# Okabe and Ito's palette, which colour-blind readers can tell apart. Within a figure, each hue is one thing.
BLUE = "#0072B2"  # the papers' own method
SKY = "#56B4E9"  # a variant of it
ORANGE = "#E69F00"  # its usual rival
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
GREY = "#777777"  # a trivial baseline, or a guide for the eye
BLACK = "#000000"  # what is exact, proved or published
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, BLACK)


class Series(NamedTuple):
    """How one thing looks, in every panel that shows it."""

    label: str
    colour: str
    style: str = "o-"  # matplotlib's marker and line
    is_hollow: bool = False  # for what lies on top of another series


NO_EDGES = Series("no edges", GREY, "x--")
SIGNS = {"attractive": Series("attractive", GREEN), "mixed": Series("mixed", PURPLE, "s-")}

_STYLE = {
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 8,
    "figure.constrained_layout.w_pad": 0.08,  # the layout can fall short of a label that it has just moved
    "font.size": 7.5,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.2,
    "pdf.fonttype": 42,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}


def styled() -> AbstractContextManager[None]:
    """A context in which to draw and save."""
    return _matplotlib.rc_context({**_STYLE, "axes.prop_cycle": _matplotlib.rcsetup.cycler(color=COLOURS)})
