"""A solver answers only for its own model, and only for offsets of that model's shape."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from support import BruteForce, Enumerate, sigmas

import perturbmax as pm
from perturbmax.solvers import SOLVER_NAMES, prepare_solver

FIRST, SECOND = (pm.spin_glass((3, 3), coupling=2, rng=seed) for seed in (0, 1))
CHOICES = [*SOLVER_NAMES, Enumerate]


@pytest.mark.parametrize("solver", CHOICES)
@pytest.mark.parametrize("shape", [(2, 4, 2), (2, 9, 1), (2, 9, 3), (9, 2), (2, 3, 3, 2), ()])
def test_offsets_of_the_wrong_shape_never_reach_a_kernel(solver, shape):
    with pytest.raises(pm.InvalidInputError, match=r"offsets must have shape \(size, 9, 2\)"):
        prepare_solver(FIRST, solver).solve(np.zeros(shape))


@pytest.mark.parametrize("solver", CHOICES)
def test_offsets_in_any_layout_and_type_are_read_alike(solver):
    prepared = prepare_solver(FIRST, solver)
    offsets = np.random.default_rng(0).integers(-4, 5, (3, 9, 2))
    expected = BruteForce.of(FIRST).labels[BruteForce.of(FIRST).perturbed(offsets).argmax(axis=1)]
    read_only = np.broadcast_to(offsets.astype(float), offsets.shape)
    for form in (offsets, offsets.tolist(), np.asfortranarray(offsets, np.float32), read_only):
        np.testing.assert_array_equal(prepared.solve(form).labels, expected)
    assert prepared.solve(offsets[:0]).labels.shape == (0, 9)
    with pytest.raises(pm.InvalidInputError, match="finite"):
        prepared.solve(offsets * np.nan)


@pytest.mark.parametrize("solver", ["auto", "grid-cut", Enumerate])
def test_a_solver_of_another_model_is_prepared_again(solver):
    with pytest.warns(pm.UnusedOptionWarning, match="prepared for another model"):
        found = pm.maximize(SECOND, prepare_solver(FIRST, solver))
    assert found.score == pytest.approx(BruteForce.of(SECOND).scores.max())


def test_an_instance_that_is_bound_to_another_model_is_refused():
    with pytest.raises(pm.InvalidInputError, match="prepared for another model"):
        pm.PerturbMax(SECOND, prepare_solver(FIRST, Enumerate(FIRST)))


@pytest.mark.filterwarnings("error")
def test_a_solver_of_an_equal_model_is_used_as_it_is():
    prepared = prepare_solver(FIRST)
    assert pm.PerturbMax(pm.spin_glass((3, 3), coupling=2, rng=0), prepared).solver is prepared


@pytest.mark.parametrize(
    ("solver", "expected"),
    [
        ("grid-cut", (True, True, True, True)),
        ("graph-cut", (True, True, True, False)),
        ("annealing", (False, True, True, False)),
        (Enumerate, (False, False, True, False)),
        (Enumerate(FIRST), (False, False, False, False)),
    ],
)
def test_each_states_its_abilities(solver, expected):
    abilities = prepare_solver(FIRST, solver).abilities
    assert (abilities.proves, abilities.bounds, abilities.takes_added_factors, abilities.draws_noise) == expected


@pytest.mark.filterwarnings("ignore::perturbmax.AccuracyWarning")
@pytest.mark.parametrize(
    "options", [*({"solver": solver} for solver in CHOICES), {"blocks": (2, 2)}, {"time_limit": 1e3}]
)
def test_samplers_pickle_before_and_after_use(options):
    sampler = pm.PerturbMax(FIRST, **options)
    unused = pickle.dumps(sampler)
    expected = sampler.sample(3, rng=0)
    for twin in (pickle.loads(unused), pickle.loads(pickle.dumps(sampler)), copy.deepcopy(sampler)):
        assert (twin.solver.name, twin.solver.model) == (sampler.solver.name, twin.model)
        np.testing.assert_array_equal(twin.sample(3, rng=0), expected)


SCORES = np.random.default_rng(0).normal(size=(5, 5))
UNARY_ONLY = pm.Model([5] * 5, [((row,), SCORES[row]) for row in range(5)])


class Matching:
    """It knows its scores, and never reads the model."""

    def __init__(self, model):
        self.scores = SCORES

    def solve(self, offsets):
        labels = [linear_sum_assignment(self.scores + own, maximize=True)[1] for own in offsets]
        return pm.Solutions(np.array(labels), optimal=True)


class MatchingThatReadsSingleVariables(Matching):
    def __init__(self, model):
        self.scores = np.zeros((5, 5))
        for scope, table in model.factors:
            if len(scope) == 1:
                self.scores[scope] += table


class MatchingThatReadsAll(Enumerate):
    def __init__(self, model):
        super().__init__(model)
        self.truth.scores[(np.diff(np.sort(self.truth.labels)) == 0).any(axis=1)] = -np.inf


@pytest.mark.parametrize("solver", [Matching, MatchingThatReadsSingleVariables])
def test_block_noise_is_refused_to_a_solver_that_ignores_added_factors(solver):
    with pytest.raises(pm.UnsupportedModelError, match="does not maximise over the factors"):
        pm.log_partition(UNARY_ONLY, pm.Perturbed(samples=1, solver=solver, blocks=[[0, 1], [2, 3]]), rng=0)


def test_a_solver_with_constraints_of_its_own_passes_that_test():
    log_z = np.logaddexp.reduce([SCORES[range(5), order].sum() for order in itertools.permutations(range(5))])
    bound = pm.log_partition(
        UNARY_ONLY, pm.Perturbed(samples=40, solver=MatchingThatReadsAll, blocks=[range(5)]), rng=0
    )
    assert bound.value == pytest.approx(log_z, abs=sigmas() * bound.stderr)


def test_tree_noise_is_refused_to_a_solver_that_ignores_added_factors():
    tree = pm.spin_glass((1, 5), rng=0)
    with pytest.raises(pm.UnsupportedModelError, match="does not maximise over the factors"):
        pm.sample(tree, 1, pm.TreeNoise(solver=lambda model: Enumerate(tree)))
    ours, theirs = (pm.sample(tree, 20, pm.TreeNoise(solver=solver), rng=0).labels for solver in ("auto", Enumerate))
    np.testing.assert_array_equal(theirs, ours)
