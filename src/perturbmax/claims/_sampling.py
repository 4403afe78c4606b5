"""The talk's claims about sampling."""

from collections.abc import Iterator

from perturbmax._rows import TIMED_TEST, where
from perturbmax.claims._tests import TALK, Claim, Tables, verdict


def judge(tables: Tables) -> Iterator[Claim]:
    for claim in (_cost_of_a_sample,):
        yield claim(tables)


def _cost_of_a_sample(tables: Tables) -> Claim:
    rows = where(tables["scaling"], quantity="seconds", side=tables["scaling"]["side"].max())
    seconds = rows.pivot(index="coupling", columns="method", values="value")
    worst = float((seconds["ours"] / seconds["pymaxflow_map"]).max())
    return Claim(
        "A sample of a large grid costs no more than finding its most likely labelling.",
        TALK,
        verdict(worst <= 1),
        f"{TIMED_TEST}: at {rows['side'].iloc[0] ** 2:,} pixels and every coupling, one more sample takes at most "
        f"the time of one PyMaxflow MAP. It takes up to {worst:.2f} of it.",
    )
