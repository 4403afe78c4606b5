"""Segmenting a photograph from strokes or a box, with its uncertainty."""

from perturbmax.segmentation._images import read_image
from perturbmax.segmentation._segment import Segmentation, segment
from perturbmax.segmentation._strokes import Strokes, read_strokes

__all__ = ["Segmentation", "Strokes", "read_image", "read_strokes", "segment"]
