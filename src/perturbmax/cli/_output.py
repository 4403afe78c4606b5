"""Results as text for people and as JSON for programs."""

import dataclasses
import json
import math
import sys
from typing import Any

import numpy as np


def note(text: str) -> None:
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


def label(result: Any) -> str:
    """What kind of number a result holds, and how it was made."""
    parts = [result.kind.replace("_", " ")]
    if result.method != result.kind:
        parts.append(f"by {result.method}")
    if getattr(result, "samples", 0):
        parts.append(f"{result.samples} samples")
    if hasattr(result, "r_hat"):
        parts.append(f"R-hat {result.r_hat:.3g}, effective sample size {result.effective_samples:.0f}")
    if hasattr(result, "acceptance_rate"):
        parts.append(f"acceptance rate {result.acceptance_rate:.2g}, {result.overflows} overflows")
    if result.distribution != "gibbs":
        parts.append(f"describes the {result.distribution} distribution, not the Gibbs distribution")
    return ", ".join(parts)


def print_number(name: str, result: Any) -> None:
    error = "" if result.kind == "exact" else f" +- {result.stderr:.2g}"
    print(f"{name} = {result.value:.10g}{error} ({label(result)})")


def print_rows(rows: Any) -> None:
    for row in rows:
        print(" ".join(map(str, row.tolist())))
