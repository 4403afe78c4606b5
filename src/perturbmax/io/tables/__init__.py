"""Data in CSV and ARFF files, and lists of edges. For our other packages only; `import perturbmax` does not load it."""

from perturbmax.io.tables._cells import defused as defused
from perturbmax.io.tables._data_table import DataTable as DataTable
from perturbmax.io.tables._datasets import (
    Columns as Columns,
    describe_features as describe_features,
    feature_matrix as feature_matrix,
    label_cells as label_cells,
    read_data as read_data,
    select_columns as select_columns,
)
from perturbmax.io.tables._edges import numbered_edges as numbered_edges, read_edges as read_edges
from perturbmax.io.tables._label_columns import (
    LabelColumns as LabelColumns,
    declared_labels as declared_labels,
    guessed_labels as guessed_labels,
    xml_files_beside as xml_files_beside,
)
