"""A mask in the format of the COCO data set."""

import numpy as np

from perturbmax._core import Bools


def as_coco(mask: Bools, file_name: str) -> dict[str, object]:
    """One image with one object, in uncompressed run lengths, which keep holes and every pixel."""
    height, width = mask.shape
    annotation = {
        "id": 1,
        "image_id": 1,
        "category_id": 1,
        "iscrowd": 0,
        "segmentation": {"size": [height, width], "counts": _run_lengths(mask)},
        "area": int(mask.sum()),
        "bbox": _bounding_box(mask),
    }
    return {
        "info": {"description": "Segmented by perturbmax from painted strokes"},
        "licenses": [],
        "images": [{"id": 1, "file_name": file_name, "width": width, "height": height}],
        "categories": [{"id": 1, "name": "object"}],
        "annotations": [annotation],
    }


def _run_lengths(mask: Bools) -> list[int]:
    """Column by column, beginning with a run of background, which may be empty."""
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return np.diff([0, *changes, mask.size]).tolist()


def _bounding_box(mask: Bools) -> list[int]:
    """Left, top, width and height."""
    rows = np.flatnonzero(mask.any(axis=1)).tolist()
    columns = np.flatnonzero(mask.any(axis=0)).tolist()
    return [columns[0], rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1]
