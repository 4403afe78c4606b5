"""Tables to verdicts. Every verdict is computed, and its evidence states the test."""

from collections.abc import Mapping

import pandas as pd

from perturbmax.claims import _annotation, _bounds, _concentration, _learning, _sampling, _supplement

_JUDGES = (_bounds.judge, _concentration.judge, _sampling.judge, _annotation.judge, _supplement.judge, _learning.judge)


def judge(tables: Mapping[str, pd.DataFrame]) -> list[dict[str, str]]:
    return [claim._asdict() for group in _JUDGES for claim in group(tables)]
