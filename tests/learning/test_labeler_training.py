import numpy as np
import pytest
from learning.labeled_graphs import (
    all_labellings,
    enumerated,
    joint_features,
    noisy_chains,
    noisy_grids,
    one_changes,
    random_graphs,
)
from scipy import optimize, sparse, special
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from support import peak_bytes, sigmas

from perturbmax.learning import GraphLabeler, GraphLabelerCV

METHODS = ("pseudo-max", "max-margin", "perturb-max")
PENALTIES = (0.1, 0.03)


def weights_of(labeler):
    return np.concatenate([np.c_[labeler.coef_, labeler.intercept_].ravel(), labeler.pair_coef_.ravel()])


def general_qp(X, y, rivals_of, states, *, attractive=False, symmetric=False):
    """The documented objective's minimum and its weights, by SLSQP, with one slack for each group of rivals."""
    rows, losses, owners = [], [], []
    for example, labels in zip(X, y, strict=True):
        for group in rivals_of(labels, states):
            rows += [joint_features(example, labels, states) - joint_features(example, z, states) for z in group]
            losses += [np.sum(labels != z) for z in group]
            owners += [owners[-1] + 1 if owners else 0] * len(group)
    size, unary_size = len(rows[0]), states * (X[0][0].shape[1] + 1)
    matrix = np.hstack([rows, np.eye(owners[-1] + 1)[owners]])
    curvature = np.zeros(matrix.shape[1])
    curvature[:unary_size], curvature[unary_size:size] = PENALTIES
    slope = (curvature == 0) / sum(map(len, y))
    constraints = [optimize.LinearConstraint(matrix, losses)]
    entries = np.eye(len(slope))[unary_size:size].reshape(-1, states, states, len(slope))
    first, second = np.triu_indices(states, 1)
    upper, lower = (entries[:, a, b].reshape(-1, len(slope)) for a, b in ((first, second), (second, first)))
    if symmetric:
        constraints.append(optimize.LinearConstraint(upper - lower, 0, 0))
    if attractive:
        constraints.append(optimize.LinearConstraint(np.vstack([upper, lower]), 0, 0))
        constraints.append(optimize.LinearConstraint(np.vstack(entries[:, range(states), range(states)]), 0))
    result = optimize.minimize(
        lambda z: (curvature @ z**2 / 2 + slope @ z, curvature * z + slope),
        5.0 * (curvature == 0),
        jac=True,
        method="SLSQP",
        constraints=constraints,
        options={"ftol": 1e-11, "maxiter": 1000},
    )
    assert result.success
    return result.fun, result.x[:size]


@pytest.mark.parametrize("options", [{}, {"attractive": True}, {"symmetric": True}])
def test_pseudo_max_against_a_general_qp_solver(options):
    X, y = random_graphs(7)
    least, weights = general_qp(X, y, one_changes, 3, **options)
    settings = {"smoothing": 0, "standardize": False, "max_iter": 5000, **options}
    fitted = GraphLabeler(*PENALTIES, tol=1e-8, **settings).fit(X, y)
    assert fitted.objective_ == pytest.approx(least, rel=1e-6)
    np.testing.assert_allclose(weights_of(fitted), weights, atol=2e-3)
    rough = GraphLabeler(*PENALTIES, tol=0.3, **settings).fit(X, y)
    assert rough.objective_ * (1 - rough.duality_gap_) <= least <= rough.objective_


def test_the_smoothed_objective_is_the_documented_one_and_is_at_its_minimum():
    """With more labels than one vector holds. The loss is max_p [p . gains - smoothing/2 |p - truth|^2]."""
    states, (X, y) = 11, random_graphs(25, states=11)
    fitted = GraphLabeler(*PENALTIES, smoothing=2, standardize=False, tol=1e-10).fit(X, y)
    weights = weights_of(fitted)
    penalties = np.repeat(PENALTIES, [states * 3, fitted.pair_coef_.size])
    objective, gradient = penalties @ weights**2 / 2, penalties * weights
    for example, labels in zip(X, y, strict=True):
        for label, group in zip(labels, one_changes(labels, states), strict=True):
            rivals = np.array([joint_features(example, z, states) for z in group])
            truth = np.eye(states)[label]
            gains = (rivals - rivals[label]) @ weights + 1 - truth
            free = truth + gains / 2
            p = np.maximum(free - optimize.brentq(lambda t, z=free: np.maximum(z - t, 0).sum() - 1, -9, 9), 0)
            objective += (p @ gains - np.sum((p - truth) ** 2)) / sum(map(len, y))
            gradient += (p - truth) @ rivals / sum(map(len, y))
    assert fitted.objective_ == pytest.approx(objective, rel=1e-8)
    assert np.abs(gradient).max() < 1e-4


@pytest.mark.parametrize(
    ("graphs", "options"),
    [
        ({"loops": False}, {}),
        ({"loops": False}, {"symmetric": True}),
        ({"states": 2}, {"attractive": True}),
    ],
)
def test_max_margin_comes_within_a_hundredth_of_a_general_qp_solver(graphs, options):
    X, y = random_graphs(8, most=4, **graphs)
    least, _ = general_qp(X, y, all_labellings, graphs.get("states", 3), **options)
    fitted = GraphLabeler(*PENALTIES, method="max-margin", standardize=False, max_iter=100, **options).fit(X, y)
    assert least - 1e-9 <= fitted.objective_ <= 1.01 * least


def test_without_edges_perturb_max_is_logistic_regression():
    """There, E V is ln Z itself."""
    X, y = noisy_chains(400)
    fitted = GraphLabeler(0.01, method="perturb-max", standardize=False).fit([(x, []) for x in X], y)
    rows, labels = np.vstack(X), np.concatenate(y)
    rows = np.c_[rows, np.ones(len(rows))]
    peer = LogisticRegression(C=1 / (0.01 * len(rows)), fit_intercept=False, tol=1e-8).fit(rows, labels)
    # Each pass draws fresh noise, so the weights are about as uncertain as from so many more labels.
    stderr = 1 / np.sqrt(0.1 * len(rows) * fitted.n_iter_ / 2)
    np.testing.assert_allclose(np.c_[fitted.coef_, fitted.intercept_], peer.coef_, atol=sigmas(12) * stderr)
    assert np.abs(peer.coef_).max() > 10 * stderr


def test_perturb_max_matches_the_datas_moments_and_bounds_the_likelihood():
    X, y = random_graphs(200, loops=False, edge_features=0, states=2, most=4)
    fitted = GraphLabeler(1e-4, 1e-4, method="perturb-max", standardize=False, max_iter=100).fit(X, y)
    rng, draws, missing, log_loss = np.random.default_rng(0), 200, 0, 0
    for example, labels in zip(X, y, strict=True):
        truth = enumerated(fitted, example)
        best = truth.perturbed(rng.gumbel(size=(draws, len(labels), 2))).argmax(axis=1)
        moments = np.array([joint_features(example, z, 2) for z in truth.labels])
        missing += joint_features(example, labels, 2) - moments[best].mean(axis=0)
        log_loss -= special.log_softmax(truth.scores)[truth.index(labels)[0]]
    variables = sum(map(len, y))
    assert np.abs(missing / variables).max() < sigmas(10) * np.sqrt((1 / draws + 2 / fitted.n_iter_) / variables)
    assert fitted.objective_ > log_loss / variables - sigmas() * np.pi / np.sqrt(6 * variables)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda rng: noisy_chains(150, rng), {}),
        (lambda rng: noisy_grids(12, (12, 12), rng), {"attractive": True}),
    ],
)
def test_edges_help_on_new_examples(method, make, options):
    (X, y), (new_X, new_y) = make(0), make(1)
    accuracies = []
    for view in (lambda x: x, lambda x: (x, [])):
        fitted = GraphLabeler(method=method, max_iter=20, tol=0.05, **options).fit(list(map(view, X)), y)
        predicted = fitted.predict(list(map(view, new_X)))
        accuracies.append([np.mean(own == true) for own, true in zip(predicted, new_y, strict=True)])
    gains = np.subtract(*accuracies)
    assert gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains))


def test_pseudo_max_calls_no_solver(monkeypatch):
    monkeypatch.setattr("perturbmax.learning._labeling.decoding.Decoder._solve", None)
    X, y = noisy_grids(2, (5, 5))
    fitted = GraphLabeler().fit(X, y)
    with pytest.raises(TypeError):
        fitted.predict(X)


def test_a_weight_counts_as_so_many_copies():
    X, y = random_graphs(12)
    copies = np.arange(12) % 4
    weighted = GraphLabeler(tol=1e-10).fit(X, y, sample_weight=copies)
    chosen = np.repeat(np.arange(12), copies)
    repeated = GraphLabeler(tol=1e-10).fit([X[i] for i in chosen], [y[i] for i in chosen])
    np.testing.assert_allclose(weights_of(weighted), weights_of(repeated), atol=1e-4)
    assert weighted.score(X, y, copies) == pytest.approx(repeated.score([X[i] for i in chosen], [y[i] for i in chosen]))


@pytest.mark.parametrize("method", METHODS)
def test_the_heavier_of_two_opposite_examples_wins(method):
    X, y = [np.ones((3, 1))] * 2, [["a"] * 3, ["b"] * 3]
    for weights, winner in (([9, 1], "a"), ([1, 9], "b")):
        assert GraphLabeler(method=method).fit(X, y, weights).predict(X)[0].tolist() == [winner] * 3


@pytest.mark.parametrize("method", METHODS)
def test_sparse_and_rescaled_features_give_the_same_model(method):
    X, y = random_graphs(20, loops=False)
    fit = GraphLabeler(method=method, tol=1e-9, max_iter=None if method == "pseudo-max" else 3).fit
    plain = fit(X, y).predict_proba(X)
    for changed in (
        [(sparse.csr_matrix(x), edges, sparse.coo_array(g)) for x, edges, g in X],
        [(x * [1e6, 1e-6] + [1e7, 0], edges, g * [1, 1e4]) for x, edges, g in X],
    ):
        np.testing.assert_allclose(np.vstack(fit(changed, y).predict_proba(changed)), np.vstack(plain), atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_sparse_features_stay_sparse(method):
    rng, width = np.random.default_rng(0), 20_000
    X = [sparse.random_array((100, width), density=5 / width, random_state=rng) for _ in range(20)]
    y = rng.integers(2, size=(20, 100))
    labeler = GraphLabeler(method=method, max_iter=1, tol=10).fit(X[:1], y[:1])
    assert peak_bytes(lambda: labeler.fit(X, y).predict_proba(X)) < 2000 * width * 8 / 50


def test_only_loops_keep_the_default_pair_penalty_from_falling_with_the_data():
    def fall(shape):
        X, y = [np.ones((*shape, 1))], [np.indices(shape).sum(axis=0) % 2]
        return GraphLabeler().fit(X, y).pair_penalty_ / GraphLabeler().fit(X, y, sample_weight=[100]).pair_penalty_

    assert fall((900,)) == pytest.approx(100)
    assert fall((30, 30)) < 2


def test_it_warns_if_it_stops_early():
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        GraphLabeler(1e-7, 1e-7, max_iter=1, tol=1e-6).fit(*noisy_chains(30))


def test_cross_validation_scores_held_out_examples_and_takes_the_best_setting():
    X, y = noisy_chains(120)
    folds = KFold(3, shuffle=True, random_state=0)
    search = GraphLabelerCV([0.01], [100, 0.1], cv=folds).fit(X, y)
    plain = [GraphLabeler(0.01, pair_penalty) for pair_penalty in (100, 0.1)]
    held_out = [np.concatenate(cross_val_predict(own, X, y, cv=folds)) for own in plain]
    accuracies = [np.mean(own == np.concatenate(y)) for own in held_out]
    np.testing.assert_allclose(search.cv_results_["score"], accuracies, atol=0.02)
    assert accuracies[1] > accuracies[0] + 0.05
    assert search.best_params_ == {"penalty": 0.01, "pair_penalty": 0.1}
    np.testing.assert_array_equal(GraphLabeler(**search.best_params_).fit(X, y).coef_, search.coef_)


def test_threads_and_a_scorer_of_ones_own_change_nothing():
    X, y = noisy_chains(40)

    def exact_match(labeler, X, y):
        return np.mean([np.array_equal(*pair) for pair in zip(labeler.predict(X), y, strict=True)])

    own = GraphLabelerCV(scoring="exact_match", n_jobs=1, random_state=np.random.default_rng(1)).fit(X, y)
    given = GraphLabelerCV(scoring=exact_match, n_jobs=2, random_state=np.random.default_rng(1)).fit(X, y)
    np.testing.assert_allclose(own.cv_results_["score"], given.cv_results_["score"])


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_keep_copies_out_of_each_others_folds(cv):
    rng = np.random.default_rng(0)
    words = [[{"word": f"{text}.{place}"} for place in range(20)] for text in range(15)]
    X, y, groups = words * 4, rng.integers(2, size=(15, 20)).tolist() * 4, list(range(15)) * 4
    assert GraphLabelerCV([1e-3], [1], cv=3).fit(X, y).best_score_ > 0.9
    grouped = GraphLabelerCV([1e-3], [1], cv=cv).fit(X, y, groups=groups)
    assert grouped.best_score_ < 0.5 + sigmas() * 0.5 / np.sqrt(15 * 20)


def test_tagging_comes_within_a_hundredth_of_crfsuite(data):
    """Its L-BFGS reaches 0.9075 with these features, and a model without edges 0.874."""
    from benchmarks.workloads import tagged_sentences

    train, test = (tagged_sentences(data / f"tagging/english-{part}.tsv.gz") for part in ("train", "test"))
    assert GraphLabeler().fit(*train).score(*test) > 0.8975
    assert GraphLabeler(method="perturb-max").fit(*train).score(*test) > 0.8975
