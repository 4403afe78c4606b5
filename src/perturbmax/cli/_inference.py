"""The commands map, logz, marginals, entropy and sample."""

import argparse
import time
from typing import Any

import perturbmax as pm
from perturbmax._core import DEFAULT_MEMORY_LIMIT
from perturbmax.cli import _arguments
from perturbmax.cli._output import label, note, print_json, print_number, print_rows
from perturbmax.inference import _methods
from perturbmax.io._answers import format_answer
from perturbmax.io._files import refuse_to_overwrite, write_text
from perturbmax.solvers import SOLVER_NAMES

_SUMMARIES = {
    "map": "the labels with the highest score",
    "logz": "the natural log of the partition function",
    "marginals": "each variable's label probabilities",
    "entropy": "the entropy, in nats",
    "sample": "samples, one labelling a line",
}
_METHODS = {
    "map": SOLVER_NAMES[1:],
    "logz": _methods.LOG_PARTITION,
    "marginals": _methods.MARGINALS,
    "entropy": _methods.ENTROPY,
    "sample": _methods.SAMPLE,
}
_TASKS = {"logz": "PR", "marginals": "MAR", "map": "MPE"}


def add_commands(commands: Any) -> None:
    for name, summary in _SUMMARIES.items():
        parser = commands.add_parser(name, help=summary, description=f"Print {summary}.")
        parser.set_defaults(handler=_run)
        add = parser.add_argument
        add("model", metavar="MODEL", help="a UAI file, plain or gzipped")
        add("--evidence", metavar="F", help="a UAI evidence file")
        methods = ", ".join(["auto", *_METHODS[name]])
        add("--method", metavar="M", default="auto", help=f"one of {methods} (default: auto)")
        add("--solver", choices=SOLVER_NAMES, default="auto", help="the MAP solver (default: auto)")
        add("--samples", metavar="N", type=_arguments.count, help="how many samples to draw")
        add("--seed", metavar="S", type=_arguments.seed, help="makes the result repeatable")
        add("--threads", metavar="T", type=_arguments.count, default=1, help="cores for sampling (default: 1)")
        add(
            "--memory-limit",
            metavar="SIZE",
            type=_arguments.memory,
            default=DEFAULT_MEMORY_LIMIT,
            help="such as 500MB (default: 4GB)",
        )
        add("--time-limit", metavar="SECONDS", type=_arguments.positive, help="stop in about this time")
        if name != "map":
            add(
                "--block-size",
                metavar="B",
                type=_arguments.count,
                help="perturb runs of B consecutive variables jointly",
            )
            add("--steps", metavar="N", type=_arguments.count, help="temperature steps, for --method smc")
        if name == "logz":
            add("--alpha", metavar="A", type=float, default=0.0, help="the bound U(A), with --method perturb-max")
        if name in ("marginals", "sample"):
            add("--thin", metavar="K", type=_arguments.count, default=1, help="sweeps between a chain's draws")
        add("--json", action="store_true", help="print one JSON object")
        if name in _TASKS:
            text = f"the UAI competition's {_TASKS[name]} format: print it, or also write it to FILE"
            add("--uai", metavar="FILE", nargs="?", const="-", help=text)


def _run(arguments: argparse.Namespace) -> None:
    started = time.monotonic()
    model = pm.read_uai(arguments.model, arguments.evidence)
    if arguments.time_limit:
        arguments.time_limit = max(arguments.time_limit - (time.monotonic() - started), arguments.time_limit / 10)
    try:
        result = _answer(model, arguments)
    except (pm.InfeasibleError, pm.UnsupportedModelError) as error:
        given = f" with the evidence in {arguments.evidence}" if arguments.evidence else ""
        raise type(error)(f"{arguments.model}{given}: {error}") from None
    target = getattr(arguments, "uai", None)
    if target not in (None, "-"):
        refuse_to_overwrite(target, [arguments.model, arguments.evidence])
        write_text(target, format_answer(_TASKS[arguments.command], model, result))
    if target == "-":
        note(f"the answer is {label(result)}")
        print(format_answer(_TASKS[arguments.command], model, result), end="")
    elif arguments.json:
        print_json(result)
    else:
        _print_text(arguments.command, model, result)


def _answer(model: pm.Model, arguments: argparse.Namespace) -> Any:
    limits = {"memory_limit": arguments.memory_limit, "time_limit": arguments.time_limit}
    if arguments.command == "map":
        return pm.maximize(model, arguments.solver if arguments.method == "auto" else arguments.method, **limits)
    options = {"rng": arguments.seed, "solver": arguments.solver, "threads": arguments.threads, **limits}
    options |= {name: getattr(arguments, name) for name in ("alpha", "steps", "thin") if name in arguments}
    if step := arguments.block_size:
        options["blocks"] = [
            range(model.num_variables)[start : start + step] for start in range(0, model.num_variables, step)
        ]
    if arguments.command == "sample":
        return pm.sample(model, arguments.samples or 1, arguments.method, **options)
    verb: Any = {"logz": pm.log_partition, "marginals": pm.marginals, "entropy": pm.entropy}[arguments.command]
    return verb(model, arguments.method, samples=arguments.samples, **options)


def _print_text(command: str, model: pm.Model, result: Any) -> None:
    if command == "map":
        gap = "" if result.optimal else f"; no score is above {result.upper_bound:.10g}"
        print(f"score = {result.score:.10g} ({label(result)}{gap})")
        print_rows([result.labels])
    elif command == "sample":
        print(f"# samples ({label(result)})")
        print_rows(result.labels)
    elif command == "marginals":
        error = "" if result.kind == "exact" else f"; largest standard error {result.stderr.max():.2g}"
        print(f"# variable, then each label's probability ({label(result)}{error})")
        for variable, (row, states) in enumerate(zip(result.value, model.cardinalities, strict=True)):
            print(variable, *(f"{probability:.8g}" for probability in row[:states]))
    else:
        print_number("ln Z" if command == "logz" else "entropy", result)
    if isinstance(result, pm.PartitionBound):
        low, high = result.interval
        print(f"with probability {result.confidence:g}: ln Z <= {result.certificate:.6g}")
        print(f"with probability {result.confidence:g}: the bound's expectation is in [{low:.6g}, {high:.6g}]")
