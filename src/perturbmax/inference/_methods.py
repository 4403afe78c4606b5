"""The way from a verb's string and keywords to a method."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from perturbmax._core import InvalidInputError, UnusedOptionWarning, check_choice, warn
from perturbmax.inference import _table
from perturbmax.method import Method, Verb

METHODS: list[type[Method]] = [entry for entry in vars(_table).values() if isinstance(entry, type)]


def methods_for(verb: Verb) -> dict[str, type[Method]]:
    """Those that implement the verb, by name."""
    return {method.name: method for method in METHODS if method.supports(verb)}


def candidates(verb: Verb, method: str | Method, given: Mapping[str, Any]) -> list[Method]:
    """What a verb's `method` stands for, with the options in `given`, by keyword, that each one uses."""
    if isinstance(method, Method):
        if not method.supports(verb):
            raise InvalidInputError(
                f"the method {method.name} does not answer {verb}; these do: {', '.join(methods_for(verb))}"
            )
        return [_configured(method, verb, given)]
    by_name = methods_for(verb)
    check_choice(method, ("auto", *by_name), "method")
    kinds = [kind for kind in by_name.values() if verb in kind.automatic] if method == "auto" else [by_name[method]]
    return [_configured(kind(), verb, given) for kind in kinds]


def _configured(method: Method, verb: Verb, given: Mapping[str, Any]) -> Method:
    fields = {
        field: given[option.keyword]
        for field, option in method.options().items()
        if option.keyword in given and verb in option.verbs
    }
    return dataclasses.replace(method, **fields) if fields else method  # type: ignore[type-var]


def warn_of_unused(method: Method, verb: Verb, given: Mapping[str, Any]) -> None:
    """For each keyword, and each field that was set, which this method does not use for this verb."""
    options = method.options()
    used = {option.keyword for option in options.values() if verb in option.verbs}
    unused = [keyword for keyword in given if keyword not in used]
    for field in dataclasses.fields(method):  # type: ignore[arg-type]
        if verb not in options[field.name].verbs and getattr(method, field.name) != field.default:
            unused.append(field.name)
    if unused:
        warn(
            f'the method "{method.name}" does not use {" or ".join(dict.fromkeys(unused))} for {verb}',
            UnusedOptionWarning,
        )
