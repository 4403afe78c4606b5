"""Results as text for people and as JSON for programs."""

import dataclasses
import json
import math
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from perturbmax._core import ChainEstimate, ChainSamples, Estimate, Integers, MapResult, RejectionSamples, Samples

Result = Estimate | MapResult | Samples


def note(text: str) -> None:
    """One line on standard error."""
    print(f"perturbmax: {text}", file=sys.stderr)


def print_json(result: Any) -> None:
    """One object with the result's field names. JSON has no infinity, so an infinite value is null."""
    fields = {field.name: _plain(getattr(result, field.name)) for field in dataclasses.fields(result)}
    print(json.dumps(fields, allow_nan=False))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | tuple):
        array = np.asarray(value)
        finite = np.isfinite(array)
        return array.tolist() if finite.all() else np.where(finite, array.astype(object), np.array(None)).tolist()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def label(result: Result) -> str:
    """What kind of number a result holds, and how it was made."""
    parts = [result.kind.replace("_", " ")]
    if result.method != result.kind:
        parts.append(f"by {result.method}")
    if isinstance(result, Estimate) and result.samples:
        parts.append(f"{result.samples} samples")
    if isinstance(result, ChainEstimate | ChainSamples):
        parts.append(f"R-hat {result.r_hat:.3g}, effective sample size {result.effective_samples:.0f}")
    if isinstance(result, RejectionSamples):
        parts.append(f"acceptance rate {result.acceptance_rate:.2g}, {result.overflows} overflows")
    if result.distribution == "perturb-max":
        parts.append("describes the perturb-max distribution, not the Gibbs distribution")
    elif result.distribution == "gibbs-without-replacement":
        parts.append("drawn without replacement, so not independent Gibbs samples")
    return ", ".join(parts)


def print_number(name: str, result: Any) -> None:
    """One line for an `Estimate` of a single number."""
    error = "" if result.kind == "exact" else f" +- {result.stderr:.2g}"
    print(f"{name} = {result.value:.10g}{error} ({label(result)})")


def print_rows(rows: Iterable[Integers]) -> None:
    """One line for each labelling."""
    for row in rows:
        print(" ".join(map(str, row.tolist())))
