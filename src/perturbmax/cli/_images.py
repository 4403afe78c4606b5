"""The commands segment and annotate."""

import argparse
import re
from pathlib import Path
from typing import Any

from perturbmax._core import InvalidInputError, LazyModule
from perturbmax.cli import _arguments
from perturbmax.cli._output import note, print_json, print_number
from perturbmax.io import refuse_to_overwrite

_annotation = LazyModule("perturbmax.annotation")
_segmentation = LazyModule("perturbmax.segmentation")

_LAST_PORT = 65535
_BOX = re.compile(r"(-?[0-9]{1,9})[ ,]+" * 3 + r"(-?[0-9]{1,9})[ ,]*")


def add_commands(commands: Any) -> None:
    """Add both to argparse's subparsers."""
    _add_segment(commands.add_parser("segment", help="cut an object out of a photograph, with its uncertainty"))
    _add_annotate(commands.add_parser("annotate", help="paint strokes on a local web page"))


def _add_segment(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_segment)
    add = parser.add_argument
    add("image", metavar="IMAGE")
    add("--scribbles", metavar="F", help="strokes: red on the object, blue on the background")
    add("--box", nargs="+", metavar="N", help="LEFT,TOP,RIGHT,BOTTOM in pixels, around the object")
    add("--foreground", metavar="COLOUR", help="the object strokes' colour, palette index or grey level")
    add("--background", metavar="COLOUR", help="the same for the background")
    add("--out", required=True, metavar="DIR", help="for mask.png, probability.png, uncertainty.png and overlay.png")
    add("--samples", type=_arguments.count, default=20, metavar="N")
    add("--seed", type=_arguments.seed, default=0, metavar="S")
    add("--json", action="store_true", help="print the entropy bound as one JSON object")


def _add_annotate(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_annotate)
    add = parser.add_argument
    add("image", metavar="IMAGE")
    add("--out", metavar="DIR", help="where strokes and exports are kept (default: NAME-annotation)")
    add("--port", type=_arguments.seed, default=0, metavar="P", help="on 127.0.0.1 (default: a free one)")


def _segment(arguments: argparse.Namespace) -> None:
    box = _as_box(arguments.box) if arguments.box else None
    for path in _segmentation.output_paths(arguments.out):
        refuse_to_overwrite(path, [arguments.image, arguments.scribbles])
    result = _segmentation.segment(
        arguments.image,
        arguments.scribbles,
        box=box,
        foreground=arguments.foreground,
        background=arguments.background,
        samples=arguments.samples,
        rng=arguments.seed,
    )
    result.save(arguments.out)
    note(result.reading)
    if arguments.json:
        print_json(result.entropy_bound)
    else:
        rows, columns = result.model.shape
        print_number(f"entropy bound of the {columns}x{rows} working model, in nats", result.entropy_bound)


def _as_box(words: list[str]) -> tuple[int, ...]:
    """Commas or spaces may lie between the numbers."""
    text = " ".join(words)
    match = _BOX.fullmatch(text)
    if match is None:
        raise InvalidInputError(f"--box takes four whole numbers, LEFT,TOP,RIGHT,BOTTOM; not {text!r}")
    return tuple(int(number) for number in match.groups())


def _annotate(arguments: argparse.Namespace) -> None:
    if arguments.port > _LAST_PORT:
        raise InvalidInputError(f"--port must be at most {_LAST_PORT}")
    image = Path(arguments.image)
    folder = Path(arguments.out or f"{image.stem}-annotation")

    def announce(url: str) -> None:
        print(f"Open {url} (Ctrl-C stops; strokes are in {folder})", flush=True)

    _annotation.serve(image, folder, arguments.port, announce)
