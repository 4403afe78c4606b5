"""The pipeline's steps and checks, without Snakemake."""

import pandas as pd
import pytest

import perturbmax as pm
from perturbmax.experiments import find_experiment
from perturbmax.pipeline import _sources, _steps, collect
from perturbmax.pipeline._config import PACKAGE
from perturbmax.pipeline._tables import write_table


def table_of(path, values, seed=0):
    rows = [{"panel": "p", "quantity": "q", "kind": "estimate", "value": value, "stderr": 0.0} for value in values]
    write_table(path, rows, {"config": {"seed": seed, "experiment": {"name": path.stem}}})
    return path


def test_a_shard_of_another_config_is_not_merged(tmp_path):
    settings = {"seed": 0, "experiment": {"name": "partition_bounds", "instances": ["mixed-1.00"], "samples": 2}}
    _steps.run_shard(settings, 1, 2, tmp_path / "1.json")
    with pytest.raises(pm.InvalidInputError, match="another config"):
        _steps.merge_shards(settings | {"seed": 1}, [tmp_path / "1.json"], tmp_path / "table.csv")


def test_a_sweeps_jobs_are_collected_in_the_order_of_their_numbers(tmp_path):
    for job in (10, 2, 9):
        table_of(tmp_path / f"{job}/scaling.csv", [1], seed=job)
    with pytest.warns(UserWarning, match="gets the default figure"):
        assert pd.read_csv(collect(tmp_path))["seed"].tolist() == [2, 9, 10]
    assert (tmp_path / "collected.pdf").exists()


@pytest.mark.parametrize(
    ("sources", "name", "followed", "ignored"),
    [
        (
            _sources.experiment_sources,
            "multilabel",
            "experiments/_optional.py experiments/_experiment.py experiments/_multilabel/experiment.py "
            "experiments/data/spin-glass-10x10/published.csv "
            "io/tables/_csv.py learning/_pseudo_max_kernel.py pipeline/_steps.py rows.py",
            "experiments/_photographs.py experiments/_scaling/experiment.py experiments/_multilabel/figure.py "
            "experiments/_multilabel/claims.py claims/_claim.py cli/_run.py",
        ),
        (
            _sources.figure_sources,
            "scaling",
            "experiments/_scaling/figure.py figures/_plots.py figures/_style.py pipeline/_drawing.py rows.py",
            "experiments/_multilabel/figure.py experiments/_scaling/experiment.py",
        ),
    ],
    ids=["experiment", "figure"],
)
def test_a_job_depends_on_what_it_imports_even_indirectly(sources, name, followed, ignored):
    found = {path.relative_to(PACKAGE).as_posix() for path in sources(find_experiment(name))}
    assert found >= set(followed.split())
    assert not found & set(ignored.split())


def test_every_way_to_import_a_neighbour_is_followed(tmp_path):
    files = {
        "a": "from b import x",
        "b": "from helpers import c, x",
        "helpers/c": "def f():\n    import numpy, d as e",
        "helpers/d": "",
        "unused": "",
    }
    (tmp_path / "helpers").mkdir()
    for name, code in files.items():
        (tmp_path / f"{name}.py").write_text(code)
    assert {path.stem for path in _sources._with_imports(tmp_path / "a.py")} == {"a", "b", "c", "d"}


@pytest.mark.parametrize("name", ["nothing", "tasks", "../rows", ""])
def test_only_an_experiment_is_found_by_name(name):
    with pytest.raises(pm.InvalidInputError, match="no experiment of that name"):
        find_experiment(name)
