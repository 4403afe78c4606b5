import json
from pathlib import Path

import pandas as pd
import pytest

from perturbmax.pipeline import _steps


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(cli, monkeypatch):
    """Run an experiment at smoke scale, and return its table and its notes. Drawing is slow, so it is asked for."""

    def run(experiment, *settings, draw=False):
        choice = experiment if experiment.endswith(".py") else f"experiment={experiment}"
        with monkeypatch.context() as patch:
            if not draw:
                patch.setattr(_steps, "draw_figures", lambda *_, **__: None)
            status, out, error = cli("run", choice, "scale=smoke", *(f"experiment.{each}" for each in settings))
        assert status == 0, error
        table = Path(out.splitlines()[-1])
        return pd.read_csv(table), " ".join(json.loads(table.with_suffix(".json").read_text()).get("notes", []))

    return run


@pytest.fixture
def refusal(cli):
    """The one line with which a command must fail."""

    def refusal(*words):
        status, _, error = cli(*words)
        assert (status, error.count("\n")) == (2, 1), error
        return error

    return refusal
