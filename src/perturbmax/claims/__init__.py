"""Tables to verdicts. Every verdict is computed, and its evidence states the test."""

from collections.abc import Mapping

import pandas as pd

from perturbmax.claims import _annotation, _bounds, _concentration, _learning, _sampling, _supplement
from perturbmax.claims._claim import PROJECT as PROJECT, VERDICTS as VERDICTS, Claim

_SUBJECTS = (_bounds, _concentration, _sampling, _annotation, _supplement, _learning)


def judge(tables: Mapping[str, pd.DataFrame]) -> list[dict[str, str]]:
    """The rows of the claims table, for the experiments whose tables are given under their names."""
    claims = [value for subject in _SUBJECTS for value in vars(subject).values() if isinstance(value, Claim)]
    return [claim.judged(tables[claim.experiment]) for claim in claims if claim.experiment in tables]
