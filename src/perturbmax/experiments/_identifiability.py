"""The supplement of Sontag et al.: the canonical form, and the examples that identify a model."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import perturbmax as pm
from perturbmax._core import Integers
from perturbmax.experiments._enumeration import all_labellings, complete_graph
from perturbmax.experiments._rows import Row, mean_row, row
from perturbmax.experiments._tasks import Seeds, Task, grid, setting
from perturbmax.learning import Examples, identifying_examples, parameter_ranges

GRAPHS = ("chain", "cycle", "grid", "complete")
_LP_TOLERANCE = 1e-6
_FIGURE_1_VARIABLES = 3


@dataclass
class Config:
    """The keys of conf/experiment/identifiability.yaml."""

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
    """The examples first, and then the canonical form."""
    yield from grid(recovery, graph=config.graphs, states=config.states)
    yield from grid(ranges, epsilon=config.epsilons)
    yield from grid(clamps, states=config.states)
    yield from grid(dropped, share=config.dropped_shares)
    yield from grid(canonical, graph=config.graphs, states=config.states)
    yield from grid(figure_1)
    yield from grid(figure_1_on_graphs, graph=config.graphs)


def recovery(config: Config, seeds: Seeds, graph: str, states: int) -> Iterator[Row]:
    """How many examples there are, and how well they pin the model down, under each clamp."""
    model = _model(seeds, graph, config.variables, states)
    edges = len(_edges(graph, config.variables))
    yield row("claimed_examples", "exact", 2 * config.variables * (states - 1) + 2 * edges * (states - 1) ** 2)
    for clamp in ("printed", "corrected"):
        examples = identifying_examples(model, config.epsilon, clamp=clamp)
        labels = {"clamp": clamp, "epsilon": config.epsilon}
        yield row("examples", "exact", len(examples), **labels)
        yield row("mislabelled_examples", "exact", _mislabelled(examples), **labels)
        found = parameter_ranges(model, examples)
        is_pair = np.array([len(scope) == 2 for scope in found.scopes])
        yield row("worst_unary_error", "exact", found.errors[~is_pair].max(), **labels)
        yield row("worst_pair_error", "exact", found.errors[is_pair].max(), **labels)


def ranges(config: Config, seeds: Seeds, epsilon: float) -> Iterator[Row]:
    """Each parameter of a small cycle, with the ends of its range."""
    model = _model(seeds, "cycle", config.small_variables, config.small_states)
    found = parameter_ranges(model, identifying_examples(model, epsilon))
    for index, (scope, states) in enumerate(zip(found.scopes, found.states, strict=True)):
        name = " ".join(f"y{variable}={state}" for variable, state in zip(scope, states, strict=True))
        term = "unary" if len(scope) == 1 else "pair"
        labels = {"parameter": name, "graph": "cycle", "states": config.small_states, "term": term}
        yield row("true", "exact", found.true[index], **labels)
        yield row("lowest", "exact", found.lowest[index], **labels)
        yield row("highest", "exact", found.highest[index], **labels)


def clamps(config: Config, seeds: Seeds, states: int) -> Iterator[Row]:
    """How often the construction misses its aim, on cycles and on the smallest counterexample."""
    instances = range(config.clamp_instances)
    cycles = [_model(seeds, "cycle", config.small_variables, states, instance) for instance in instances]
    unary = np.zeros((2, states))
    unary[1, 1] = 2.0
    if states > 2:
        unary[1, 2] = -2.0
    one_edge = pm.pairwise_model(unary, [(0, 1)], np.zeros((states, states)))
    for clamp in ("printed", "corrected"):
        missed = [_mislabelled(identifying_examples(cycle, config.epsilon, clamp=clamp)) > 0 for cycle in cycles]
        yield mean_row("share_of_models_mislabelled", missed, graph="cycle", clamp=clamp)
        examples = identifying_examples(one_edge, config.epsilon, clamp=clamp)
        yield row("mislabelled_examples", "exact", _mislabelled(examples), graph="one_edge", clamp=clamp)


def dropped(config: Config, seeds: Seeds, share: float) -> Iterator[Row]:
    """How many parameters come loose when a random share of the examples is left out."""
    lost = []
    unbounded = []
    for instance in range(config.dropped_repeats):
        model = _model(seeds, "cycle", config.small_variables, config.small_states, instance)
        examples = identifying_examples(model, config.epsilon)
        left_out = math.floor(share * len(examples))
        kept = seeds.rng.permutation(len(examples))[left_out:]
        errors = parameter_ranges(model, examples.take(kept)).errors
        lost.append(np.mean(errors > config.epsilon + _LP_TOLERANCE))
        unbounded.append(np.mean(np.isinf(errors)))
    labels = {"graph": "cycle", "states": config.small_states, "epsilon": config.epsilon}
    yield mean_row("share_beyond_epsilon", lost, **labels)
    yield mean_row("share_unbounded", unbounded, **labels)


def canonical(config: Config, seeds: Seeds, graph: str, states: int) -> Iterator[Row]:
    """The two properties of the canonical form, as values that should be zero."""
    model = _model(seeds, graph, config.variables, states, raw=True)
    reference = seeds.rng.integers(states, size=config.variables)
    form = pm.canonical_form(model, reference)
    labellings = all_labellings([states] * config.variables)
    yield row("spread_of_score_difference", "exact", np.ptp(model.score(labellings) - form.score(labellings)))
    largest = 0.0
    for scope, table in form.factors:
        for axis, variable in enumerate(scope):
            largest = max(largest, np.abs(table.take(reference[variable], axis)).max())
    yield row("largest_reference_entry", "exact", largest)


def figure_1(config: Config, seeds: Seeds) -> Iterator[Row]:
    """The supplement's worked example on one edge, beside the tables that it prints."""
    big = _FIGURE_1_VARIABLES**2
    original = _figure_1_table(_FIGURE_1_VARIABLES)
    printed_pair = np.array([[2 * big, 1 + 2 * big, 0], [1 + 2 * big, 2 * big, 0], [0, 0, 0]])
    printed_unary = np.array([-big, -big, 0])
    form = pm.canonical_form(pm.Model([3, 3], [((0, 1), original)]), 2)
    for term, (_, ours) in zip(("first", "second", "pair"), form.factors, strict=True):
        printed = printed_pair if term == "pair" else printed_unary
        for entry in np.ndindex(ours.shape):
            labels = {"term": term, "parameter": " ".join(map(str, entry))}
            yield row("canonical", "exact", ours[entry], **labels)
            yield row("printed", "exact", printed[entry], **labels)
            if term == "pair":
                yield row("original", "exact", original[entry], **labels)


def figure_1_on_graphs(config: Config, seeds: Seeds, graph: str) -> Iterator[Row]:
    """The same table on every edge of a graph, where the printed unary scores have the degree as a factor."""
    count = config.variables
    edges = _edges(graph, count)
    form = pm.canonical_form(pm.pairwise_model(np.zeros((count, 3)), edges, _figure_1_table(count)), 2)
    unary = {scope[0]: table for scope, table in form.factors if len(scope) == 1}
    for variable, degree in enumerate(np.bincount(edges.ravel()).tolist()):
        for label, for_one_edge in enumerate((-(count**2), -(count**2), 0)):
            labels = {"parameter": f"y{variable}={label}", "degree": degree}
            yield row("canonical_unary", "exact", unary[variable][label], **labels)
            yield row("printed_unary", "exact", degree * for_one_edge, **labels)
            yield row("unary_without_degree", "exact", for_one_edge, **labels)


def _figure_1_table(variables: int) -> Integers:
    big = variables**2
    return np.array([[0, 1, -big], [1, 0, -big], [-big, -big, 0]])


def _edges(graph: str, count: int) -> Integers:
    if graph == "complete":
        return complete_graph(count)
    if graph == "grid":  # of two columns
        across = [(variable, variable + 1) for variable in range(0, count - 1, 2)]
        down = [(variable, variable + 2) for variable in range(count - 2)]
        return np.array(across + down)
    edges = list(itertools.pairwise(range(count)))
    if graph == "cycle":
        edges.append((count - 1, 0))
    return np.array(edges)


def _model(seeds: Seeds, graph: str, count: int, states: int, instance: int = 0, *, raw: bool = False) -> pm.Model:
    """Every canonical parameter is N(0, 1); with `raw`, every table entry is."""
    rng = seeds.shared(graph=graph, states=states, instance=instance)
    edges = _edges(graph, count)
    unary = rng.normal(size=(count, states))
    tables = rng.normal(size=(len(edges), states, states))
    if not raw:
        unary[:, 0] = 0.0
        tables[:, 0, :] = 0.0
        tables[:, :, 0] = 0.0
    return pm.pairwise_model(unary, edges, tables)


def _mislabelled(examples: Examples) -> int:
    """How many examples miss some label that they aim at."""
    has_aim = examples.intended >= 0
    misses = has_aim & (examples.labels != examples.intended)
    return int(misses.any(axis=1).sum())
