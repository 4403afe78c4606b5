"""Multi-label data for the experiments."""

from typing import Any, NamedTuple

import numpy as np

from perturbmax._core import InvalidInputError
from perturbmax.experiments._tasks import optional_package
from perturbmax.io.tables import describe_features, feature_matrix, label_cells, read_data, select_columns

_YEAST_TEST_ROWS = 917


class Split(NamedTuple):
    features: Any
    labels: Any


def yeast() -> tuple[Split, Split]:
    """The usual training and test sets of Elisseeff and Weston (2001)."""
    rows = list(optional_package("river.datasets", "river").Yeast())
    features, labels = (np.array([list(example[part].values()) for example in rows]) for part in (0, 1))
    cut = _YEAST_TEST_ROWS
    return Split(features[cut:], labels[cut:].astype(int)), Split(features[:cut], labels[:cut].astype(int))


def from_files(train: str, test: str, labels: str) -> tuple[Split, Split]:
    """With no `labels`, they are the file's last run of columns that are declared to hold two classes."""
    if not (train and test):
        raise InvalidInputError("experiment.train and experiment.test must be given together")
    tables = read_data(train), read_data(test)
    names = select_columns(tables[0], [labels])
    for name in [] if labels else reversed(tables[0].names):
        if name not in tables[0].categorical or len(set(tables[0].cells(name))) > 2:
            break
        names.insert(0, name)
    if not 0 < len(names) < len(tables[0].names):
        raise InvalidInputError(f"{train}: cannot tell which columns are labels; set experiment.labels, such as last:6")
    columns = describe_features(tables[0], names)
    select_columns(tables[1], names)
    cells = [label_cells(table, names) for table in tables]
    highest = np.array([max(column) for column in cells[0].T])
    if any(len(set(column)) > 2 for column in cells[0].T):
        raise InvalidInputError(f"{train}: this comparison needs labels with two classes")
    first, second = (
        Split(feature_matrix(table, columns), (own == highest).astype(int))
        for table, own in zip(tables, cells, strict=True)
    )
    return first, second
