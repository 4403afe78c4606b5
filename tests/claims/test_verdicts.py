"""Verdicts come from the tables: the committed ones follow from them, and other tables give others."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ROOT

from perturbmax.claims import judge
from perturbmax.claims._tests import FALSE_ALARM, Comparison, all_of, paired, verdict


@pytest.fixture
def tables():
    return {path.stem: pd.read_csv(path) for path in (ROOT / "results").glob("*.csv")}


def verdict_of(tables, opening):
    (claim,) = (row for row in judge(tables) if row["claim"].startswith(opening))
    return claim["verdict"]


def test_the_committed_claims_follow_from_the_committed_tables(tables):
    assert judge(tables) == tables["claims"].to_dict("records")


def test_the_five_printed_statements_fail_and_their_corrections_hold(tables):
    assert [row["verdict"] for row in judge(tables) if row["claim"].startswith("Printed")] == ["corrected"] * 5


@pytest.mark.parametrize(
    ("opening", "table", "rows", "shift", "expected"),
    [
        ("Printed: exp", "sample_complexity", "estimator == 'printed_law'", -np.euler_gamma, "reproduced"),
        ("Printed: exp", "sample_complexity", "estimator == 'zero_mean_law'", 0.1, "refuted"),
        ("ln Z is at most", "partition_bounds", "quantity == 'log_z'", 1, "refuted"),
        ("The expected noise", "entropy_bounds", "quantity == 'perturb_max_bound'", -0.1, "refuted"),
        ("The entropy bound is zero", "entropy_bounds", "model == 'point_mass'", 1, "refuted"),
        ("The entropy bound is zero", "entropy_bounds", "model == 'point_mass'", -1, "refuted"),
        ("The entropy bound is largest", "entropy_bounds", "quantity == 'perturb_max_bound'", 1, "refuted"),
        ("The perturb-max entropy bound is", "entropy_bounds", "quantity == 'independence_bound'", -1, "refuted"),
        ("The perturb-max entropy bound needs", "sample_complexity", "estimator == 'independence'", 9, "reproduced"),
        ("The mean of M", "sample_complexity", "quantity == 'upper_tail'", 0.5, "refuted"),
        ("Printed: P[", "sample_complexity", "quantity == 'proved_tail'", 1, "reproduced"),
        ("Printed: the tail", "sample_complexity", "quantity == 'proved_tail'", 1, "reproduced"),
        ("Printed: the variance", "sample_complexity", "quantity == 'variance'", 100, "refuted"),
        ("A sample of a large", "scaling", "method == 'ours'", 100, "refuted"),
        (
            "With one Gumbel draw for every joint state, the maximum has",
            "bound_tightness",
            "quantity == 'full_noise_gap'",
            1,
            "refuted",
        ),
        ("On a tree", "sampler_accuracy", "method == 'tree'", -1, "refuted"),
        ("On a tree", "sampler_accuracy", "method == 'perturb-max'", 0.5, "inconclusive"),
        ("In practice", "sampler_accuracy", "method == 'perturb-max'", -1, "reproduced"),
        ("Attractive Ising", "sampler_accuracy", "fields == 'none'", 1, "refuted"),
        ("Perturb-max models reach", "sampler_accuracy", "panel == 'polytope'", 1, "inconclusive"),
        ("Perturbations of higher", "bound_tightness", "block_size == 10", 20, "refuted"),
        ("Pseudo-max training approaches", "learning_curves", "method == 'pseudo-max'", 0.3, "refuted"),
        ("Pseudo-max trains much", "multilabel", "method == 'pseudo-max'", 100, "refuted"),
        ("On real data", "multilabel", "method == 'pseudo-max'", 0.015, "inconclusive"),
        ("Steps along", "moment_matching", "source == 'model'", 0.02, "inconclusive"),
        ("Perturb-max samples show", "segmentation", "quantity == 'auroc'", -0.3, "refuted"),
        ("Annotating where", "active_annotation", "windows == 0", 1e15, "inconclusive"),
        ("Every pairwise", "identifiability", "panel == 'canonical'", 0.01, "refuted"),
        ("Figure 1", "identifiability", "quantity == 'canonical'", 1, "refuted"),
        ("The construction", "identifiability", "quantity == 'examples'", 1, "refuted"),
        ("Printed: the input", "identifiability", "clamp == 'corrected'", 1, "refuted"),
        ("Some examples", "identifiability", "quantity == 'worst_pair_error'", 0.001, "refuted"),
    ],
)
def test_another_table_gives_another_verdict(tables, opening, table, rows, shift, expected):
    assert verdict_of(tables, opening) != expected
    tables[table].loc[tables[table].eval(rows), "value"] += shift
    assert verdict_of(tables, opening) == expected


def test_too_little_evidence_is_inconclusive():
    assert verdict(Comparison(np.array([-1.0]), np.array([5.0])).lower()) == "inconclusive"
    assert verdict(Comparison(np.zeros(0), np.zeros(0)).never_above()) == "inconclusive"
    assert [all_of(True, True), all_of(True, None), all_of(None, False)] == [True, None, False]


@pytest.mark.parametrize("units", [3, 12])
def test_a_paired_comparison_is_students_test(units):
    noise = np.random.default_rng(0).normal(size=units)
    zeros = pd.DataFrame({"cell": 0, "unit": range(units), "value": 0.0})
    answers = set()
    for shift in np.geomspace(0.1, 100, 25):
        ours = paired(zeros, zeros.assign(value=noise + shift), cells=["cell"], unit=["unit"]).below == 1
        assert ours == (stats.ttest_1samp(noise + shift, 0, alternative="greater").pvalue < FALSE_ALARM / 2)
        answers.add(ours)
    assert answers == {True, False}
