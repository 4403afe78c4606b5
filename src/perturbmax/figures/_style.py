"""One look for every figure: a journal's full width, no type under 7 points, and colours that keep their meaning."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from perturbmax._core import InvalidInputError, LazyModule
from perturbmax.io import PathLike, read_text

_matplotlib = LazyModule("matplotlib")
_colors = LazyModule("matplotlib.colors")
_styles = LazyModule("matplotlib.style")

Style: TypeAlias = PathLike | Mapping[str, Any] | None  # a matplotlib style's file or name, or its settings

_TYPE_SIZE = 7.5  # points
_BEFORE_A_COMMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|[^#])*""")

# Okabe and Ito's palette, which colour-blind readers can tell apart. Within a figure, each hue is one thing.
BLUE = "#0072B2"  # the papers' own method
SKY = "#56B4E9"  # a variant of it
ORANGE = "#E69F00"  # its usual rival
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
GREY = "#777777"  # a trivial baseline, or a guide for the eye
BLACK = "#000000"  # what is exact, proved or published
HUES = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)
COLOURS = (*HUES, GREY, BLACK)


class Series(NamedTuple):
    """How one thing looks, in every panel that shows it.

    Attributes:
        label: in the legend. An empty one is left out.
        colour: one of this package's, which a style's colour cycle replaces, or any of matplotlib's.
        style: matplotlib's marker and line.
        is_hollow: for what lies on top of another series.
    """

    label: str
    colour: str
    style: str = "o-"
    is_hollow: bool = False


_STYLE = {
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 8,
    "figure.constrained_layout.w_pad": 0.08,  # the layout can fall short of a label that it has just moved
    "figure.figsize": (7.0, 4.0),
    "font.size": _TYPE_SIZE,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.2,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "svg.hashsalt": "perturbmax",  # or its ids are random
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}


_SIZES_THAT_FOLLOW = ("axes.titlesize", "xtick.labelsize", "ytick.labelsize")


@contextmanager
def styled(style: Style = None) -> Iterator[None]:
    """A context in which to draw and save: our look, with a user's `style` on top of it."""
    theirs = _settings_of(style)
    ours: dict[str, Any] = {**_STYLE, "axes.prop_cycle": _matplotlib.rcsetup.cycler(color=COLOURS)}
    growth = theirs.get("font.size", _TYPE_SIZE) / _TYPE_SIZE
    ours |= {key: ours[key] * growth for key in _SIZES_THAT_FOLLOW}
    with _matplotlib.rc_context(ours | theirs):
        yield


def page_width() -> float:
    """In inches: 7, unless the style sets `figure.figsize`."""
    return _matplotlib.rcParams["figure.figsize"][0]


def type_size() -> float:
    """The style's, as a multiple of ours."""
    return _matplotlib.rcParams["font.size"] / _TYPE_SIZE


def hue(colour: str) -> str:
    """What the present style makes of a colour. Its cycle replaces our six hues, in their order.

    Args:
        colour: one of this package's, or any of matplotlib's.
    """
    cycle = _matplotlib.rcParams["axes.prop_cycle"].by_key().get("color")
    return _colors.to_hex(cycle[HUES.index(colour) % len(cycle)]) if cycle and colour in HUES else colour


def _settings_of(style: Style) -> dict[str, Any]:
    if style is None:
        return {}
    if isinstance(style, Mapping):
        return {key: _checked(key, value, "the style") for key, value in style.items()}
    if os.path.exists(style):
        return _read_style(style)
    if style in _styles.library:
        return dict(_styles.library[style])
    raise InvalidInputError(f"{style}: is neither a file nor one of matplotlib's styles, such as ggplot")


def _read_style(path: PathLike) -> dict[str, Any]:
    """Matplotlib's own reader would log a mistyped line, and go on without it."""
    settings = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        content = _BEFORE_A_COMMENT.match(line)[0].strip()  # type: ignore[index]
        if content:
            key, colon, value = (part.strip() for part in content.partition(":"))
            if not colon:
                raise InvalidInputError(f"{path}, line {number}: expected KEY: VALUE, but found {content[:30]!r}")
            is_quoted = value.startswith('"') and value.endswith('"')
            settings[key] = _checked(key, value[1:-1] if is_quoted else value, f"{path}, line {number}")
    return settings


def _checked(key: str, value: Any, place: str) -> Any:
    if key not in _matplotlib.rcParams:
        raise InvalidInputError(f"{place}: matplotlib has no setting {key!r}")
    try:
        return _matplotlib.RcParams({key: value})[key]
    except (ValueError, TypeError) as error:
        raise InvalidInputError(f"{place}: {error}") from None
