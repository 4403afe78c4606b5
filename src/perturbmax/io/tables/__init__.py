"""Data in CSV and ARFF files, and lists of edges. For our other packages only; `import perturbmax` does not load it."""

from perturbmax.io.tables._cells import defused as defused, is_number as is_number
from perturbmax.io.tables._classes import as_known_classes as as_known_classes, label_cells as label_cells
from perturbmax.io.tables._data_table import (
    DataTable as DataTable,
    ReadingOptions as ReadingOptions,
    check_size as check_size,
)
from perturbmax.io.tables._edges import numbered_edges as numbered_edges, read_edges as read_edges
from perturbmax.io.tables._features import (
    Encoding as Encoding,
    describe_features as describe_features,
    feature_matrix as feature_matrix,
)
from perturbmax.io.tables._label_columns import (
    LabelColumns as LabelColumns,
    declared_labels as declared_labels,
    guessed_labels as guessed_labels,
    xml_files_beside as xml_files_beside,
)
from perturbmax.io.tables._reading import Schema as Schema, read_data as read_data
from perturbmax.io.tables._records import SEPARATORS as SEPARATORS
from perturbmax.io.tables._selection import find_columns as find_columns, select_columns as select_columns
