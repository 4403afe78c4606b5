import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import BruteForce, sigmas

import perturbmax as pm
from perturbmax import learning
from perturbmax.experiments._datasets import from_files, yeast
from perturbmax.learning import MaxMarginClassifier, PseudoMaxClassifier, PseudoMaxClassifierCV
from perturbmax.learning._cross_validation import _Setting, _Trial
from perturbmax.learning._design import INTERCEPT_FEATURE

SMALL_GRID = {"penalties": (0.1, 0.01), "pair_penalties": (1.0,), "cv": 2}


def problem(rows=60, cardinalities=(2, 3, 2), features=4):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    return X, np.stack(
        [(X @ rng.normal(size=(features, k)) + rng.normal(size=(rows, k))).argmax(axis=1) for k in cardinalities],
        axis=1,
    )


@parametrize_with_checks([PseudoMaxClassifier(), PseudoMaxClassifierCV(**SMALL_GRID), MaxMarginClassifier(tol=0.01)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def general_qp(X, Y, rivals_of, penalty, pair_penalty):
    """The objective's minimum by SLSQP. `rivals_of(y)` gives groups of label mixtures; each group has one slack."""
    states, edges = Y.max() + 1, list(itertools.combinations(range(Y.shape[1]), 2))

    def features(x, unary, pairs):
        return np.concatenate([np.multiply.outer(unary, np.append(x, INTERCEPT_FEATURE)).ravel(), np.ravel(pairs)])

    rows, losses, owners = [], [], []
    for x, y in zip(X, Y, strict=True):
        truth = vertex(y, states, edges)
        for group in rivals_of(y, states, edges):
            rows += [features(x, *truth) - features(x, *rival) for rival in group]
            losses += [len(y) - (truth[0] * rival[0]).sum() for rival in group]
            owners += [owners[-1] + 1 if owners else 0] * len(group)
    matrix, size = np.hstack([rows, np.eye(owners[-1] + 1)[owners]]), len(rows[0])
    curvature = np.zeros(matrix.shape[1])
    curvature[:size], curvature[size - len(edges) * states**2 : size] = penalty, pair_penalty
    slope = (curvature == 0) / len(X)
    result = optimize.minimize(
        lambda z: (curvature @ z**2 / 2 + slope @ z, curvature * z + slope),
        3.0 * (curvature == 0),
        jac=True,
        method="SLSQP",
        constraints=optimize.LinearConstraint(matrix, losses),
        options={"ftol": 1e-11, "maxiter": 1000},
    )
    assert result.success
    return result.fun


def vertex(y, states, edges):
    unary = np.eye(states)[list(y)]
    return unary, np.array([np.outer(unary[i], unary[j]) for i, j in edges])


def one_changes(cardinalities):
    return lambda y, *graph: [
        [vertex([*y[:i], s, *y[i + 1 :]], *graph) for s in range(k)] for i, k in enumerate(cardinalities)
    ]


def all_labellings(cardinalities):
    return lambda y, *graph: [[vertex(other, *graph) for other in itertools.product(*map(range, cardinalities))]]


def triangle_polytope(y, states, edges):
    """A binary triangle's local polytope adds four vertices, with every marginal 1/2 and an odd number of splits."""
    agree = np.eye(2) / 2
    frustrated = [signs for signs in itertools.product((0, 1), repeat=3) if sum(signs) % 2]
    halves = [
        (np.full((3, 2), 0.5), np.array([agree[::-1] if split else agree for split in signs])) for signs in frustrated
    ]
    return [all_labellings((2, 2, 2))(y, states, edges)[0] + halves]


@pytest.mark.parametrize(
    ("learner", "options", "cardinalities", "rivals"),
    [
        (PseudoMaxClassifier, {}, (2, 3, 2), one_changes((2, 3, 2))),
        (MaxMarginClassifier, {}, (2, 3, 2), all_labellings((2, 3, 2))),
        (MaxMarginClassifier, {"inference": "lp"}, (2, 2, 2), triangle_polytope),
    ],
)
def test_each_optimiser_against_a_general_qp_solver(learner, options, cardinalities, rivals):
    X, Y = problem(14, cardinalities, 2)
    fitted = learner(0.2, 0.05, standardize=False, tol=1e-6, max_iter=5000, **options).fit(X, Y)
    assert fitted.objective_ == pytest.approx(general_qp(X, Y, rivals, 0.2, 0.05), rel=2e-6)
    rough = learner(0.2, 0.05, standardize=False, tol=0.3, **options).fit(X, Y)
    assert rough.objective_ * (1 - rough.duality_gap_) <= fitted.objective_ <= rough.objective_ + 1e-5


def test_training_calls_no_map_solver(monkeypatch):
    def forbidden(*_):
        raise AssertionError("a solver was prepared")

    monkeypatch.setattr("perturbmax.solvers.BoundSolver.__init__", forbidden)
    monkeypatch.setattr("perturbmax.exact._elimination.Elimination.__init__", forbidden)
    fitted = PseudoMaxClassifier().fit(*problem())
    with pytest.raises(AssertionError, match="a solver"):
        fitted.predict(problem()[0])


@pytest.mark.parametrize("learner", [PseudoMaxClassifier, MaxMarginClassifier])
def test_sparse_and_rescaled_features_give_the_same_model(learner):
    X, Y = problem()
    X[X < 0.3] = 0
    plain = learner(tol=1e-6).fit(X, Y)
    for other in (sparse.csr_array(X), X * [1e6, 1e-6, 1, 3] + [1e7, 0, -5, 0]):
        fitted = learner(tol=1e-6).fit(other, Y)
        assert fitted.objective_ == pytest.approx(plain.objective_, rel=3e-6)
        np.testing.assert_array_equal(fitted.predict(other), plain.predict(X))


def test_predictions_are_the_map_and_marginals_of_model_for():
    X, Y = problem()
    fitted = PseudoMaxClassifier(0.05, 0.05).fit(X, np.array(["a", "b", "c"])[Y])
    for row in range(5):
        truth = BruteForce.of(fitted.model_for(X[row]))
        assert fitted.predict(X)[row].tolist() == ["abc"[label] for label in truth.labels[truth.scores.argmax()]]
        np.testing.assert_allclose(fitted.predict_proba(X)[1][row], truth.marginals[1])


def test_graphs():
    rng = np.random.default_rng(0)
    Y = np.cumsum(rng.random((500, 4)) < [0.5, 0.1, 0.1, 0.1], axis=1)[:, [2, 0, 3, 1]] % 2
    expected = {"chain": [[0, 1], [1, 2], [2, 3]], "chow-liu": [[0, 2], [0, 3], [1, 3]], "empty": []}
    for graph, edges in (*expected.items(), ([(3, 1), (1, 3)], [[1, 3]])):
        assert PseudoMaxClassifier(graph=graph).fit(rng.normal(size=(500, 2)), Y).edges_.tolist() == edges


def test_pipelines_searches_scorers_and_pickles():
    X, Y = problem(cardinalities=(2, 2, 2))
    search = GridSearchCV(
        make_pipeline(StandardScaler(), PseudoMaxClassifier()), {"pseudomaxclassifier__penalty": [1e4, 0.1]}
    )
    assert pickle.loads(pickle.dumps(search.fit(X, Y))).best_params_ == {"pseudomaxclassifier__penalty": 0.1}
    own, theirs = (PseudoMaxClassifierCV(scoring=name, **SMALL_GRID).fit(X, Y) for name in ("exact_match", "accuracy"))
    np.testing.assert_allclose(own.cv_results_["score"], theirs.cv_results_["score"])


def test_cross_validation_scores_held_out_rows_and_takes_the_best_setting():
    X, Y = problem(120)
    folds = KFold(3, shuffle=True, random_state=0)
    search = PseudoMaxClassifierCV([100, 0.1], [1.0], scoring="hamming", cv=folds).fit(X[:, :2], Y)
    plain = [PseudoMaxClassifier(penalty, 1.0) for penalty in (100, 0.1)]
    losses = [np.mean(cross_val_predict(own, X[:, :2], Y, cv=folds) != Y) for own in plain]
    np.testing.assert_allclose(search.cv_results_["hamming_loss"], losses, atol=0.01)
    assert losses[1] < losses[0] - 0.05
    assert (search.penalty_, search.objective_) == (0.1, plain[1].fit(X[:, :2], Y).objective_)


def test_auto_takes_the_best_exact_match_within_a_standard_error_of_the_best_hamming_loss():
    by_penalty = {
        1: [0.0] * 20 + [0.2] * 80,  # the best Hamming loss: 0.16, with a standard error of 0.008
        2: [0.0] * 67 + [0.5] * 33,  # 0.165
        3: [0.0] * 83 + [1.0] * 17,  # 0.17
    }
    search = PseudoMaxClassifierCV()
    trials = [_Trial(_Setting(penalty, 1), np.array(losses), np.nan) for penalty, losses in by_penalty.items()]
    search._choose(trials, np.ones(len(trials[0].losses)), by_scorer=False)
    assert search.penalty_ == 2


def test_binary_probabilities_and_weighted_scores():
    X, Y = problem(cardinalities=(2, 2, 2))
    fitted = PseudoMaxClassifier().fit(X, Y)
    np.testing.assert_allclose(fitted.predict_proba(X)[0], BruteForce.of(fitted.model_for(X[0])).marginals[:, 1])
    weights = np.arange(len(X)) ** 2
    assert fitted.score(X, Y, weights) == pytest.approx(accuracy_score(Y, fitted.predict(X), sample_weight=weights))


def test_standardising_is_scikit_learns():
    X, Y = problem()
    X *= [1, 10, 100, 1000]
    ours = PseudoMaxClassifier(tol=1e-6).fit(X, Y)
    theirs = PseudoMaxClassifier(tol=1e-6, standardize=False).fit(StandardScaler().fit_transform(X), Y)
    assert ours.objective_ == pytest.approx(theirs.objective_, rel=3e-6)


def test_on_a_chain_the_relaxation_is_exact_even_with_unequal_cardinalities():
    X, Y = problem(14, features=2)
    exact = MaxMarginClassifier(0.2, 0.05, inference="exact", graph="chain", tol=1e-4).fit(X, Y)
    relaxed = MaxMarginClassifier(0.2, 0.05, inference="lp", graph="chain", tol=1e-4).fit(X, Y)
    assert relaxed.objective_ == pytest.approx(exact.objective_, rel=2e-4)


def test_awkward_data():
    X, Y = problem()
    Y[:, 0] = 7
    assert (PseudoMaxClassifier().fit(X, Y).predict(X)[:, 0] == 7).all()
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        PseudoMaxClassifier(1e-6, 1e-6, max_iter=1).fit(X, Y)
    X[3, 2] = np.nan
    with pytest.raises(pm.InvalidInputError, match="column 'c' contains NaN"):
        PseudoMaxClassifier().fit(pd.DataFrame(X, columns=list("abcd")), Y)


def test_a_model_is_recovered_from_its_identifying_examples():
    rng, edges = np.random.default_rng(0), [(0, 1), (1, 2), (0, 2)]
    model = pm.pairwise_model(rng.normal(size=(3, 3)), edges, rng.normal(size=(3, 3, 3)))
    found = learning.recover_model(learning.identifying_examples(model, 0.01), edges)
    for (_, ours), (_, true) in zip(found.factors, pm.canonical_form(model, 0).factors, strict=True):
        np.testing.assert_allclose(ours, true, atol=0.01)


def test_moment_matching_reproduces_the_datas_moments():
    _, Y = problem(3000)
    matcher = learning.MomentMatcher().fit(Y)
    data, drawn = (np.eye(3)[labels].reshape(len(labels), -1) for labels in (Y, matcher.sample(200_000, 0)))
    margin = sigmas(81) * 0.5 * np.sqrt(1 / len(drawn) + 2 / (0.3 * matcher.steps * matcher.samples))
    np.testing.assert_allclose(drawn.T @ drawn / len(drawn), data.T @ data / len(data), atol=margin)


def test_the_defaults_on_yeast():
    train, test = yeast()
    wrong = PseudoMaxClassifier().fit(*train).predict(test.features) != test.labels
    assert wrong.mean() <= 0.205
    assert (~wrong.any(axis=1)).mean() >= 0.19


def test_emotions_beats_independent_svms_on_exact_match(data):
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import LinearSVC

    train, test, *_ = from_files(*(str(data / f"multilabel/emotions-{part}.arff") for part in ("train", "test")), "")
    svms = make_pipeline(StandardScaler(), OneVsRestClassifier(GridSearchCV(LinearSVC(), {"C": [0.003, 0.01, 0.1, 1]})))
    assert train.labels.shape[1] == 6
    assert PseudoMaxClassifierCV().fit(*train).score(*test) > svms.fit(*train).score(*test)


@pytest.mark.parametrize("container", [list, pd.Series])
def test_ragged_examples_are_sent_to_the_labeler(container):
    with pytest.raises(pm.InvalidInputError, match=r"row 1 of X has the length 3, but row 0 has 2; .* GraphLabeler"):
        PseudoMaxClassifier().fit(container([np.ones((2, 4)), np.ones((3, 4))]), [[0, 1], [0, 1, 1]])
    with pytest.raises(pm.InvalidInputError, match="row 1 of the labels has the length 3"):
        PseudoMaxClassifier().fit(np.ones((2, 4)), container([[0, 1], [0, 1, 1]]))
