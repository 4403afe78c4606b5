"""SMC says so when it is known to be wrong, and only then."""

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp

import perturbmax as pm

BRIEF = pm.SMC(particles=2048, steps=100)
# One state holds most of the weight, and no single change leads to it from the 2^30 others.
SWITCH = pm.Model(
    [2] * 31, [((0,), [0, 30 * np.log(2) + 2]), *(((0, v), [[0, 0], [-np.inf, 0]]) for v in range(1, 31))]
)


def mean_field_potts(count, states, coupling):
    """The model, and its ln Z by a sum over how many variables take each label."""
    model = pm.pairwise_model(
        np.zeros((count, states)), np.transpose(np.triu_indices(count, 1)), coupling * np.eye(states)
    )
    sizes = np.arange(count + 1)
    one_label = total = coupling * sizes * (sizes - 1) / 2 - gammaln(sizes + 1)
    for _ in range(states - 1):
        total = np.array([logsumexp(total[: size + 1] + one_label[size::-1]) for size in sizes])
    return model, total[count] + gammaln(count + 1)


@pytest.mark.parametrize(("verb", "within"), [(pm.log_partition, 0.05), (pm.marginals, 0.02), (pm.entropy, 0.5)])
def test_a_missed_mode_is_reported_and_added(verb, within):
    with pytest.warns(pm.AccuracyWarning, match="missed a mode"):
        estimate = verb(SWITCH, BRIEF, rng=0)
    np.testing.assert_allclose(estimate.value, verb(SWITCH).value, atol=within)


def test_past_a_first_order_transition_the_estimate_is_at_least_one_labellings_score():
    model, log_z = mean_field_potts(60, 20, 6.8 / 60)
    with pytest.warns(pm.AccuracyWarning, match="missed a mode.*may miss other modes"):
        estimate = pm.log_partition(model, pm.SMC(particles=256, steps=30), rng=0)
    assert model.score([1] * 60) < estimate.value < log_z


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("coupling", [0.0, 1.0, 8.0])
def test_sound_runs_give_no_warning(coupling):
    for seed in range(5):
        model = pm.spin_glass((4, 4), coupling=coupling, attractive=False, rng=seed)
        pm.log_partition(model, BRIEF, rng=seed)
        pm.sample(model, 1000, BRIEF, rng=seed)  # repeats that the distribution explains are no copies


def test_samples_that_are_mostly_copies_warn():
    with pytest.warns(pm.AccuracyWarning, match=r"9\d% of the 5000 samples are copies"):
        pm.sample(pm.spin_glass((6, 6), coupling=0.3, rng=0), 5000, pm.SMC(particles=100, steps=200), rng=0)


def test_the_children_of_one_ancestor_count_as_copies():
    """No single change keeps a pair equal, so the sweeps never part them."""
    equal = np.where(np.eye(2), 0, -np.inf)
    frozen = pm.pairwise_model(np.zeros((400, 2)), np.arange(400).reshape(-1, 2), equal)
    with pytest.warns(pm.AccuracyWarning) as caught:
        pm.sample(frozen, 100, pm.SMC(particles=2048, steps=3), rng=0)  # so few that hardly any is drawn twice
    assert any("copies" in str(warning.message) for warning in caught)
