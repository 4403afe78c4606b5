"""Exact elimination, and the time that a small command takes."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import perturbmax as pm
from benchmarks.megapixels import peak_bytes
from benchmarks.timing import Row, best_seconds, duration, speed_row


def log_z() -> Iterator[Row]:
    import dimod
    from dwave.samplers import TreeDecompositionSampler

    grid = pm.spin_glass((15, 15), rng=100)
    flat = pm.Model(grid.cardinalities, grid.factors)
    couplings = {scope: -table[0, 0] / 2 for scope, table in grid.factors if len(scope) == 2}
    ising = dimod.BQM.from_ising(dict(enumerate(-grid.unary[..., 1].ravel())), couplings)

    def peer() -> float:
        options = {"elimination_order": list(range(grid.num_variables)), "beta": 1.0, "marginals": False}
        return TreeDecompositionSampler().sample(ising, num_reads=1, **options).info["log_partition_function"]

    np.testing.assert_allclose([pm.log_partition(grid).value, pm.log_partition(flat).value], peer())
    ours, general, theirs = best_seconds(lambda: pm.log_partition(grid), lambda: pm.log_partition(flat), peer)
    yield speed_row("Exact ln Z of a 15x15 grid, against dwave-samplers", ours, theirs, "10x, aim 100x")
    yield speed_row("The same grid given as a general model", general, theirs)
    code = "import perturbmax as pm; m = pm.spin_glass((20, 20), attractive=False); pm.log_partition(m); pm.maximize(m)"
    yield Row("Peak memory for exact ln Z and MAP of 20x20", f"{peak_bytes(code) / 1e9:.2f} GB", target="2 GB")


def start_up() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        pm.write_uai(pm.spin_glass((10, 10), rng=100), path := Path(folder, "model.uai"))
        commands = (["-c", "import numpy"], ["-c", "import perturbmax"], ["-m", "perturbmax", "logz", path])
        calls = [
            lambda words=words: subprocess.run([sys.executable, *words], check=True, capture_output=True)
            for words in commands
        ]
        numpy, ours, command = best_seconds(*calls)
    yield Row("`import perturbmax`, beside `import numpy`", duration(ours), duration(numpy))
    yield Row("`perturbmax logz` on a 10x10 file", duration(command))
