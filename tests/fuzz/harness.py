"""Coverage-guided fuzzing of the parsers that we wrote. Any error but a PerturbMaxError is a finding.

uv pip install --group fuzz
python tests/fuzz/harness.py uai|evidence|arff|csv [libFuzzer options, such as -max_total_time=60]
"""

import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["perturbmax"]):
    import perturbmax as pm
    from perturbmax.io import _evidence, tables

SEEDS = {
    "uai": b"MARKOV\n3\n2 3 1 # c\n3\n1 0\n3 1 0 2\n0\n2\n1 2e-400\n6\n1 0 3 0x1p1 5D0 .5\n1 7",
    "evidence": b"1\n2 0 1 1 2",
    "arff": b"@relation r\n@attribute a real\n@attribute 'b c' {x,'y z'}\n@attribute y {0,1}\n"
    b"@data\n1,x,0 %c\n{0 2,1 'y z'}\n",
    "csv": b'sep=;\nTitle;;\na;b;y\n1,5;"x";0\n1.234,5;y;1\n',
}


def read_table(path):
    table = tables.read_data(path)
    labels = table.names[-1:]
    tables.feature_matrix(table, tables.describe_features(table, labels))
    tables.label_cells(table, labels)


READERS = {
    "uai": pm.read_uai,
    "evidence": lambda path: _evidence.read_evidence(path, pm.Model([2, 3, 1], [])),
    "arff": read_table,
    "csv": read_table,
}


def main(parser, *options):
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as corpus, tempfile.NamedTemporaryFile() as file:
        Path(corpus, "seed").write_bytes(SEEDS[parser])

        def try_one(data):
            Path(file.name).write_bytes(data)
            with suppress(pm.PerturbMaxError):
                READERS[parser](file.name)

        atheris.Setup([sys.argv[0], corpus, *options], try_one)
        atheris.Fuzz()


main(*sys.argv[1:])
