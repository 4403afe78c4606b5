import itertools

import numpy as np
import pytest
from support import BruteForce

import perturbmax as pm
from perturbmax.learning import Examples, identifying_examples, parameter_ranges

GRAPHS = {"chain": [(0, 1), (2, 1), (2, 3)], "complete": list(itertools.combinations(range(4), 2))}


def random_model(edges, states):
    rng = np.random.default_rng(states)
    return pm.pairwise_model(3 * rng.normal(size=(4, states)), edges, rng.normal(size=(len(edges), states, states)))


@pytest.mark.parametrize("states", [2, 3, 4])
@pytest.mark.parametrize("edges", GRAPHS.values(), ids=GRAPHS)
def test_the_examples_identify_the_model(edges, states):
    model = random_model(edges, states)
    examples, truth = identifying_examples(model, epsilon=0.02), BruteForce.of(model)
    assert examples.inputs.shape == (2 * 4 * (states - 1) + 2 * len(edges) * (states - 1) ** 2, 4, states)
    np.testing.assert_array_equal(examples.labels, truth.labels[truth.perturbed(examples.inputs).argmax(axis=1)])
    assert ((examples.labels == examples.intended) | (examples.intended < 0)).all()
    found = parameter_ranges(model, examples)
    np.testing.assert_allclose(found.errors, [0.01 * len(scope) for scope in found.scopes], atol=1e-7)


@pytest.mark.parametrize(("clamp", "mislabelled", "worst"), [("printed", 4, np.inf), ("corrected", 0, 0.01)])
def test_the_printed_clamp_fails_on_one_edge(clamp, mislabelled, worst):
    model = pm.pairwise_model([[0, 0, 0], [0, 2, -2]], [(0, 1)], np.zeros((3, 3)))
    examples = identifying_examples(model, clamp=clamp)
    assert (len(examples), (examples.labels != examples.intended).any(axis=1).sum()) == (16, mislabelled)
    assert parameter_ranges(model, examples).errors.max() == pytest.approx(worst)


def test_each_example_is_needed():
    model = random_model(GRAPHS["chain"], 2)
    examples = identifying_examples(model)
    for dropped in range(len(examples)):
        assert parameter_ranges(model, examples.take(np.arange(len(examples)) != dropped)).errors.max() > 0.011


def test_looser_examples_take_nothing_away():
    model = random_model(GRAPHS["chain"], 2)
    tight, loose = (vars(identifying_examples(model, epsilon)) for epsilon in (0.01, 0.5))
    both = Examples(**{name: np.concatenate([loose[name], tight[name], loose[name]]) for name in tight})
    assert parameter_ranges(model, both).errors.max() == pytest.approx(0.01)


def test_only_finite_pairwise_models():
    with pytest.raises(pm.UnsupportedModelError, match=r"\(0, 1, 2\)"):
        identifying_examples(pm.Model([2] * 3, [((0, 1, 2), np.zeros((2, 2, 2)))]))
