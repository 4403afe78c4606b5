import numpy as np
import pytest
from hypothesis import given
from support import CASES, BruteForce, factor_lists, generators, submodular_models

import perturbmax as pm


def check_solver(model, solver, rng, size=19):
    truth = BruteForce.of(model)
    noise = rng.gumbel(size=(size, model.num_variables, model.max_cardinality))
    if not truth.feasible:
        with pytest.raises(pm.InfeasibleError):
            pm.PerturbMax(model, solver).solve(noise)
        return
    scores = truth.perturbed(noise)
    found = truth.index(pm.PerturbMax(model, solver).solve(noise))
    np.testing.assert_allclose(scores[np.arange(size), found], scores.max(axis=1), atol=1e-9)
    best = pm.maximize(model, solver)
    assert best.optimal
    assert best.score == best.upper_bound == pytest.approx(truth.scores.max(), abs=1e-9)


@pytest.mark.parametrize("solver", ["auto", "elimination"])
@given(spec=factor_lists, rng=generators)
def test_any_model(solver, spec, rng):
    check_solver(pm.Model(*spec), solver, rng)


@given(submodular_models(), generators)
def test_graph_cut_on_submodular_models(model, rng):
    check_solver(model, "graph-cut", rng)


@given(factor_lists, generators)
def test_a_cut_is_right_whenever_it_answers(spec, rng):
    try:
        check_solver(pm.Model(*spec), "graph-cut", rng)
    except pm.NotSubmodularError:
        assert max(len(set(scope)) for scope, _ in spec[1] or [((), 0)]) > 1 or max(spec[0]) > 2


def test_a_forced_cut_names_the_edge_and_auto_goes_around():
    model = pm.pairwise_model(np.zeros((3, 2)), [(0, 1), (2, 1)], [np.eye(2), -1e-9 * np.eye(2)])
    with pytest.raises(pm.NotSubmodularError, match=r"edge \(1, 2\)"):
        pm.maximize(model, "graph-cut")
    assert pm.maximize(pm.read_uai(CASES / "nonsubmodular.uai")).method == "elimination"


def test_only_the_sum_of_parallel_factors_need_be_submodular():
    model = pm.pairwise_model([[0, 1], [0.5, 0]], [(0, 1), (1, 0)], [-np.eye(2), 3 * np.eye(2)])
    assert pm.maximize(model, "graph-cut").labels.tolist() == [1, 1]


def test_more_labels_than_a_byte_holds():
    rng = np.random.default_rng(0)
    model = pm.pairwise_model(rng.normal(size=(2, 300)), [(0, 1)], rng.normal(size=(300, 300)))
    check_solver(model, "auto", rng, size=3)
    assert pm.PerturbMax(model).sample(2, rng=0).dtype == np.int16


@pytest.mark.parametrize("evidence", [{}, {(0, 1): 0, (2, 2): 1}])
def test_a_seed_gives_the_same_samples_on_every_solver(evidence):
    model = pm.spin_glass((4, 6), coupling=1.5, rng=0).condition(evidence)
    first, *others = (
        pm.PerturbMax(model, name).sample(999, rng=5) for name in ("elimination", "graph-cut", "grid-cut")
    )
    for labels in others:
        np.testing.assert_array_equal(labels, first)
