"""The talk's claims about segmentation and annotation."""

from collections.abc import Iterator

from perturbmax.claims._tests import TALK, Claim, Tables, paired, verdict
from perturbmax.rows import as_share_of_first, where

_GOOD_AUROC = 0.85


def judge(tables: Tables) -> Iterator[Claim]:
    """These claims, with their verdicts."""
    yield _harder_region(tables, "thin parts", "thick parts", "The most likely mask is inaccurate on thin parts.")
    yield _harder_region(tables, "clutter", "calm", "The most likely mask is inaccurate in clutter.")
    yield _ranking(tables)
    yield _guidance(tables)


def _harder_region(tables: Tables, hard: str, easy: str, claim: str) -> Claim:
    rows = where(tables["segmentation"], quantity="error_rate")
    in_easy = where(rows, region=easy)
    in_hard = where(rows, region=hard)
    return Claim(
        claim,
        TALK,
        verdict(paired(in_easy, in_hard, cells=["panel"], unit=["photograph"]).lower()),
        f"Test: near the boundary, the error rate is clearly higher there, paired over {len(in_hard)} photographs. "
        f"It is {in_hard['value'].mean():.3f} ({hard}) against {in_easy['value'].mean():.3f} ({easy}).",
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
    errors = where(tables["active_annotation"], quantity="wrong_pixels")
    rows = as_share_of_first(errors, ["rule", "photograph"])
    last = where(rows, windows=rows["windows"].max())
    guided = where(last, rule="expected_gain")
    blind = where(last, rule="random_window")
    by_rule = last.groupby("rule", sort=False)["value"].mean()
    shares = ", ".join(f"{share:.2f} ({rule})" for rule, share in by_rule.items())
    return Claim(
        "Annotating where the model is uncertain saves effort.",
        TALK,
        verdict(paired(guided, blind, cells=["windows"], unit=["photograph"]).lower()),
        "Test: the rule of Maji et al. leaves clearly less error than random windows, paired over photographs. "
        f"The shares of the first error that are left: {shares}.",
    )
