"""The supplement of Sontag et al.: the canonical form, and the examples that identify a model."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import perturbmax as pm
from perturbmax.experiments._tasks import Row, Seeds, Task, grid, mean_row, row, setting
from perturbmax.learning import Examples, ParameterRanges, identifying_examples, parameter_ranges

GRAPHS = ("chain", "cycle", "grid", "complete")
_LP_TOLERANCE = 1e-6
_FIGURE_1_VARIABLES = 3


@dataclass
class Config:
    graphs: list[str] = setting(choices=GRAPHS)
    variables: int = setting(least=3, most=8)  # the canonical form is checked on every labelling
    states: list[int] = setting(least=2, most=6)
    epsilon: float = setting(least=1e-5)
    epsilons: list[float] = setting(least=1e-5)
    small_variables: int = setting(least=3)
    small_states: int = setting(least=2)
    clamp_instances: int = setting(least=2)
    dropped_shares: list[float] = setting(least=0, most=0.99)
    dropped_repeats: int = setting(least=1)


def tasks(config: Config) -> Iterator[Task]:
    yield from grid(recovery, graph=config.graphs, states=config.states)
    yield from grid(ranges, epsilon=config.epsilons)
    yield from grid(clamps, states=config.states)
    yield from grid(dropped, share=config.dropped_shares)
    yield from grid(canonical, graph=config.graphs, states=config.states)
    yield from grid(figure_1)


def _edges(graph: str, count: int) -> list[tuple[int, int]]:
    chain = list(itertools.pairwise(range(count)))
    ladder = [(first, second) for first, second in chain if first % 2 == 0] + [(v, v + 2) for v in range(count - 2)]
    complete = list(itertools.combinations(range(count), 2))
    return {"chain": chain, "cycle": [*chain, (count - 1, 0)], "grid": ladder, "complete": complete}[graph]


def _model(seeds: Seeds, graph: str, count: int, states: int, instance: int = 0, *, raw: bool = False) -> pm.Model:
    """Every canonical parameter is N(0, 1); with `raw`, every table entry is."""
    rng, edges = seeds.shared(graph=graph, states=states, instance=instance), _edges(graph, count)
    unary, tables = rng.normal(size=(count, states)), rng.normal(size=(len(edges), states, states))
    if not raw:
        unary[:, 0] = tables[:, 0, :] = tables[:, :, 0] = 0.0
    return pm.pairwise_model(unary, edges, tables)


def _mislabelled(examples: Examples) -> int:
    return int(((examples.labels != examples.intended) & (examples.intended >= 0)).any(axis=1).sum())


def _is_pair(found: ParameterRanges) -> np.ndarray:
    return np.array([len(scope) == 2 for scope in found.scopes])


def recovery(config: Config, seeds: Seeds, graph: str, states: int) -> Iterator[Row]:
    model = _model(seeds, graph, config.variables, states)
    count = 2 * config.variables * (states - 1) + 2 * len(_edges(graph, config.variables)) * (states - 1) ** 2
    yield row("claimed_examples", "exact", count)
    for clamp in ("printed", "corrected"):
        examples = identifying_examples(model, config.epsilon, clamp=clamp)
        labels = {"clamp": clamp, "epsilon": config.epsilon}
        yield row("examples", "exact", len(examples), **labels)
        yield row("mislabelled_examples", "exact", _mislabelled(examples), **labels)
        found = parameter_ranges(model, examples)
        yield row("worst_unary_error", "exact", found.errors[~_is_pair(found)].max(), **labels)
        yield row("worst_pair_error", "exact", found.errors[_is_pair(found)].max(), **labels)


def ranges(config: Config, seeds: Seeds, epsilon: float) -> Iterator[Row]:
    model = _model(seeds, "cycle", config.small_variables, config.small_states)
    found = parameter_ranges(model, identifying_examples(model, epsilon))
    for index, (scope, states) in enumerate(zip(found.scopes, found.states, strict=True)):
        name = " ".join(f"y{variable}={state}" for variable, state in zip(scope, states, strict=True))
        labels = {"graph": "cycle", "states": config.small_states, "term": ("unary", "pair")[len(scope) - 1]}
        for quantity in ("true", "lowest", "highest"):
            yield row(quantity, "exact", getattr(found, quantity)[index], parameter=name, **labels)


def clamps(config: Config, seeds: Seeds, states: int) -> Iterator[Row]:
    """How often the construction misses its aim, on cycles and on the smallest counterexample."""
    models = [_model(seeds, "cycle", config.small_variables, states, n) for n in range(config.clamp_instances)]
    unary = np.zeros((2, states))
    unary[1, 1:3] = (2.0, -2.0)[: states - 1]
    one_edge = pm.pairwise_model(unary, [(0, 1)], np.zeros((states, states)))
    for clamp in ("printed", "corrected"):
        missed = [_mislabelled(identifying_examples(model, config.epsilon, clamp=clamp)) > 0 for model in models]
        yield mean_row("share_of_models_mislabelled", missed, graph="cycle", clamp=clamp)
        examples = identifying_examples(one_edge, config.epsilon, clamp=clamp)
        yield row("mislabelled_examples", "exact", _mislabelled(examples), graph="one_edge", clamp=clamp)


def dropped(config: Config, seeds: Seeds, share: float) -> Iterator[Row]:
    lost, unbounded = [], []
    for instance in range(config.dropped_repeats):
        model = _model(seeds, "cycle", config.small_variables, config.small_states, instance)
        examples = identifying_examples(model, config.epsilon)
        kept = seeds.rng.permutation(len(examples))[math.floor(share * len(examples)) :]
        errors = parameter_ranges(model, examples.take(kept)).errors
        lost.append(np.mean(errors > config.epsilon + _LP_TOLERANCE))
        unbounded.append(np.mean(np.isinf(errors)))
    labels = {"graph": "cycle", "states": config.small_states, "epsilon": config.epsilon}
    yield mean_row("share_beyond_epsilon", lost, **labels)
    yield mean_row("share_unbounded", unbounded, **labels)


def canonical(config: Config, seeds: Seeds, graph: str, states: int) -> Iterator[Row]:
    model = _model(seeds, graph, config.variables, states, raw=True)
    reference = seeds.rng.integers(states, size=config.variables)
    form = pm.canonical_form(model, reference)
    labellings = np.indices([states] * config.variables).reshape(config.variables, -1).T
    yield row("spread_of_score_difference", "exact", np.ptp(model.score(labellings) - form.score(labellings)))
    slices = [table.take(reference[v], axis) for scope, table in form.factors for axis, v in enumerate(scope)]
    yield row("largest_reference_entry", "exact", max(np.abs(values).max() for values in slices))


def figure_1(config: Config, seeds: Seeds) -> Iterator[Row]:
    """The supplement's worked example on one edge, beside the tables that it prints."""
    big = _FIGURE_1_VARIABLES**2
    original = np.array([[0, 1, -big], [1, 0, -big], [-big, -big, 0]])
    tables = [table for _, table in pm.canonical_form(pm.Model([3, 3], [((0, 1), original)]), 2).factors]
    printed_pair = np.array([[2 * big, 1 + 2 * big, 0], [1 + 2 * big, 2 * big, 0], [0, 0, 0]])
    printed_unary = np.array([-big, -big, 0])
    terms = {
        "first": (tables[0], printed_unary),
        "second": (tables[1], printed_unary),
        "pair": (tables[2], printed_pair),
    }
    for term, (ours, printed) in terms.items():
        for entry in np.ndindex(ours.shape):
            labels = {"term": term, "parameter": " ".join(map(str, entry))}
            yield row("canonical", "exact", ours[entry], **labels)
            yield row("printed", "exact", printed[entry], **labels)
            if term == "pair":
                yield row("original", "exact", original[entry], **labels)
