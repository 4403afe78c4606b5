import numpy as np
import pytest

import perturbmax as pm

MODEL = pm.spin_glass((5, 5), rng=0)


def test_shape_type_and_repeatability():
    sampler = pm.PerturbMax(MODEL)
    labels = sampler.sample(100, rng=3)
    assert (labels.shape, labels.dtype) == ((100, 5, 5), np.int8)
    assert sampler.sample(0).shape == (0, 5, 5)
    np.testing.assert_array_equal(sampler.sample(37, rng=np.random.default_rng(3)), labels[:37])
    generator = np.random.default_rng(3)
    assert (sampler.sample(100, rng=generator) != sampler.sample(100, rng=generator)).any()


@pytest.mark.parametrize("solver", ["elimination", "graph-cut", "grid-cut"])
def test_threads_change_no_result(monkeypatch, solver):
    monkeypatch.setattr("perturbmax._core.Budget.BATCH", 1e-4)
    sampler = pm.PerturbMax(MODEL, solver)
    np.testing.assert_array_equal(sampler.sample(3001, rng=0, threads=3), sampler.sample(3001, rng=0))
    for verb in (pm.log_partition, pm.marginals, pm.entropy):
        one, many = (verb(MODEL, "perturb-max", samples=3001, rng=0, solver=solver, threads=count) for count in (1, 3))
        np.testing.assert_array_equal([one.value, one.stderr], [many.value, many.stderr])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda sampler: sampler.sample(-1), "size"),
        (lambda sampler: sampler.sample(1.5), "size"),
        (lambda sampler: sampler.sample(1, threads=0), "threads"),
        (lambda sampler: sampler.solve(np.zeros((5, 5, 2))), r"\(size, 5, 5, 2\), not \(5, 5, 2\)"),
        (lambda sampler: sampler.solve(np.full((1, 5, 5, 2), np.nan)), "finite"),
        (lambda sampler: pm.PerturbMax(MODEL, "cuts"), "solver must be one of"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(pm.InvalidInputError, match=message):
        call(pm.PerturbMax(MODEL))
