import signal
import subprocess
import sys

import pytest
from support import peak_bytes

import perturbmax as pm
from perturbmax import perturb

ESTIMATORS = [perturb.perturbed_marginals, perturb.log_partition_bound, perturb.entropy_bound, perturb.uncertainty]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_memory_does_not_grow_with_the_sample_count(estimator):
    sampler = pm.PerturbMax(pm.spin_glass((60, 60), coupling=0.5, rng=0))
    estimator(sampler, samples=2, rng=0)
    few, many = (peak_bytes(lambda count=count: estimator(sampler, samples=count, rng=0)) for count in (500, 5000))
    assert many < 1.1 * few


@pytest.mark.parametrize("threads", [1, 2])
def test_an_endless_run_shows_progress_and_ctrl_c_stops_it(tmp_path, monkeypatch, threads):
    monkeypatch.delenv("PERTURBMAX_QUIET", raising=False)
    pm.write_uai(pm.spin_glass((5, 5), rng=0), tmp_path / "m.uai")
    words = ["marginals", tmp_path / "m.uai", "--method", "perturb-max", "--samples", 10**14, "--threads", threads]
    with subprocess.Popen(
        [sys.executable, "-m", "perturbmax", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as run:
        try:
            assert b"sampling" in run.stderr.read(20)
            run.send_signal(signal.SIGINT)
            out, error = run.communicate(timeout=60)
        finally:
            run.kill()
    assert (run.returncode, out) == (130, b"")
    assert b"Traceback" not in error
