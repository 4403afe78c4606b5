import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from perturbmax._core import MissingPackageError
from perturbmax.experiments._datasets import yeast

SMALL = ["run", "experiment=entropy_bounds", "scale=smoke", "experiment.instances=2"]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_run_writes_its_table_record_and_figure(cli):
    status, out, _ = cli(*SMALL, "seed=7")
    table = Path(out.strip())
    assert status == 0
    assert {path.suffix for path in table.parent.glob("entropy_bounds.*")} == {".csv", ".json", ".png", ".pdf"}
    record = json.loads(table.with_suffix(".json").read_text())
    assert (record["format_version"], record["seed"], record["config"]["experiment"]["instances"]) == (1, 7, 2)
    assert {"python", "numpy", "perturbmax"} <= record["versions"].keys()


def test_a_sweep_gives_a_shared_point_the_same_rows(cli):
    status, out, _ = cli(*SMALL, "-m", "experiment.couplings=1,[0.5,1]")
    alone, together = (pd.read_csv(line) for line in out.splitlines() if line.endswith(".csv"))
    assert status == 0
    alone, together = (table.query("panel == 'bounds' and coupling == 1")["value"] for table in (alone, together))
    assert len(alone) == 16
    assert alone.tolist() == together.tolist()


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("experiment.sampels=3", "sampels"),
        ("+experiment.sampels=3", "sampels"),
        ("+sede=3", "sede"),
        ("experiment.samples=many", "experiment.samples"),
        ("experiment.samples=0", "at least 2"),
        ("experiment.signs=[repulsive]", "one of attractive, mixed"),
        ("experiment.couplings=[]", "at least one value"),
        ("experiment=entropy", "choose from"),
        ("scale=huge", "choose from"),
        ("seed=1,2", "Ambiguous"),
        ("seed", "seed"),
    ],
)
def test_a_mistyped_key_or_value_is_one_error(cli, override, cause):
    status, _, error = cli(*SMALL, override)
    assert (status, error.count("\n")) == (2, 1)
    assert cause in error
    assert not list(Path().rglob("*.csv"))


def test_a_joblib_sweep_equals_a_serial_one_and_collects(cli):
    for folder, launcher in (("serial", "basic"), ("parallel", "joblib")):
        words = [
            *SMALL,
            "-m",
            "seed=1,2",
            "experiment.samples=50,60",
            f"hydra/launcher={launcher}",
            f"hydra.sweep.dir={folder}",
        ]
        subprocess.run([sys.executable, "-m", "perturbmax", *words], check=True)
        assert cli("collect", folder)[0] == 0
    assert Path("serial/collected.csv").read_bytes() == Path("parallel/collected.csv").read_bytes()
    merged = pd.read_csv("serial/collected.csv")
    assert list(merged.columns[:2]) == ["seed", "experiment.samples"]
    own = merged.query("seed == 2 and `experiment.samples` == 50")["value"]
    assert own.tolist() == pd.read_csv("serial/2/entropy_bounds.csv")["value"].tolist()
    assert Path("serial/collected.png").exists()
    Path("serial/3/entropy_bounds.csv").unlink()
    assert "3 has no table" in cli("collect", "serial")[2]
    assert cli("collect", "nowhere")[0] == 2


def test_a_missing_extra_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "river.datasets", None)
    status, _, error = cli("run", "experiment=moment_matching", "scale=smoke")
    assert (status, 'pip install ".[reproduce]"' in error) == (2, True)
    with pytest.raises(MissingPackageError):
        yeast()


def run_in(folder, *prefix, **options):
    words = [
        *prefix,
        sys.executable,
        "-m",
        "perturbmax",
        *SMALL,
        "seed=9",
        f"hydra.run.dir={folder}",
        "hydra.output_subdir=null",
    ]
    return subprocess.run(words, capture_output=True, text=True, **options)


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_folder_that_cannot_be_written_keeps_its_old_results(cli, fault):
    cli(*SMALL, "hydra.run.dir=kept", "hydra.output_subdir=null")
    before = {path.name: path.read_bytes() for path in Path("kept").iterdir()}
    if fault == "full":  # a limit on file size fails a write midway, as a full disk does
        run = run_in("kept", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    else:
        Path("kept").chmod(0o555)
        run = run_in("kept", *(["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []))
    assert run.returncode == 2
    assert run.stderr.splitlines()[-1].endswith(
        ("entropy_bounds.json: File too large", "Permission denied", "csv: File too large")
    )
    assert "Traceback" not in run.stderr
    assert {path.name: path.read_bytes() for path in Path("kept").iterdir()} == before
