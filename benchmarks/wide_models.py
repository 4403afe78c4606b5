"""Exact MAP of the UAI competition models, beside toulbar2. Both read the file inside the timing."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import perturbmax as pm
from benchmarks.timing import Row, best_seconds, duration, speed_row

PEER_SECONDS = 10
# toulbar2 keeps global state, so each model gets a process. It times itself, without the start-up.
_PEER = f"""
import sys, time, pytoulbar2
start, problem = time.perf_counter(), pytoulbar2.CFN()
problem.Read(sys.argv[1])
problem.Solve(timeLimit={PEER_SECONDS})
print(time.perf_counter() - start)
"""


def exact_map(data: Path) -> Iterator[Row]:
    ratios = []
    for path in sorted((data / "uai").glob("*.uai")):
        evidence = path.with_suffix(".uai.evid")
        with tempfile.TemporaryDirectory() as folder:
            pm.write_uai(pm.read_uai(path, evidence if evidence.exists() else None), own := Path(folder, "model.uai"))
            (ours,) = best_seconds(lambda own=own: pm.maximize(pm.read_uai(own), "exact"), rounds=1)
            peer = float(
                subprocess.run([sys.executable, "-c", _PEER, own], capture_output=True, check=True).stdout.split()[-1]
            )
        ratios.append(peer / ours)
        row = speed_row(f"MAP of {path.stem}, against toulbar2", ours, peer)
        stopped = {"peer": f"stopped after {duration(peer)}", "ratio": f"over {row.ratio}"}
        yield row._replace(**stopped) if peer > 0.98 * PEER_SECONDS else row
    yield Row("**Those models, geometric mean**", "", "", f"{statistics.geometric_mean(ratios):.2f}x")
