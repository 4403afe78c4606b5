import numpy as np
import pytest
from support import Enumerate, random_factors

import perturbmax as pm


class Answers:
    def __init__(self, answer):
        self.solve = lambda offsets: answer(len(offsets))


MODEL = pm.Model(*random_factors(np.random.default_rng(3)))


def test_an_own_solver_drives_every_perturb_max_method():
    for verb in (pm.log_partition, pm.marginals, pm.entropy):
        own, ours = (verb(MODEL, "perturb-max", samples=300, rng=0, solver=solver) for solver in (Enumerate, "auto"))
        np.testing.assert_allclose(own.value, ours.value, atol=0.02 if verb is pm.entropy else 1e-12)
    own, ours = (pm.PerturbMax(MODEL, solver).sample(300, rng=0, threads=2) for solver in (Enumerate(MODEL), "auto"))
    np.testing.assert_array_equal(own, ours)


def test_a_bound_uses_the_solvers_upper_bounds_and_never_its_scores():
    labels = np.zeros((1, 6), int)
    bounded = Answers(lambda size: pm.Solutions(labels.repeat(size, 0), upper_bounds=np.full(size, 99.0)))
    assert pm.log_partition(MODEL, "perturb-max", samples=5, solver=bounded).value == 99
    best = pm.maximize(MODEL, bounded)
    assert (best.optimal, best.kind, best.upper_bound) == (False, "lower_bound", 99)
    with pytest.raises(pm.UnsupportedModelError, match="exact maximisers"):
        pm.entropy(MODEL, "perturb-max", solver=bounded)
    with pytest.raises(pm.UnsupportedModelError, match="cannot bound ln Z"):
        pm.log_partition(MODEL, "perturb-max", solver=Answers(lambda size: pm.Solutions(labels.repeat(size, 0))))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda size: np.zeros((size, 6)), "must be a perturbmax.Solutions"),
        (lambda size: pm.Solutions(np.zeros((size, 5))), "must have shape"),
        (lambda size: pm.Solutions(np.full((size, 6), 9)), "state 9 does not exist"),
    ],
)
def test_a_faulty_solver_is_caught(answer, message):
    with pytest.raises(pm.InvalidInputError, match=message):
        pm.marginals(MODEL, "perturb-max", solver=Answers(answer))
