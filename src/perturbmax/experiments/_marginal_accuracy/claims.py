"""Claims about how near perturb-max marginals are to Gibbs marginals."""

import pandas as pd

from perturbmax.claims import TALK, Finding, claim, controlled, paired, rows_of

_CLOSE = 0.05  # the mean marginal error up to which we call an approximation good


@claim(
    "In practice, perturb-max marginals approximate the Gibbs marginals.",
    TALK,
    test=f"on spin glasses of each sign and coupling, the mean marginal error is clearly under {_CLOSE}, and clearly "
    "lower than that of the same fields with no edges, paired over grids.",
)
def _close_on_spin_glasses(table: pd.DataFrame) -> Finding:
    rows = rows_of(table, panel="spin_glasses")
    names = rows["sign"] + rows["coupling"].map(" C = {:g}".format)
    return _close_marginals(rows.assign(family=names))


@claim(
    "On models fitted to real data, perturb-max marginals approximate the Gibbs marginals.",
    TALK,
    test="as on spin glasses, for each family of fitted models.",
)
def _close_on_real_data(table: pd.DataFrame) -> Finding:
    return _close_marginals(rows_of(table, panel="fitted"))


def _close_marginals(rows: pd.DataFrame) -> Finding:
    ours = rows_of(rows, quantity="marginal_error", method="perturb-max")
    edgeless = rows_of(rows, quantity="marginal_error", method="no edges")
    errors = paired(ours, 0.0, cells=["family"], unit=["instance"])
    lead = paired(ours, edgeless, cells=["family"], unit=["instance"])
    means = rows.pivot_table(index="family", columns="method", values="value", sort=False)
    listed = "; ".join(f"{name}, {row['perturb-max']:.3f} ({row['no edges']:.3f})" for name, row in means.iterrows())
    figures = f"The errors are, with no edges in brackets: {listed}."
    return Finding(controlled(errors.at_most(_CLOSE), lead.below == lead.count), figures)
