import csv
import json

import numpy as np
import pytest

import perturbmax as pm
from perturbmax.experiments._balog import PUBLISHED, read_instance


@pytest.mark.parametrize("name", PUBLISHED)
def test_log_z_of_balog_et_al(name):
    assert float(f"{pm.log_partition(read_instance(name)[0]).value:.6g}") == float(PUBLISHED[name]["log_z"])


def read_mar(path):
    numbers = iter(path.read_text().split()[2:])
    return [[float(next(numbers)) for _ in range(int(states))] for states in numbers]


def test_competition_models(data, cli):
    answers = list(csv.DictReader((data / "uai" / "answers.csv").read_text().splitlines()))
    assert len(answers) == 18
    for answer in answers:
        model = data / "uai" / answer["file"]
        evidence, marginals = model.with_suffix(".uai.evid"), model.with_suffix(".uai.MAR")
        words = [model, "--json", *(["--evidence", evidence] if evidence.exists() else [])]
        log_z, best = (json.loads(cli(verb, *words)[1]) for verb in ("logz", "map"))
        assert (log_z["kind"], best["optimal"]) == ("exact", True), model
        digits = len(answer["log_z"].partition(".")[2])
        assert log_z["value"] == pytest.approx(float(answer["log_z"]), abs=10.0**-digits), model
        if answer["map_score"]:
            assert best["score"] == pytest.approx(float(answer["map_score"]), abs=1e-6), model
        if marginals.exists():
            for ours, theirs in zip(json.loads(cli("marginals", *words)[1])["value"], read_mar(marginals), strict=True):
                np.testing.assert_allclose(ours[: len(theirs)], theirs, atol=1e-6)
