import json
from pathlib import Path

import pandas as pd
import pytest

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
