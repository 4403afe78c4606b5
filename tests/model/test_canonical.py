import numpy as np
import pytest
from hypothesis import given
from support import BruteForce, generators, random_factors

import perturbmax as pm


@given(generators)
def test_scores_differ_by_a_constant_and_reference_entries_vanish(rng):
    cardinalities, factors = random_factors(rng, arity=4)
    truth, reference = BruteForce(cardinalities, factors), rng.integers(cardinalities)
    form = pm.canonical_form(pm.Model(cardinalities, factors), reference)
    np.testing.assert_allclose(
        form.score(truth.labels), truth.scores - truth.scores[truth.index(reference)], atol=1e-12
    )
    for scope, table in form.factors:
        for axis, variable in enumerate(scope):
            assert not table.take(reference[variable], axis).any()


def test_figure_1_of_the_supplement():
    model = pm.Model([3, 3], [((0, 1), [[0, 1, -9], [1, 0, -9], [-9, -9, 0]])])
    first, second, pair = (table.tolist() for _, table in pm.canonical_form(model, [2, 2]).factors)
    assert pair == [[18, 19, 0], [19, 18, 0], [0, 0, 0]]
    assert first == second == [-9, -9, 0]


def test_hard_zeros_survive_or_are_refused():
    model = pm.Model([2, 2], [((0, 1), [[1, 2], [3, -np.inf]])])
    assert BruteForce.of(pm.canonical_form(model, 0)).scores.tolist() == [0, 1, 2, -np.inf]
    with pytest.raises(pm.UnsupportedModelError, match="no canonical form"):
        pm.canonical_form(model, [0, 1])
    with pytest.raises(pm.InvalidInputError, match="forbids the reference"):
        pm.canonical_form(model, 1)
