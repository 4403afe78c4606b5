import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from learning.labeled_graphs import enumerated, noisy_chains, noisy_grids, random_graphs
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import FALSE_ALARM, BruteForce, Enumerate, generators

import perturbmax as pm
from perturbmax.learning import GraphLabeler, GraphLabelerCV, load_classifier, save_classifier

WORDS = [[{"word": word, "length": len(word)} for word in text.split()] for text in ("we fish", "the old fish", "go")]
TAGS = [["pronoun", "verb"], ["article", "adjective", "noun"], ["verb"]]


def with_random_weights(X, states, rng, scale=1.0):
    """Strong and frustrated tables, which training would not give."""
    features, _, *on_edges = X[0]
    one = (np.ones((states + 1, features.shape[1])), [(0, 1)], *(np.ones((1, own.shape[1])) for own in on_edges))
    labeler = GraphLabeler(tol=1).fit([one], [np.arange(states + 1) % states])
    for name in ("coef_", "intercept_", "pair_coef_"):
        setattr(labeler, name, scale * rng.normal(size=getattr(labeler, name).shape))
    return labeler


@settings(max_examples=40)
@given(generators, st.sampled_from([1, 2, 3, 8, 9, 17]), st.integers(0, 2), st.booleans(), st.sampled_from([1, 300]))
def test_labels_and_marginals_against_brute_force(rng, states, edge_features, loops, scale):
    X, _ = random_graphs(4, rng, states, edge_features, most=6 if states < 4 else 3, loops=loops)
    labeler = with_random_weights(X, states, rng, scale)
    for example, labels, chances in zip(X, labeler.predict(X), labeler.predict_proba(X), strict=True):
        truth = enumerated(labeler, example)
        assert truth.scores[truth.index(labels)[0]] == pytest.approx(truth.scores.max())
        np.testing.assert_allclose(chances, truth.marginals, atol=1e-9)
        np.testing.assert_allclose(labeler.model_for(example).score(truth.labels), truth.scores, atol=1e-9)


@pytest.mark.parametrize("loops", [False, True])
def test_samples_follow_the_gibbs_distribution(loops):
    X, _ = random_graphs(3, 1, most=4, loops=loops)
    labeler = with_random_weights(X, 3, np.random.default_rng(0))
    for example, samples in zip(X, labeler.sample(X, 4000, random_state=0), strict=True):
        truth = enumerated(labeler, example)
        assert truth.p_value(samples) > FALSE_ALARM / 3
        assert truth.p_value(samples, np.full(len(truth.scores), 1 / len(truth.scores))) < FALSE_ALARM


@pytest.mark.parametrize("shape", [(5,), (2, 3), (1, 4), (2, 2, 2)])
def test_an_array_has_the_edges_of_its_lattice(shape):
    rng = np.random.default_rng(0)
    features, places = rng.normal(size=(*shape, 2)), list(np.ndindex(shape))
    edges = [
        (first, second)
        for first, a in enumerate(places)
        for second, b in enumerate(places)
        if first < second and np.abs(np.subtract(a, b)).sum() == 1
    ]
    listed = (features.reshape(-1, 2), edges)
    labeler = with_random_weights([listed], 3, rng)
    truth = enumerated(labeler, listed)
    np.testing.assert_array_equal(labeler.predict([features])[0], truth.labels[truth.scores.argmax()].reshape(shape))
    np.testing.assert_allclose(labeler.predict_proba([features])[0], truth.marginals.reshape(*shape, 3), atol=1e-9)
    np.testing.assert_allclose(BruteForce.of(labeler.model_for(features)).scores, truth.scores)
    assert labeler.sample([features], 7)[0].shape == (7, *shape)


def test_a_large_attractive_grid_is_labelled_exactly_as_pymaxflow_does():
    import maxflow

    labeler = GraphLabeler(attractive=True).fit(*noisy_grids(3, (20, 20)))
    (features,), _ = noisy_grids(1, (150, 120), 1)
    rewards = np.diag(labeler.pair_coef_[0])
    assert rewards.min() > 0
    np.testing.assert_array_equal(labeler.pair_coef_[0], np.diag(rewards))
    # An edge scores half of each end's reward, less their mean if the ends differ.
    degrees = np.full(features.shape[:2], 4)
    degrees[[0, -1]] -= 1
    degrees[:, [0, -1]] -= 1
    unary = features @ labeler.coef_.T + labeler.intercept_ + degrees[..., None] * rewards / 2
    graph = maxflow.Graph[float]()
    nodes = graph.add_grid_nodes(features.shape[:2])
    graph.add_grid_edges(nodes, rewards.mean(), np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0]]), symmetric=True)
    graph.add_grid_tedges(nodes, unary[..., 0], unary[..., 1])
    graph.maxflow()
    with warnings.catch_warnings(action="error"):
        np.testing.assert_array_equal(labeler.predict([features])[0], graph.get_grid_segments(nodes))


def test_labels_that_are_not_proved_best_come_with_a_warning():
    rng = np.random.default_rng(0)
    X = [(np.zeros((60, 2)), np.transpose(np.triu_indices(60, 1)), rng.normal(size=(1770, 1)))]
    with pytest.warns(pm.AccuracyWarning, match="1 of 1 examples are not proved best"):
        with_random_weights(X, 3, rng).predict(X)


def test_a_solver_of_ones_own_serves_training_and_prediction():
    X, y = random_graphs(4, loops=False)
    own, default = (GraphLabeler(method="perturb-max", max_iter=2, solver=s).fit(X, y) for s in (Enumerate, None))
    np.testing.assert_allclose(own.coef_, default.coef_)
    assert own.score(X, y) == default.score(X, y)


def test_dicts_are_read_as_scikit_learn_reads_them():
    rng = np.random.default_rng(0)
    tokens = [
        {"word": f"w{rng.integers(5)}", "size": rng.choice([0, 1, 2.5, -1]), "flag": rng.random() < 0.5}
        for _ in range(60)
    ]
    y = [rng.integers(3, size=60)]
    matrix = DictVectorizer().fit(tokens[:40])
    tokens[50] |= {"word": "new", "other": 3.0}
    from_dicts = GraphLabeler(tol=1e-10).fit([tokens[:40]], [y[0][:40]])
    from_matrix = GraphLabeler(tol=1e-10).fit([matrix.transform(tokens[:40])], [y[0][:40]])
    expected = from_matrix.predict_proba([matrix.transform(tokens)])[0]
    np.testing.assert_allclose(from_dicts.predict_proba([tokens])[0], expected, atol=1e-4)
    assert from_dicts.predict_marginals([tokens])[0][7] == pytest.approx(dict(enumerate(expected[7])), abs=1e-4)


def test_nested_features_and_plain_lists_get_the_names_that_crfsuite_gives_them():
    tokens = [{"a": {"b": "c", "d": 2}, "e": ["f", "g"], "h": None, "i": np.True_}, ["j", "k=l"], {}]
    assert set(GraphLabeler().fit([tokens], ["xyx"]).vocabulary_) == {"a:b:c", "a:d", "e:f", "e:g", "i", "j", "k=l"}


@pytest.mark.parametrize("classes", [("B", "I"), (7, -2), (True, False), (("B", 1), ("I", 2)), ("none", 1), ("x", "x")])
def test_any_classes_come_back_as_they_were_even_from_a_file(classes, tmp_path):
    X, y = [np.eye(2)[[0, 1, 1]], np.eye(2)[[1, 0]]], [[classes[i] for i in own] for own in ([0, 1, 1], [1, 0])]
    fitted = GraphLabeler().fit(X, y)
    save_classifier(fitted, tmp_path / "m")
    for labeler in (fitted, load_classifier(tmp_path / "m")):
        assert repr([own.tolist() for own in labeler.predict(X)]) == repr(y)


@pytest.mark.parametrize("method", ["pseudo-max", "max-margin", "perturb-max"])
def test_empty_examples_and_examples_without_features(method):
    labeler = GraphLabeler(method=method, tol=0.5, max_iter=20).fit([[], *WORDS, []], [[], *TAGS, []])
    assert [own.tolist() for own in labeler.predict([[], WORDS[1]])] == [[], TAGS[1]]
    assert [own.shape for own in labeler.predict_proba([[], [{}]])] == [(0, 5), (1, 5)]
    assert labeler.predict([]) == labeler.predict_proba([]) == labeler.sample([]) == []
    X, y = [(np.zeros((4, 0)), [])] * 30, [[0, 1, 1, 1]] * 30
    assert labeler.set_params(tol=0.01).fit(X, y).predict(X)[0].tolist() == [1] * 4


def test_data_frames_are_matched_by_name():
    X, y = noisy_chains(10)
    labeler = GraphLabeler().fit([pd.DataFrame(x, columns=list("abc")) for x in X], list(map(pd.Series, y)))
    turned = [pd.DataFrame(x[:, ::-1], columns=list("cba")) for x in X]
    np.testing.assert_array_equal(np.vstack(labeler.predict_proba(turned)), np.vstack(labeler.predict_proba(X)))


def test_the_score_counts_variables_and_an_unseen_class_is_wrong():
    labeler = GraphLabeler().fit(WORDS, TAGS)
    assert labeler.score(WORDS, [TAGS[0], ["article", "?", "verb"], TAGS[2]]) == pytest.approx(4 / 6)


ROWS = np.ones((2, 3))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([], [], "no examples"),
        ([ROWS], [[0, 1], [0, 1]], "1 examples, but y has 2"),
        (ROWS, [0, 1], "example 0: has the shape \\(3,\\)"),
        (sparse.csr_array(ROWS), [0, 1], "put a single example in a list"),
        ([ROWS, ROWS], [[0, 1], [0]], "example 1: its labels must have the shape \\(2,\\)"),
        ([ROWS, np.ones((2, 4))], [[0, 1]] * 2, "example 1: has 4 features, but the first example had 3"),
        ([ROWS, [[1, 2, 3], [4]]], [[0, 1]] * 2, "example 1: the features"),
        ([ROWS, ROWS * [1, np.nan, 1]], [[0, 1]] * 2, "example 1, variable 0: feature 1 is NaN"),
        ([[{"a": 1}, {"a": np.inf}]], [[0, 1]], "example 0, variable 1: feature 'a' is inf"),
        ([[{"a": 1}, {"a": [1, 2]}]], [[0, 1]], "example 0, variable 1: the feature 'a' must be"),
        ([ROWS, WORDS[0]], [[0, 1]] * 2, "example 1: has feature dicts"),
        ([["we", "fish"]], [[0, 1]], "example 0: .*list of feature dicts"),
        ([ROWS], [[0, None]], "variable 1: the label is None"),
        ([ROWS], [[0, 0.5]], "variable 1: the label is 0.5"),
        ([(ROWS, [(0, 2)])], [[0, 1]], "example 0: "),
        ([(ROWS, [(1, 1)])], [[0, 1]], "joins variable 1 to itself"),
        ([(ROWS, [(0, 1)], ROWS)], [[0, 1]], "one row for each of the 1 edges"),
        ([(ROWS, [(0, 1)], [[1]]), ROWS], [[0, 1]] * 2, "example 1: has no edge features"),
        ([(ROWS, [(0, 1)], [[-1]])], [[0, 1]], "attractive edges need"),
    ],
)
def test_bad_examples_name_the_place(X, y, message):
    with pytest.raises(pm.InvalidInputError, match=message):
        GraphLabeler(attractive=True).fit(X, y)


def test_bad_settings_and_examples_unlike_trainings():
    for options in ({"method": "crf"}, {"penalty": 0}, {"solver": "best"}, {"max_iter": 0}, {"smoothing": -1}):
        with pytest.raises(pm.InvalidInputError, match=next(iter(options))):
            GraphLabeler(**options).fit(WORDS, TAGS)
    with pytest.raises(pm.InvalidInputError, match=r"sample_weight\[1\] is -1"):
        GraphLabeler().fit(WORDS, TAGS, [1, -1, 1])
    with pytest.raises(NotFittedError):
        GraphLabeler().predict(WORDS)
    with pytest.raises(pm.InvalidInputError, match="has a matrix, but training had feature dicts"):
        GraphLabeler().fit(WORDS, TAGS).predict([ROWS])


@pytest.mark.parametrize("make", [lambda: noisy_chains(9), lambda: noisy_grids(9, (3, 4)), lambda: random_graphs(9)])
def test_scikit_learns_tools(make):
    X, y = make()
    folds, labeler = KFold(3), GraphLabeler(0.01, 0.5)
    by_hand = clone(labeler).fit(X[3:], y[3:])
    assert cross_val_score(labeler, X, y, cv=3, error_score="raise")[0] == by_hand.score(X[:3], y[:3])
    np.testing.assert_array_equal(cross_val_predict(labeler, X, y, cv=folds)[2], by_hand.predict(X)[2])
    pipeline = make_pipeline(FunctionTransformer(list), labeler)
    search = GridSearchCV(pipeline, {"graphlabeler__penalty": [1e4, 0.01]}, cv=folds, error_score="raise").fit(X, y)
    assert pickle.loads(pickle.dumps(search)).score(X, y) == search.score(X, y)


@pytest.mark.parametrize("make", [lambda: (WORDS, TAGS), lambda: noisy_grids(4, (3, 4)), lambda: random_graphs(6)])
def test_a_saved_labeler_is_the_same_labeler(make, tmp_path):
    X, y = make()
    search = GraphLabelerCV([0.1], [0.2, 1], method="max-margin", symmetric=True, cv=2, max_iter=3).fit(X, y)
    save_classifier(search, tmp_path / "m", metadata="mine")
    again = load_classifier(tmp_path / "m")
    assert (again.metadata_, again.objective_, again.vocabulary_) == ("mine", search.objective_, search.vocabulary_)
    for ours, theirs in zip(again.predict_proba(X), search.predict_proba(X), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(clone(again).fit(X, y).coef_, search.coef_)


def test_a_damaged_file_is_refused_and_a_failed_save_loses_nothing(tmp_path):
    save_classifier(GraphLabeler().fit(WORDS, TAGS), tmp_path / "m")
    with pytest.raises(pm.InvalidInputError, match="cannot be saved"):
        save_classifier(GraphLabeler().fit([ROWS], [[int, str]]), tmp_path / "m")
    saved = json.loads((tmp_path / "m").read_text())
    for change in ({"classes": ["a"]}, {"vocabulary": ["a"]}, {"pair_coef": [[1]]}, {"intercept": [None] * 5}):
        (tmp_path / "bad").write_text(json.dumps(saved | change))
        with pytest.raises(pm.InvalidInputError, match="bad: the saved classifier is damaged"):
            load_classifier(tmp_path / "bad")
