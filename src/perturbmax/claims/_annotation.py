"""The talk's claims about segmentation and annotation."""

from collections.abc import Iterator

from perturbmax.claims._tests import TALK, Claim, Tables, paired, verdict
from perturbmax.rows import where

_GOOD_AUROC = 0.85


def judge(tables: Tables) -> Iterator[Claim]:
    yield _harder_region(tables, "thin parts", "thick parts", "The most likely mask is inaccurate on thin parts.")
    yield _harder_region(tables, "clutter", "calm", "The most likely mask is inaccurate in clutter.")
    yield _ranking(tables)
    yield _guidance(tables)


def _harder_region(tables: Tables, hard: str, easy: str, claim: str) -> Claim:
    rows = where(tables["segmentation"], quantity="error_rate")
    first, second = where(rows, region=easy), where(rows, region=hard)
    return Claim(
        claim,
        TALK,
        verdict(paired(first, second, cells=["panel"], unit=["photograph"]).lower()),
        f"Test: near the boundary, the error rate is clearly higher there, paired over {len(second)} photographs. "
        f"It is {second['value'].mean():.3f} ({hard}) against {first['value'].mean():.3f} ({easy}).",
    )


def _ranking(tables: Tables) -> Claim:
    mean = float(where(tables["segmentation"], quantity="auroc")["value"].mean())
    return Claim(
        "Perturb-max samples show where a segmentation is in doubt.",
        TALK,
        verdict(mean >= _GOOD_AUROC),
        f"Test: the uncertainty ranks the wrong pixels with a mean AUROC of at least {_GOOD_AUROC}. It is {mean:.3f}, "
        "with noise on regions as well as on pixels, and with distance from the boundary to break ties.",
    )


def _guidance(tables: Tables) -> Claim:
    rows = where(tables["active_annotation"], quantity="wrong_pixels")
    rows = rows.assign(
        value=rows["value"] / rows.groupby(["rule", "photograph"])["value"].transform("first").clip(lower=1)
    )
    last = where(rows, windows=rows["windows"].max())
    guided, blind = (where(last, rule=rule) for rule in ("expected_gain", "random_window"))
    shares = ", ".join(
        f"{share:.2f} ({rule})" for rule, share in last.groupby("rule", sort=False)["value"].mean().items()
    )
    return Claim(
        "Annotating where the model is uncertain saves effort.",
        TALK,
        verdict(paired(guided, blind, cells=["windows"], unit=["photograph"]).lower()),
        f"Test: the rule of Maji et al. leaves clearly less error than random windows, paired over photographs. "
        f"The shares of the first error that are left: {shares}.",
    )
