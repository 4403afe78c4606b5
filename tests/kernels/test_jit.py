import os
import shutil
import subprocess
import sys

from support import ROOT

from perturbmax.perturb import gumbel_noise

DRAW = "from perturbmax.perturb import gumbel_noise; print(gumbel_noise(1, rng=0)[0])"


def run(code, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    return subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True).stdout


def test_an_edit_to_a_callee_in_another_file_is_not_missed(tmp_path):
    shutil.copytree(ROOT / "src" / "perturbmax", tmp_path / "perturbmax")
    variables = {"PYTHONPATH": tmp_path, "NUMBA_CACHE_DIR": tmp_path / "cache"}
    before = run(DRAW, **variables)
    assert list((tmp_path / "cache").rglob("*.nbc"))
    simd = tmp_path / "perturbmax" / "_core" / "compiled" / "_simd.py"
    simd.write_text(simd.read_text().replace('operator.xor, "", "xor"', 'operator.xor, "", "or_"'))
    assert run(DRAW, **variables) != before


def test_no_writable_cache_folder(tmp_path):
    (tmp_path / "file").touch()
    assert float(run(DRAW, NUMBA_CACHE_DIR=tmp_path / "file" / "cache")) == gumbel_noise(1, rng=0)[0]


def test_a_damaged_cache_does_not_stop_the_program(tmp_path):
    expected = run(DRAW, NUMBA_CACHE_DIR=tmp_path)
    for pattern in ("*.nbc", "*.nbi"):
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(path.read_bytes()[:100])
        assert run(DRAW, NUMBA_CACHE_DIR=tmp_path) == expected
        assert path.stat().st_size > 100
