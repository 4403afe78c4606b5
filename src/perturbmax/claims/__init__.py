"""Tables to verdicts. Every verdict is computed, and its evidence states the test."""

from perturbmax.claims import _annotation, _bounds, _concentration, _learning, _sampling, _supplement
from perturbmax.claims._tests import Tables

_SUBJECTS = (_bounds, _concentration, _sampling, _annotation, _supplement, _learning)


def judge(tables: Tables) -> list[dict[str, str]]:
    """The rows of the claims table, from every experiment's table under its name."""
    return [claim._asdict() for subject in _SUBJECTS for claim in subject.judge(tables)]
