"""Our experiments on other models, graphs and noise than the papers'."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats
from support import sigmas

import perturbmax as pm
from perturbmax.experiments._entropy_bounds.experiment import _plug_in_entropy
from perturbmax.experiments._models import ModelSettings
from perturbmax.perturb import sharp_radius
from perturbmax.rows import where

TINY = ("instances=1", "couplings=1", "signs=attractive", "plug_in_instances=1", "plug_in_samples=10")


@pytest.fixture
def independent():
    """A file whose variables differ in their labels and have no edges, and its entropy."""
    scores = [np.random.default_rng(size).normal(size=size) for size in (2, 3, 4, 5)] * 10
    pm.write_uai(pm.Model(list(map(len, scores)), [((i,), table) for i, table in enumerate(scores)]), "free.uai")
    return sum(stats.entropy(special.softmax(table)) for table in scores)


def only(table, **wanted):
    (row,) = where(table, **wanted).itertuples()
    return row


def test_the_bound_is_the_entropy_of_a_file_with_no_edges(run, independent):
    table, notes = run("entropy_bounds", "model=free.uai", draw=True)
    bound = only(table, quantity="perturb_max_bound")
    assert bound.kind == "upper_bound"
    assert abs(bound.value - independent) < sigmas() * bound.stderr
    assert only(table, quantity="gibbs_entropy").value == pytest.approx(independent)
    assert "no coupling strength" in notes


def test_evidence_is_applied(run):
    pm.write_uai(pm.Model([2, 3], [((0,), [0, 0]), ((1,), [0, 0, 0])]), "m.uai")
    Path("m.evid").write_text("1 0 1\n")
    table, _ = run("entropy_bounds", "model=m.uai", "evidence=m.evid")
    assert only(table, quantity="gibbs_entropy").value == pytest.approx(math.log(3))


@pytest.mark.parametrize(("variables", "states"), [(5, 2), (62, 2), (64, 2), (65, 2), (39, 3), (41, 3), (9, 300)])
def test_the_plug_in_tells_apart_labellings_of_any_length(variables, states):
    rng = np.random.default_rng(0)
    labellings = np.full((200, variables), states - 1, np.uint16)
    labellings[:, [0, -1]] = rng.integers(2, size=(200, 2))
    expected = stats.entropy(list(Counter(map(tuple, labellings)).values()))
    assert _plug_in_entropy(labellings)["value"] == pytest.approx(expected)


def test_labels_and_field_reach_the_grids(run):
    table, _ = run("entropy_bounds", *TINY, "couplings=0", "side=9", "labels=4", "field=0", "samples=50")
    assert only(table, panel="bounds", quantity="gibbs_entropy").value == pytest.approx(81 * math.log(4))


def test_a_wide_grid_has_no_exact_entropy(run):
    table, notes = run("entropy_bounds", *TINY, "side=50", "samples=20", draw=True)
    assert set(where(table, panel="bounds")["kind"]) == {"upper_bound", "approximation", "lower_bound"}
    assert "too wide" in notes


@pytest.mark.filterwarnings("ignore::perturbmax.AccuracyWarning")
def test_grids_too_wide_to_prove_are_left_out_or_approximated_unless_a_solver_is_named(run):
    wide = (
        "instances=1",
        "plug_in_instances=1",
        "plug_in_samples=10",
        "side=20",
        "labels=3",
        "samples=5",
        "couplings=2",
    )
    table, notes = run("entropy_bounds", *wide, draw=True)
    rows = where(table, panel="bounds", quantity="perturb_max_bound")
    assert (set(rows["sign"]), set(rows["kind"])) == ({"attractive"}, {"upper_bound"})  # all five were proved
    assert "message passing" in notes
    assert "Mixed couplings are left out" in notes
    table, notes = run("entropy_bounds", *wide, "solver=annealing", draw=True)
    assert set(where(table, panel="bounds", solver="annealing")["sign"]) == {"attractive", "mixed"}
    assert set(where(table, panel="bounds", quantity="perturb_max_bound", sign="mixed")["kind"]) == {"approximation"}
    assert "message passing" not in notes


@pytest.mark.parametrize(("noise", "kind"), [("logistic", "upper_bound"), ("normal", "approximation")])
def test_a_row_is_a_bound_only_under_noise_with_a_proof(run, noise, kind):
    table, _ = run("entropy_bounds", *TINY, f"noise={noise}", "scale=0.5")
    assert set(where(table, quantity="perturb_max_bound")["kind"]) == {kind}


@pytest.mark.filterwarnings("ignore::perturbmax.AccuracyWarning")
@pytest.mark.parametrize(
    ("experiment", "settings", "quantity"),
    [
        ("entropy_bounds", ["samples=10"], "perturb_max_bound"),
        ("sample_complexity", ["sample_counts=1", "repeats=9", "tail_sample_counts=1", "tail_repeats=9"], "variance"),
    ],
)
def test_unproved_maximisers_give_approximations(run, monkeypatch, experiment, settings, quantity):
    class Greedy:
        def __init__(self, model):
            pass

        def solve(self, offsets):
            return pm.Solutions(offsets.argmax(axis=2))

    monkeypatch.setattr(ModelSettings, "sampler", lambda _, model, solver: pm.PerturbMax(model, Greedy))
    pm.write_uai(pm.spin_glass((3, 3), rng=0), "m.uai")
    table, notes = run(experiment, "model=m.uai", *settings, draw=True)
    assert set(where(table, quantity=quantity)["kind"]) == {"approximation"}
    assert "did not prove" in notes


def test_a_files_variance_and_radius_follow_its_size_and_the_scale(run, independent):
    table, _ = run("sample_complexity", "model=free.uai", "scale=2", draw=True)
    variance = only(table, quantity="variance", samples=100)
    assert abs(variance.value - 4 * 40 * math.pi**2 / 6) < sigmas() * variance.stderr
    radius = only(table, quantity="sharp_95_percent_radius", samples=10).value
    assert radius == pytest.approx(2 * sharp_radius(variables=40, samples=10, confidence=0.95))


def test_radii_are_left_out_under_other_noise_and_wide_grids_with_more_labels(run):
    table, notes = run("sample_complexity", "noise=normal", "labels=3", "side=2", "sides=[2,40]", draw=True)
    assert "upper_bound" not in set(table["kind"])
    assert set(table["side"].dropna()) == {2}
    assert notes.count("left out") == 3


def test_marginal_accuracy_takes_the_noise(run):
    settings = ("couplings=0", "signs=attractive", "families=digits", "instances=2", "samples=5000")
    gumbel, narrow = (run("marginal_accuracy", *settings, f"scale={scale}")[0] for scale in (1, 0.2))
    wanted = {"panel": "spin_glasses", "method": "perturb-max"}
    assert where(gumbel, **wanted)["value"].max() < 0.5 / 5000**0.5 < 0.1 < where(narrow, **wanted)["value"].min()


def test_a_graph_is_a_name_a_list_or_a_file(run):
    Path("kite.csv").write_text("source,target\nann,bob\nbob,cy\ncy,ann\ncy,di\nbob,ann\n")
    pm.write_uai(pm.spin_glass((2, 3), rng=0), "ladder.uai")
    graphs = "graphs=[star,tree,wheel,grid,kite.csv,ladder.uai,[[1,2],[2,7]]]"
    table, _ = run("identifiability", graphs, "variables=5", "side=3", "labels=3", "field=2", draw=True)
    sizes = {"star": (5, 4), "tree": (5, 4), "wheel": (5, 8), "grid": (9, 12), "kite.csv": (4, 4)}
    sizes |= {"ladder.uai": (6, 7), "1-2 2-7": (3, 2)}
    built = where(table, quantity="examples", clamp="corrected").set_index("graph")["value"].to_dict()
    assert built == {name: 4 * variables + 8 * edges for name, (variables, edges) in sizes.items()}
    assert where(table, quantity="worst_pair_error", clamp="corrected")["value"].tolist() == pytest.approx([0.01] * 7)


@pytest.mark.parametrize("graphs", ["[[0,1],[1,2]]", "[[[0,1],[1,2]]]", "'0-1 1-2'"])
def test_one_list_of_edges_may_be_spelt_in_several_ways(run, graphs):
    table, _ = run("identifiability", f"graphs={graphs}", "labels=2", "clamp_instances=2")
    assert only(table, quantity="claimed_examples").value == 2 * 3 + 2 * 2


def test_a_files_parameters_are_identified(run):
    rng = np.random.default_rng(0)
    pair = rng.normal(size=(2, 4))
    pm.write_uai(pm.Model([2, 4, 3, 1], [((0, 1), pair), ((2, 1), rng.normal(size=(3, 4)))]), "m.uai")
    table, _ = run("identifiability", "model=m.uai", draw=True)
    assert only(table, quantity="claimed_examples").value == 2 * (1 + 3 + 2) + 2 * (3 + 6)
    ends = where(table, parameter="y0=1 y1=3", epsilon=0.01).set_index("quantity")["value"]
    true = pair[1, 3] - pair[1, 0] - pair[0, 3] + pair[0, 0]
    assert ends[["lowest", "true", "highest"]].tolist() == pytest.approx([true - 0.01, true, true + 0.01])


def test_a_file_with_no_edges_has_only_unary_parameters(run, independent):
    table, _ = run("identifiability", "model=free.uai", "dropped_shares=0", "epsilons=0.1", draw=True)
    assert set(where(table, quantity="worst_unary_error")["value"].round(9)) == {0.005}
    assert only(table, quantity="spread_of_score_difference").kind == "lower_bound"  # too many labellings to list


@pytest.mark.parametrize(
    ("experiment", "settings", "cause"),
    [
        ("identifiability", "model=triple.uai", "triple.uai: factor 0, on (0, 1, 2), has 3 variables"),
        ("identifiability", "model=zero.uai", "zero.uai: factor 0, on (0, 1), has a weight of zero"),
        ("identifiability", "model=zero.uai labels=3", "generated models"),
        ("identifiability", "graphs=[[[0]]]", "experiment.graphs: each must be"),
        ("identifiability", "graphs=[[0,1],[1,1]]", "edge 2: the edge joins 1 to itself"),
        ("identifiability", "graphs=[[0,-1]]", "experiment.graphs"),
        ("identifiability", "graphs=[[]]", "experiment.graphs"),
        ("identifiability", "graphs=[{a:1}]", "experiment.graphs"),
        ("identifiability", "graphs=hexagon", "one of chain"),
        ("identifiability", "graphs=complete variables=1000", "parameters would take"),
        ("identifiability", "graphs=complete variables=40 labels=2", "complete, with 2 labels"),
        ("entropy_bounds", "model=nowhere.uai", "nowhere.uai"),
        ("entropy_bounds", "model=zero.uai field=2", "experiment.field is for generated models"),
        ("entropy_bounds", "evidence=zero.uai", "goes with experiment.model"),
        ("entropy_bounds", "labels=1", "at least 2"),
        ("entropy_bounds", "field=nan", "finite"),
        ("entropy_bounds", "side=2.5", "a whole number"),
        ("sample_complexity", "noise=cauchy", "one of gumbel"),
        ("sample_complexity", "scale=0", "experiment.scale"),
        ("sample_complexity", "model=.", "Is a directory"),
        ("multilabel", "labels=last:3", "goes with experiment.train"),
    ],
)
def test_what_cannot_be_run_is_one_error(refusal, experiment, settings, cause):
    pm.write_uai(pm.Model([2] * 3, [((0, 1, 2), np.zeros((2, 2, 2)))]), "triple.uai")
    pm.write_uai(pm.Model([2] * 2, [((0, 1), [[0, -np.inf], [0, 0]])]), "zero.uai")
    overrides = [f"experiment.{each}" for each in settings.split()]
    assert cause in refusal("run", f"experiment={experiment}", "scale=smoke", *overrides)
    assert not list(Path().rglob("*.csv"))
