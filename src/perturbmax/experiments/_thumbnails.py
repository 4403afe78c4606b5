"""Pictures as rows of a table. The pipeline stores them beside it."""

import base64
import io

import numpy as np
from PIL import Image

from perturbmax._core import Bytes, Floats
from perturbmax.experiments import UNKNOWN, Row, row


def picture_row(name: str, pixels: Bytes, longest_side: int) -> Row:
    """A thumbnail, as base64 JPEG. Its name is the row's region."""
    image = Image.fromarray(pixels)
    image.thumbnail((longest_side, longest_side))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=85)
    encoded = base64.b64encode(buffer.getvalue()).decode()
    return row("picture", "approximation", np.nan, UNKNOWN, region=name, picture=encoded)


def decoded(picture: str) -> Floats:
    """The pixels of such a row's picture, from 0 to 1."""
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(picture)))) / 255
