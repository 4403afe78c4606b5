"""Run by `make test-slurm`. The file's name keeps it out of `make test`."""

import subprocess
import sys

from clones import Clone

TABLE = "results/partition_bounds.csv"


def finished_jobs():
    return subprocess.run(["sacct", "-nX", "-o", "state"], capture_output=True, text=True, check=True).stdout.count(
        "COMPLETED"
    )


def test_snakemake_on_slurm_gives_the_local_table(tmp_path):
    local, cluster = (Clone.of_checkout(tmp_path / name) for name in ("local", "cluster"))
    before = finished_jobs()
    local.snakemake("work/partition_bounds.verified")
    cluster.snakemake("work/partition_bounds.verified", "--profile", "profiles/slurm")
    assert finished_jobs() == before + 4  # two shards, the table and its check
    assert (cluster.root / TABLE).read_bytes() == (local.root / TABLE).read_bytes()


def test_a_sweep_on_slurm_gives_the_local_table(tmp_path):
    for launcher in ("basic", "submitit_slurm"):
        words = ["run", "-m", "experiment=entropy_bounds", "scale=smoke", "seed=1,2", f"hydra/launcher={launcher}"]
        for command in ([*words, f"hydra.sweep.dir={launcher}"], ["collect", launcher]):
            subprocess.run([sys.executable, "-m", "perturbmax", *command], cwd=tmp_path, check=True)
    assert list((tmp_path / "submitit_slurm/.submitit").iterdir())
    assert (tmp_path / "submitit_slurm/collected.csv").read_bytes() == (tmp_path / "basic/collected.csv").read_bytes()
