"""Multi-label data for the experiments."""

from typing import NamedTuple

import numpy as np

from perturbmax._core import Floats, Integers, InvalidInputError
from perturbmax.experiments._optional import optional_package
from perturbmax.io.tables import DataTable, describe_features, feature_matrix, label_cells, read_data, select_columns

_YEAST_TEST_ROWS = 917  # river lists them first


class Split(NamedTuple):
    """A training set or a test set."""

    features: Floats
    labels: Integers  # zeros and ones, shape (rows, labels)


def yeast() -> tuple[Split, Split]:
    """The usual training and test sets of Elisseeff and Weston (2001)."""
    examples = list(optional_package("river.datasets", "river").Yeast())
    features = np.array([list(x.values()) for x, _ in examples])
    labels = np.array([list(y.values()) for _, y in examples], int)
    cut = _YEAST_TEST_ROWS
    return Split(features[cut:], labels[cut:]), Split(features[:cut], labels[:cut])


def from_files(train: str, test: str, labels: str) -> tuple[Split, Split]:
    """The training and test sets in two CSV or ARFF files. `labels` is as for `perturbmax fit`, or empty."""
    if not train or not test:
        raise InvalidInputError("experiment.train and experiment.test must be given together")
    train_table = read_data(train)
    test_table = read_data(test)
    names = select_columns(train_table, [labels]) if labels else _last_binary_columns(train_table)
    if not 0 < len(names) < len(train_table.names):
        raise InvalidInputError(f"{train}: cannot tell which columns are labels; set experiment.labels, such as last:6")
    columns = describe_features(train_table, names)
    select_columns(test_table, names)  # it raises if one is missing
    train_cells = label_cells(train_table, names)
    test_cells = label_cells(test_table, names)
    if any(len(set(column)) > 2 for column in train_cells.T):
        raise InvalidInputError(f"{train}: this comparison needs labels with two classes")
    positive = np.array([max(column) for column in train_cells.T])
    return (
        Split(feature_matrix(train_table, columns), (train_cells == positive).astype(int)),
        Split(feature_matrix(test_table, columns), (test_cells == positive).astype(int)),
    )


def _last_binary_columns(table: DataTable) -> list[str]:
    """The run of columns at the end that are declared to be categories, and hold at most two."""
    names: list[str] = []
    for name in reversed(table.names):
        if name not in table.categorical or len(set(table.cells(name))) > 2:
            break
        names.insert(0, name)
    return names
