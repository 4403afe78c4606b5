"""Measure the named groups of rows, or all. Print a Markdown table, and write it to outputs/performance.csv."""

import inspect
import os
import sys
from pathlib import Path

# One thread, for us and for the peers. This must come before NumPy is imported.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", PERTURBMAX_QUIET="1")

from benchmarks import exact, interactive, labeling, megapixels, profile, sampling, stereo, wide_models
from perturbmax.pipeline._tables import write_table

GROUPS = {
    group.__name__: group
    for group in (
        sampling.small,
        sampling.grids,
        sampling.ties,
        sampling.photographs,
        sampling.first_cuts,
        sampling.volumes,
        megapixels.twelve,
        megapixels.linearity,
        sampling.threads,
        stereo.stereo,
        stereo.stereo_linearity,
        stereo.other_tables,
        stereo.expansion,
        stereo.choosing,
        exact.log_z,
        exact.start_up,
        profile.profile,
        sampling.floor,
        sampling.stereo_floor,
        exact.chains,
        wide_models.exact_map,
        interactive.training,
        interactive.stroke,
        interactive.large_photograph,
        labeling.tagging,
        labeling.tagging_linearity,
        labeling.many_labels,
    )
}


def main(names: list[str]) -> None:
    for name in set(names) - set(GROUPS):
        raise SystemExit(f"there is no benchmark {name}; choose from {', '.join(GROUPS)}")
    data = os.environ.get("PERTURBMAX_DATA")
    print("| Work | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|")
    rows = []
    for name in names or GROUPS:
        needs_data = bool(inspect.signature(GROUPS[name]).parameters)
        if needs_data and not data:
            print(f"| {name} | not measured: set PERTURBMAX_DATA | | | |")
            continue
        for row in GROUPS[name](Path(data, "data")) if needs_data else GROUPS[name]():
            print("|", " | ".join(row), "|", flush=True)
            rows.append(row._asdict())
    if rows:
        write_table(Path("outputs/performance.csv"), rows, {"config": {"groups": names or list(GROUPS)}})


main(sys.argv[1:])
