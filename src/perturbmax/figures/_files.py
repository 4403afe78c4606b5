"""A figure's files, which are the same bytes on every run.

The PNG shows its caption, so that it stands alone. The PDF is for typesetting, and holds its caption as its subject.
"""

import io
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from perturbmax._core import Bytes, LazyModule
from perturbmax.figures._style import DOTS_AN_INCH
from perturbmax.io import write_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_figure = LazyModule("matplotlib.figure")
_image = LazyModule("PIL.Image")
_png = LazyModule("PIL.PngImagePlugin")

_CAPTION_LETTERS_AN_INCH = 17
_CAPTION_MARGIN = 0.08  # inches
_HEIGHT_KEY = "Height above the caption"


class SavedFigure(NamedTuple):
    """A PNG file, and the size in pixels of its part above the caption."""

    png: bytes
    caption: str
    width: int
    height: int


def caption_of(figure: "Figure") -> str:
    """It is the figure's label, and may be empty."""
    return str(figure.get_label())


def read_png(path: Path) -> SavedFigure:
    """What `save` wrote, for a page that sets the caption itself."""
    content = path.read_bytes()
    with _image.open(io.BytesIO(content)) as image:
        height = int(image.info.get(_HEIGHT_KEY, image.height))
        return SavedFigure(content, image.info.get("Description", ""), image.width, height)


def save(figure: "Figure", stem: Path) -> None:
    """Write STEM.png and STEM.pdf."""
    caption = caption_of(figure)
    pdf = _rendered(figure, "pdf", metadata={"CreationDate": None, "Subject": caption})
    figure.set_layout_engine("none")  # the panels are in their places now
    parts = [figure, _caption_strip(caption, figure.get_figwidth())] if caption else [figure]
    pixels = [_pixels(part) for part in parts]
    text = _png.PngInfo()
    text.add_text("Description", caption)
    text.add_text(_HEIGHT_KEY, str(len(pixels[0])))
    png = io.BytesIO()
    _image.fromarray(np.vstack(pixels)).save(png, "PNG", pnginfo=text, dpi=(DOTS_AN_INCH, DOTS_AN_INCH))
    write_together({stem.with_suffix(".png"): png.getvalue(), stem.with_suffix(".pdf"): pdf})


def _caption_strip(caption: str, width: float) -> "Figure":
    lines = textwrap.fill(caption, int(width * _CAPTION_LETTERS_AN_INCH))
    strip = _figure.Figure(figsize=(width, 1))
    text = strip.text(_CAPTION_MARGIN / width, 0.5, lines, va="center", linespacing=1.3, parse_math=False)
    strip.set_figheight(text.get_window_extent().height / strip.dpi + 2 * _CAPTION_MARGIN)
    return strip


def _pixels(figure: "Figure") -> Bytes:
    rgba = np.frombuffer(_rendered(figure, "rgba"), np.uint8)
    return rgba.reshape(-1, int(figure.get_figwidth() * DOTS_AN_INCH), 4)[..., :3]


def _rendered(figure: "Figure", extension: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=extension, dpi=DOTS_AN_INCH, **options)
    return buffer.getvalue()
