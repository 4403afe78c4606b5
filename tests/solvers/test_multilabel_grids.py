"""Message passing and expansion on grids: against brute force, elimination, a relaxation and PyMaxflow."""

import pickle
import warnings

import maxflow
import numpy as np
import pytest
from hypothesis import given
from support import METRICS, TABLES, BruteForce, distances, generators, peak_bytes, table_grids

import perturbmax as pm
from perturbmax.experiments._stereo.views import matching_scores, motorcycle, smoothing_table
from perturbmax.solvers import prepare_solver
from perturbmax.solvers.trws import _run

pytestmark = pytest.mark.filterwarnings("ignore::perturbmax.AccuracyWarning", "ignore::perturbmax.FallbackWarning")


@pytest.fixture(scope="module")
def stereo():
    left, right, _ = motorcycle(shrink=4)
    return pm.grid_model(matching_scores(left, right, 16), table=smoothing_table(16))


def solved(case, solver, rng, solves=100):
    """The answer under some noise; every labelling's scores; and those of the answer."""
    model, factors = case
    truth, offsets = BruteForce(model.cardinalities, factors), rng.gumbel(size=(2, *model.unary.shape))
    offsets = offsets.reshape(2, model.num_variables, -1)
    answer = prepare_solver(model, solver, solves=solves).solve(offsets)
    scores = truth.perturbed(offsets)
    return answer, truth, scores, scores[[0, 1], truth.index(answer.labels)]


@pytest.mark.parametrize("solver", ["trws", "branch-and-cut"])
@given(case=table_grids(), rng=generators)
def test_bounds_hold_and_optimal_means_optimal(solver, case, rng):
    if BruteForce.of(case[0]).feasible:
        answer, _, scores, found = solved(case, solver, rng)
        best = scores.max(axis=1)
        assert (answer.upper_bounds >= best - 1e-9 * (1 + abs(best))).all()
        assert (found >= best - 1e-9 * (1 + abs(best)))[answer.optimal | (solver == "branch-and-cut")].all()


@pytest.mark.parametrize("kind", [kind for kind in TABLES if kind != "flat"])
def test_messages_find_and_prove_most_optima(kind):
    """Each pixel's own best label, which a solver that did nothing would return, finds almost none."""
    rng, count, found, proved, idle = np.random.default_rng(0), 20, 0, 0, 0
    for _ in range(count):
        model = pm.grid_model(rng.normal(size=(4, 9, 5)), table=TABLES[kind](rng, 5), weights=0.7)
        best, answer = pm.maximize(model, "elimination"), pm.maximize(model, "trws")
        assert answer.upper_bound >= best.score - 1e-9
        found += answer.score >= best.score - 1e-9
        proved += answer.optimal
        idle += (model.unary.argmax(axis=-1) == best.labels).all()
    assert idle < 0.1 * count
    assert found >= 0.7 * count
    assert proved >= 0.3 * count


@pytest.mark.parametrize("labels", [3, 8, 9, 40])
@pytest.mark.parametrize("kind", list(TABLES))
def test_a_chain_is_solved_and_bounded_exactly(kind, labels):
    """A wrong message of any form, forwards or backwards, shows in the labels or in the bound."""
    rng = np.random.default_rng(labels)
    table = TABLES[kind](rng, labels)
    weights = rng.uniform(-2 * (table.min() > -1e6), 2, 29)
    model = pm.grid_model(2 * rng.normal(size=(30, labels)), weights=weights, table=table)
    best, answer = pm.maximize(model, "elimination"), pm.maximize(model, "trws")
    assert (answer.score, answer.upper_bound) == pytest.approx((best.score, best.score), abs=1e-9)


def test_the_bound_comes_down_to_the_relaxations():
    model = pm.spin_glass((6, 6), coupling=2.0, attractive=False, rng=0)
    relaxed, bound = pm.maximize(model, "lp"), pm.maximize(model, "trws").upper_bound
    assert relaxed.upper_bound > pm.maximize(model).score + 1
    assert relaxed.upper_bound - 1e-6 <= bound <= relaxed.upper_bound + 0.01


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e30, 1e200])
def test_the_scores_scale_changes_nothing(scale):
    unary, table = np.random.default_rng(0).random((9, 9, 5)), 2 - np.minimum(distances(5), 2)
    plain = pm.maximize(pm.grid_model(unary, weights=0.2, table=table), "trws")
    scaled = pm.maximize(pm.grid_model(scale * unary, weights=0.2, table=scale * table), "trws")
    np.testing.assert_array_equal(scaled.labels, plain.labels)
    assert scaled.upper_bound / scale == pytest.approx(plain.upper_bound)


def test_hard_edges_and_a_pixel_without_labels():
    unary = np.random.default_rng(0).normal(size=(30, 30, 5))
    coloured = pm.maximize(pm.grid_model(unary, weights=-np.inf), "trws")
    assert all(np.diff(coloured.labels, axis=axis).all() for axis in (0, 1))
    assert coloured.gap < 0.01 * coloured.score
    unary[3, 3] = -np.inf
    with pytest.raises(pm.InfeasibleError):
        pm.maximize(pm.grid_model(unary), "trws")


@given(table_grids(tuple(METRICS)), generators)
def test_expansion_leaves_no_improving_move(case, rng):
    """From each pixel's own best label, since message passing would mostly leave it nothing to do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perturbmax.solvers.trws.TreeReweighted._search", lambda *_: None)
        answer, truth, scores, found = solved(case, "alpha-expansion", rng)
    for labels, own_scores, score in zip(answer.labels, scores, found, strict=True):
        for label in range(case[0].max_cardinality):
            is_move = ((truth.labels == labels) | (truth.labels == label)).all(axis=1)
            assert own_scores[is_move].max() <= score + 1e-9


def test_expansion_is_within_twice_the_least_cost_on_potts_grids(monkeypatch):
    """The guarantee of Boykov, Veksler and Zabih, which its start here breaks."""
    monkeypatch.setattr("perturbmax.solvers.trws.TreeReweighted._search", lambda *_: None)
    rng = np.random.default_rng(0)
    for _ in range(10):
        model = pm.grid_model(-rng.random((2, 3, 6, 3)), weights=1.5, table=np.eye(3) - 1)
        least_cost = -pm.maximize(model, "elimination").score
        assert -pm.maximize(model, "alpha-expansion").score <= 2 * least_cost < -pm.maximize(model, "trws").score


def test_no_table_is_cut_that_is_not_a_metric():
    unary = np.zeros((2, 3, 3))
    with pytest.raises(pm.UnsupportedModelError, match=r"edge \(0, 1\) is not one"):
        pm.maximize(pm.grid_model(unary, table=-(distances(3) ** 2)), "alpha-expansion")
    with pytest.raises(pm.UnsupportedModelError, match=r"edge \(2, 5\) is not one"):
        pm.maximize(pm.grid_model(unary, weights=([[1, 1, -1]], 1)), "alpha-expansion")
    with pytest.raises(pm.UnsupportedModelError, match="needs a grid_model"):
        pm.maximize(pm.pairwise_model(np.zeros((2, 3)), [(0, 1)], np.eye(3)), "trws")


def test_stereo_is_as_good_as_pymaxflows_expansion(stereo):
    def perturbed(labels):
        return stereo.score(labels) + np.take_along_axis(noise, labels[..., None].astype(int), -1).sum()

    def peer(unary):
        return maxflow.fastmin.aexpansion_grid(-unary, -stereo.table, max_cycles=2)

    best, expanded = pm.maximize(stereo), pm.maximize(stereo, "alpha-expansion")
    tolerance = 0.002 * abs(best.score)
    assert (best.method, best.kind, best.labels.shape) == ("trws", "lower_bound", stereo.shape)
    assert stereo.score(stereo.unary.argmax(axis=-1)) < 2 * best.score
    assert stereo.score(peer(stereo.unary)) - tolerance <= best.score <= expanded.score <= best.upper_bound
    assert best.gap < 0.01 * abs(best.score)
    noise = np.random.default_rng(0).gumbel(size=stereo.unary.shape)
    assert perturbed(pm.PerturbMax(stereo).solve(noise[None])[0]) >= perturbed(peer(stereo.unary + noise)) - tolerance


@pytest.mark.parametrize("cliff", [-300.0, -1e12, -np.inf])
def test_the_bound_stays_useful_where_jumps_are_all_but_forbidden(stereo, cliff):
    best = pm.maximize(pm.grid_model(stereo.unary, table=np.where(distances(16) > 1, cliff, -distances(16))))
    assert best.gap < 0.05 * abs(best.score)


def test_no_thread_copy_or_earlier_sample_changes_a_sample(stereo):
    sampler = pm.PerturbMax(stereo)
    labels = sampler.sample(4, rng=0)
    assert (labels[0] != labels[1]).any()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(sampler)).sample(4, rng=0, threads=2), labels)


def test_kernels_compiled_for_a_size_and_cut_into_pieces_give_the_same_answer(stereo, monkeypatch):
    usual = pm.maximize(stereo)
    monkeypatch.setattr(_run, "_LEAST_SPECIALISED_ENTRIES", 0)
    monkeypatch.setattr("perturbmax._core.Budget.PIECE", 2e-5)
    special = pm.maximize(stereo)
    np.testing.assert_array_equal(special.labels, usual.labels)
    assert special.upper_bound == usual.upper_bound


def test_a_sample_stays_within_the_memory_that_it_states(stereo):
    pm.PerturbMax(stereo).sample(1, rng=0)
    stated = pm.PerturbMax(stereo).solver.cost.memory
    noise = np.zeros((1, *stereo.unary.shape))
    assert peak_bytes(lambda: pm.PerturbMax(stereo).solve(noise)) < 1.1 * stated < 4 * stereo.unary.nbytes


def test_ln_z_is_bounded_without_proofs():
    model = pm.spin_glass((7, 7), coupling=1.5, attractive=False, labels=3, rng=0)
    exact, loose = (
        pm.log_partition(model, "perturb-max", samples=50, rng=0, solver=name) for name in ("exact", "trws")
    )
    assert loose.kind == "upper_bound"
    assert pm.log_partition(model).value < exact.value < loose.value < 1.02 * exact.value


def test_a_heuristic_borrows_the_bound():
    model = pm.spin_glass((14, 14), coupling=0.5, attractive=False, rng=0)
    best, every_term_at_its_best = pm.maximize(model).score, sum(np.max(table) for _, table in model.factors)
    bound = prepare_solver(model, "annealing", solves=300).solve(np.zeros((1, 196, 2))).upper_bounds[0]
    assert best - 1e-9 <= bound < best + (every_term_at_its_best - best) / 10


def test_uncertainty_from_an_inexact_solver_is_an_approximation():
    model = pm.spin_glass((7, 7), coupling=1.5, attractive=False, labels=3, rng=0)
    exact, rough = (
        pm.perturb.uncertainty(pm.PerturbMax(model, name), samples=200, rng=0) for name in ("exact", "trws")
    )
    assert (exact.kind, rough.kind) == ("estimate", "approximation")
    assert np.abs(rough.value - exact.value).mean() < exact.value.std() / 5


def test_the_entropy_bound_waits_for_proofs_or_refuses_before_it_solves(stereo, monkeypatch):
    monkeypatch.setattr("perturbmax._core.Budget.PROOF_ON_A_GRID", 1e-9)
    model = pm.spin_glass((5, 5), coupling=1.5, attractive=False, labels=3, rng=0)
    sampler = pm.PerturbMax(model)
    assert sampler.solver.name == "trws"
    with warnings.catch_warnings(action="error"):
        bound = pm.perturb.entropy_bound(sampler, samples=50, rng=0)
    assert bound.value == pytest.approx(
        pm.perturb.entropy_bound(pm.PerturbMax(model, "exact"), samples=50, rng=0).value
    )
    monkeypatch.setattr("perturbmax.solvers.trws.TreeReweighted.solve", None)
    with pytest.raises(pm.TooLargeError, match=r"needs exact maximisers.*`uncertainty`"):
        pm.perturb.entropy_bound(pm.PerturbMax(stereo), samples=2, rng=0)


@pytest.mark.parametrize("forbidden_share", [0.0, 0.3])
@pytest.mark.parametrize("kind", ["truncated", "quadratic", "random"])
def test_auto_chooses_without_studying_a_large_grid(kind, forbidden_share, monkeypatch):
    monkeypatch.setattr("perturbmax.model._reduction._reduce", None)
    rng = np.random.default_rng(0)
    unary = np.where(rng.random((40, 40, 32)) < forbidden_share, -np.inf, 0.0)
    assert pm.PerturbMax(pm.grid_model(unary, table=TABLES[kind](rng, 32))).solver.name == "trws"


@pytest.mark.parametrize(
    ("shape", "solver"), [((5, 5), "elimination"), ((20, 20), "branch-and-cut"), ((60, 60), "trws")]
)
def test_auto_keeps_a_proof_while_it_is_quick(shape, solver):
    model = pm.spin_glass(shape, labels=3, rng=0)
    assert pm.PerturbMax(model).solver.name == solver


def test_evidence_that_leaves_a_small_window_is_still_exact():
    model = pm.spin_glass((60, 60), labels=3, rng=0)
    outside = [(row, column) for row in range(60) for column in range(60) if max(row, column) >= 6]
    assert pm.PerturbMax(model.condition(dict.fromkeys(outside, 1))).solver.abilities.proves
