import pytest

import perturbmax as pm

SMALL, WIDE = pm.spin_glass((3, 4), rng=0), pm.spin_glass((32, 32), coupling=0.3, rng=0)


@pytest.mark.parametrize(
    ("verb", "kind", "distribution"),
    [
        (pm.log_partition, "upper_bound", "gibbs"),
        (pm.marginals, "approximation", "perturb-max"),
        (pm.entropy, "upper_bound", "perturb-max"),
        (lambda model, method="auto": pm.sample(model, 2, method), "approximation", "perturb-max"),
    ],
)
def test_every_result_says_what_it_is(verb, kind, distribution):
    exact, perturbed = verb(SMALL), verb(SMALL, method="perturb-max")
    assert (exact.kind, exact.method, exact.distribution) == ("exact", "exact", "gibbs")
    assert (perturbed.kind, perturbed.method, perturbed.distribution) == (kind, "perturb-max", distribution)


def test_results_take_the_models_shape():
    assert pm.maximize(SMALL).labels.shape == (3, 4)
    assert pm.marginals(SMALL).value.shape == pm.marginals(SMALL).stderr.shape == (3, 4, 2)
    assert pm.sample(SMALL, 5).labels.shape == (5, 3, 4)
    assert pm.sample(SMALL, 0).labels.shape == (0, 3, 4)


def test_auto_on_a_wide_model():
    assert pm.maximize(WIDE).optimal
    assert pm.log_partition(WIDE, samples=10).kind == "upper_bound"
    with pytest.raises(pm.TooLargeError):
        pm.entropy(WIDE)
