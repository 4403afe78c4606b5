"""The labeler with given penalties."""

from typing import Any, Self

from perturbmax._core import as_positive
from perturbmax.learning._inputs import RandomState
from perturbmax.learning._labeling.base import LEARNERS, TiedLabeler, checked_pairs
from perturbmax.solvers import SolverChoice


class GraphLabeler(TiedLabeler):
    """Labels sequences, grids and any graphs, with weights that all variables and all edges share.

    A labelling's score is f(y) = sum_i (coef_[y_i] @ x_i + intercept_[y_i]) + sum_e g_e @ pair_coef_[:, y_i, y_j],
    where the edge e runs from i to j, and its features g_e are a single 1 unless you give them. Training minimises
    penalty/2 (|coef|^2 + |intercept|^2) + pair_penalty/2 |pair_coef|^2, plus the loss over the number of variables.

    An example is an (n, d) dense or sparse matrix, or a list of n feature dicts: a chain. Or it is an (H, W, d) array:
    a grid, which may have more axes. Or it is a tuple `(features, edges)` or `(features, edges, edge_features)`, with
    edges of shape (m, 2) and edge features of shape (m, f).

    Args:
        penalty, pair_penalty: on the weights of the standardised features, and on the tables. By default, they fall
            with the number of variables. `GraphLabelerCV` chooses both, which matters most for pseudo-max on grids.
        method: the loss. "pseudo-max" compares each true label with its one-variable changes, and calls no solver.
            "max-margin" is max_y' [f(y') + Hamming(y', y)] - f(y). "perturb-max" is E max_y' [f(y') + Gumbel noise]
            - f(y), which bounds the negative log-likelihood from above.
        attractive: let an edge only reward its ends for agreeing, by an amount for each label. Grids of any size are
            then predicted by cuts, exactly if there are two labels. Edge features must not be negative.
        symmetric: let an edge's direction make no difference.
        smoothing: rounds off the corner of pseudo-max's hinge, which predicts better. 0 leaves the plain hinge.
        standardize: scale the features first. Indicators stay as they are, and only columns that are mostly filled
            are centred, so sparse features stay sparse. The fitted weights are in the original units either way.
        solver: a name or a class, as for `perturbmax.maximize`, for every example in training and in prediction.
            By default, messages are passed on all examples at once, and a suitable solver finishes the hard ones.
        tol: the relative duality gap at which pseudo-max stops.
        max_iter: the most full passes for pseudo-max, by default 200. The other two methods make exactly so many:
            by default 40, and more if there are fewer than 8 examples.
        random_state: a seed or a generator, for the order of the visits and for the noise.

    Attributes:
        classes_: sorted. A label is a position in them.
        coef_: shape (k, d). intercept_: (k,). pair_coef_: (f, k, k).
        vocabulary_: each feature's column of `coef_` if the examples were dicts, and otherwise None.
        penalty_, pair_penalty_: those that were used.
        objective_: exact for pseudo-max. For max-margin it is an upper bound, and exact on chains and trees.
            For perturb-max it is an estimate from one draw of the noise.
        duality_gap_: how far pseudo-max's objective can be from its minimum, relative to it. None for the others.
        n_iter_: the full passes that were made.

    >>> words = [[{"word": word} for word in text.split()] for text in ("we fish", "the fish", "we swim")]
    >>> tagger = GraphLabeler().fit(words, [["pronoun", "verb"], ["article", "noun"], ["pronoun", "verb"]])
    >>> tagger.predict([[{"word": "the"}, {"word": "fish"}]])[0].tolist()
    ['article', 'noun']
    """

    def __init__(
        self,
        penalty: float | None = None,
        pair_penalty: float | None = None,
        *,
        method: str = "pseudo-max",
        attractive: bool = False,
        symmetric: bool = False,
        smoothing: float = 2.0,
        standardize: bool = True,
        solver: SolverChoice | None = None,
        tol: float = 0.01,
        max_iter: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.penalty = penalty
        self.pair_penalty = pair_penalty
        self.method = method
        self.attractive = attractive
        self.symmetric = symmetric
        self.smoothing = smoothing
        self.standardize = standardize
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train. Pseudo-max warns if its duality gap is still above `tol`.

        Args:
            X: a list of examples. Each may have its own graph.
            y: each example's labels, in its shape: (n,) or (H, W). They may be any classes.
            sample_weight: one for each example. A weight of 2 counts as two copies.
        """
        options = self._options()
        named = {"penalty": self.penalty, "pair_penalty": self.pair_penalty}
        given = {name: as_positive(value, name) for name, value in named.items() if value is not None}
        data = self._training_data(*checked_pairs(X, y, sample_weight))
        problem = data.problem(options)
        self._train(data, problem, LEARNERS[options.method].default_penalties(problem)._replace(**given))
        return self
