"""One look for every figure, and files that are the same bytes on every run."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from perturbmax._core import LazyModule
from perturbmax.io import atomic_writer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_matplotlib = LazyModule("matplotlib")

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#555555"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY, "black")

_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 130,
}
# For each format, the metadata to leave out because it would change between runs.
_VARYING_METADATA = {"png": "Software", "pdf": "CreationDate"}


def styled() -> AbstractContextManager[None]:
    """A context in which to draw and save."""
    return _matplotlib.rc_context({**_STYLE, "axes.prop_cycle": _matplotlib.rcsetup.cycler(color=COLOURS)})


def save(figure: "Figure", stem: Path) -> None:
    """Write STEM.png and STEM.pdf."""
    for axes in figure.axes:
        axes.tick_params("x", which="minor", labelbottom=False)  # on a short log axis they collide
    for extension, varying in _VARYING_METADATA.items():
        with atomic_writer(stem.with_suffix(f".{extension}")) as file:
            figure.savefig(file, format=extension, metadata={varying: None})
