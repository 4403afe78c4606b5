"""docs/architecture.md is followed to the letter, in a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, BruteForce

import perturbmax as pm

RECIPE = r"Save it as `(.*?)`\.\s+```python\n(.*?)```\s+Add `(.*?)` to .*?`(.*?)`\.\s+Now `perturbmax (.*?)` works"
MODEL = pm.spin_glass((3, 3), coupling=2, attractive=False, rng=0)


def test_a_new_method_and_a_new_solver_each_take_one_file_and_one_line(tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src")
    pm.write_uai(MODEL, tmp_path / "model.uai")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "src")}
    answers = []
    for file, source, line, table, words in re.findall(RECIPE, (ROOT / "docs/architecture.md").read_text(), re.DOTALL):
        (tmp_path / file).write_text(source)
        lines = (tmp_path / table).read_text().splitlines()
        lines.insert(len(lines) - (lines[-1] == ")"), line)
        (tmp_path / table).write_text("\n".join(lines))
        command = [sys.executable, "-m", "perturbmax", *words.split(), "--json"]
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (run.returncode, run.stderr) == (0, "")
        answers.append(json.loads(run.stdout))
    listed, greedy = answers
    truth = BruteForce.of(MODEL)
    assert (listed["method"], listed["value"]) == ("listing", pytest.approx(truth.log_z))
    assert (greedy["method"], greedy["optimal"]) == ("greedy", False)
    assert greedy["score"] < truth.scores.max() < greedy["upper_bound"]
