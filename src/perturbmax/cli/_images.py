"""The commands segment and annotate."""

import argparse
import re
from pathlib import Path
from typing import Any

from perturbmax._core import InvalidInputError
from perturbmax.cli import _arguments
from perturbmax.cli._output import note, print_json, print_number
from perturbmax.io import refuse_to_overwrite

_LAST_PORT = 65535


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("segment", help="cut an object out of a photograph, with its uncertainty")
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

    parser = commands.add_parser("annotate", help="paint strokes on a local web page")
    parser.set_defaults(handler=_annotate)
    parser.add_argument("image", metavar="IMAGE")
    parser.add_argument("--out", metavar="DIR", help="where strokes and exports are kept (default: NAME-annotation)")
    parser.add_argument(
        "--port", type=_arguments.seed, default=0, metavar="P", help="on 127.0.0.1 (default: a free one)"
    )


def _segment(arguments: argparse.Namespace) -> None:
    from perturbmax.segmentation._segment import OUTPUTS, segment

    box: Any = None
    if arguments.box:
        if not re.fullmatch(r"(-?[0-9]{1,9}[ ,]+){4}", (text := " ".join(arguments.box)) + " "):
            raise InvalidInputError(f"--box takes four whole numbers, LEFT,TOP,RIGHT,BOTTOM; not {text!r}")
        box = tuple(map(int, re.findall(r"-?[0-9]+", text)))
    for name in OUTPUTS:
        refuse_to_overwrite(Path(arguments.out, f"{name}.png"), [arguments.image, arguments.scribbles])
    colours = {"foreground": arguments.foreground, "background": arguments.background}
    result = segment(
        arguments.image, arguments.scribbles, box=box, samples=arguments.samples, rng=arguments.seed, **colours
    )
    result.save(arguments.out)
    note(result.reading)
    rows, columns = result.model.shape
    if arguments.json:
        print_json(result.entropy_bound)
    else:
        print_number(f"entropy bound of the {columns}x{rows} working model, in nats", result.entropy_bound)


def _annotate(arguments: argparse.Namespace) -> None:
    from perturbmax.annotation._server import serve

    if arguments.port > _LAST_PORT:
        raise InvalidInputError(f"--port must be at most {_LAST_PORT}")
    image = Path(arguments.image)
    folder = Path(arguments.out or f"{image.stem}-annotation")
    serve(
        image,
        folder,
        arguments.port,
        lambda url: print(f"Open {url} (Ctrl-C stops; strokes are in {folder})", flush=True),
    )
