"""The talk's spin-glass figure: two bounds on the entropy, against the coupling strength."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from perturbmax.experiments._looks import COUPLING, departures, described_file, square, stated
from perturbmax.figures import (
    BLACK,
    BLUE,
    GREEN,
    ORANGE,
    PURPLE,
    SKY,
    Panel,
    Plate,
    Series,
    curve,
    curves,
    less,
    level,
    listed,
    marks,
    plate,
    where,
)

_SERIES = {
    "independence_bound": Series("independence bound", ORANGE, "s-"),
    "perturb_max_bound": Series("perturb-max bound", BLUE),
    "plug_in_entropy_biased_low": Series("plug-in entropy (reads low)", GREEN, "v--"),
    "gibbs_entropy": Series("exact Gibbs entropy", BLACK, ":"),
}
_NO_BOUND = Series("noise on the maximiser (no bound)", SKY, "D-")
_LAWS = {"attractive": "U[0, C]", "mixed": "U[-C, C]"}
_OTHERS = (
    "The plug-in entropy is that of the samples' own frequencies. The Gibbs entropy is another distribution's, and is "
    "drawn only for comparison."
)


def plot(table: pd.DataFrame) -> Plate:
    """One panel for each sign of the couplings, and one for the plug-in entropy as the samples grow."""
    is_proved = set(where(table, quantity="perturb_max_bound")["kind"]) <= {"upper_bound"}
    series = _SERIES if is_proved else _SERIES | {"perturb_max_bound": _NO_BOUND}
    subject = "Two upper bounds on" if is_proved else "The noise on the maximiser, and an upper bound on"
    subject += " the entropy of the perturb-max distribution"
    own = where(table, panel="own_model")
    if not own.empty:
        return plate(
            f"{subject}, on {described_file(own)}. {_OTHERS}{departures(table)}",
            Panel(partial(_side_by_side, series), where(own, samples=own["samples"].max())),
            Panel(partial(_by_samples, series), own),
            note="Bars are two standard errors.",
        )
    return plate(
        f"{subject}, on spin glasses with N(0, 1) fields. {_OTHERS}{departures(table)}",
        *(Panel(partial(_bounds, series), where(table, panel="bounds", sign=sign)) for sign in _LAWS),
        Panel(partial(_plug_in, is_proved), where(table, panel="plug_in")),
        note="Points are means over the grids, and bars are two standard errors of those means.",
    )


def _bounds(series: dict[str, Series], axes: Axes, rows: pd.DataFrame) -> str:
    curves(axes, rows, "coupling", "quantity", series)
    sign = rows["sign"].iloc[0]
    axes.set(title=f"{sign.capitalize()} couplings", xlabel=COUPLING, ylabel="entropy (nats)", ylim=(0, None))
    grids = f"{rows['instance'].nunique()} grids of {square(rows)}"
    return f"Couplings from {_LAWS[sign]}: {grids}, with {rows['samples'].iloc[0]:,.0f} samples each."


def _side_by_side(series: dict[str, Series], axes: Axes, rows: pd.DataFrame) -> str:
    names = {quantity: look.label.partition(" (")[0] for quantity, look in series.items()}
    listed(axes, rows.assign(name=rows["quantity"].map(names)), "name", BLACK)
    axes.set(title="The entropies", xlabel="entropy (nats)", xlim=(0, None))
    return f"From {rows['samples'].iloc[0]:,.0f} samples."


def _by_samples(series: dict[str, Series], axes: Axes, rows: pd.DataFrame) -> str:
    ends = [rows["samples"].min(), rows["samples"].max()]
    for quantity, look in series.items():
        own = where(rows, quantity=quantity)
        if quantity == "plug_in_entropy_biased_low":
            curve(axes, own, "samples", look)
        elif not own.empty:
            marks(axes, ends, [own["value"].mean()] * 2, look._replace(style=look.style[-1]))
    axes.set(title="The plug-in", xscale="log", xlabel="samples", ylabel="entropy (nats)", ylim=(0, None))
    return "The plug-in entropy of the first M samples, which cannot exceed ln M, beside the others as levels."


def _plug_in(is_proved: bool, axes: Axes, table: pd.DataFrame) -> str:
    counted = where(table, quantity="plug_in_entropy_biased_low")
    excess = less(counted, where(table, quantity="perturb_max_bound"), ["coupling", "instance"])
    for coupling, rows in excess.assign(value=-excess["value"]).groupby("coupling"):
        curve(axes, rows, "samples", Series(f"gap, C = {coupling:g}", PURPLE, "D-" if coupling else "^--"))
    level(axes)
    axes.set(title="The plug-in's gap", xscale="log", xlabel="samples", ylabel="bound less plug-in (nats)")
    grids = f"{table['instance'].nunique()} grids of {square(table)}"
    if stated(table, "noise") or not is_proved:
        axes.set(ylabel="noise less plug-in (nats)")
        return f"The noise on the maximiser less the plug-in, on {grids}."
    return (
        f"The gap between the perturb-max bound and the plug-in, on {grids}. At C = 0 the bound is exact and the gap "
        "closes; otherwise the bound's slack remains."
    )
