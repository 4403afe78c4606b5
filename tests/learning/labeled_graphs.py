"""Small labelled examples for the labelers' tests, and their scores worked out from the documented formula."""

import itertools

import numpy as np
from scipy import ndimage
from support import BruteForce


def noisy_chains(count, rng=0, states=3, noise=1.0):
    """Each label mostly follows the one before it in a cycle, so that an edge's direction matters."""
    rng = np.random.default_rng(rng)
    steps = [rng.choice(3, rng.integers(1, 12), p=[0.05, 0.9, 0.05]) for _ in range(count)]
    y = [(rng.integers(states) + np.cumsum(own)) % states for own in steps]
    return [np.eye(states)[own] + noise * rng.normal(size=(len(own), states)) for own in y], y


def noisy_grids(count, shape, rng=0, states=2):
    rng = np.random.default_rng(rng)
    fields = ndimage.gaussian_filter(rng.normal(size=(count, *shape, states)), (0, *[2] * len(shape), 0))
    y = fields.argmax(axis=-1)
    return list(np.eye(states)[y] + rng.normal(size=(*y.shape, states))), list(y)


def random_graphs(count, rng=0, states=3, edge_features=2, most=5, loops=True):
    """Forests in a shuffled numbering, or graphs with loops and repeated edges. Edges point either way."""
    rng = np.random.default_rng(rng)
    X, y = [], []
    for size in rng.integers(2, most + 1, count):
        pairs = [(child, rng.integers(child)) for child in range(1, size) if rng.random() < 0.85]
        pairs += [rng.choice(size, 2, replace=False) for _ in range(size * loops)]
        edges = rng.permuted(rng.permutation(size)[np.array(pairs, int).reshape(-1, 2)], axis=1)
        labels = np.where(rng.random(size) < 0.6, rng.integers(states), rng.integers(states, size=size))
        features = np.eye(states)[labels, :2] + rng.normal(size=(size, min(states, 2)))
        on_edges = rng.random((len(edges), edge_features)) * (rng.random((len(edges), edge_features)) < 0.8)
        X.append((features, edges, on_edges) if edge_features else (features, edges))
        y.append(labels)
    return X, y


def parts_of(example):
    return example if len(example) == 3 else (*example, np.ones((len(example[1]), 1)))


def enumerated(labeler, example):
    features, edges, on_edges = parts_of(example)
    unary = features @ labeler.coef_.T + labeler.intercept_
    factors = [((variable,), scores) for variable, scores in enumerate(unary)]
    factors += zip(map(tuple, edges), np.tensordot(on_edges, labeler.pair_coef_, 1), strict=True)
    return BruteForce([len(labeler.classes_)] * len(unary), factors)


def joint_features(example, labels, states):
    """What the weights multiply: the slopes and intercept of each label, and then the tables."""
    features, edges, on_edges = parts_of(example)
    chosen = np.eye(states)[list(labels)]
    unary = chosen.T @ np.c_[features, np.ones(len(features))]
    pairs = np.einsum("ef,ea,eb->fab", on_edges, chosen[edges[:, 0]], chosen[edges[:, 1]])
    return np.concatenate([unary.ravel(), pairs.ravel()])


def one_changes(labels, states):
    """For each variable, its rivals."""
    return [[(*labels[:i], s, *labels[i + 1 :]) for s in range(states)] for i in range(len(labels))]


def all_labellings(labels, states):
    return [list(itertools.product(range(states), repeat=len(labels)))]
