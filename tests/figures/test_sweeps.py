"""A sweep's figure: seeds become error bars, the experiment keeps its axes, and other keys become facets."""

import copy

import numpy as np
import pytest
from matplotlib.colors import to_hex
from PIL import Image
from scipy import stats
from support import ROOT

import perturbmax as pm
from perturbmax.experiments import find_experiment
from perturbmax.pipeline import collect, plot_table
from perturbmax.pipeline._drawing import StoredTable
from perturbmax.pipeline._pictures import with_pictures
from perturbmax.pipeline._tables import read_record, read_table, write_table
from perturbmax.rows import where

RESULTS = ROOT / "results"
NAMES = sorted(path.stem for path in RESULTS.glob("*.csv") if path.stem != "claims")


def job(folder, name, seed, change=lambda table: table, **settings):
    """A committed table, as if a job of a sweep had made it."""
    source = RESULTS / f"{name}.csv"
    config = copy.deepcopy(read_record(source)["config"]) | {"seed": seed}
    config["experiment"] |= settings
    table = change(with_pictures(read_table(source), source))
    write_table(folder / f"{len(list(folder.iterdir()))}/{name}.csv", table.to_dict("records"), {"config": config})
    return table


def shifted(by):
    return lambda table: table.assign(value=table["value"] + by)


def labelled(axes, label):
    (line,) = (line for line in axes.lines if line.get_label() == label)
    return line


def bars_at(axes, x, y):
    segments = [segment for lines in axes.collections for segment in lines.get_segments() if len(segment)]
    (found,) = (segment for segment in segments if np.allclose(segment.mean(axis=0), (x, y)))
    return np.ptp(found[:, 1]) / 2


def test_seeds_are_pooled_and_another_key_gives_facets(tmp_path):
    tables = {
        (field, seed): job(tmp_path, "entropy_bounds", seed, shifted(10 * field + seed), field=field)
        for field in (1.0, 2.0)
        for seed in range(3)
    }
    figure = plot_table(collect(tmp_path))
    assert {path.name for path in tmp_path.glob("*.p*")} == {"collected.pdf", "collected.png"}
    assert [axes.get_title("left").splitlines()[1] for axes in figure.axes] == ["field = 1"] * 3 + ["field = 2"] * 3
    axes = figure.axes[3]
    wanted = {"panel": "bounds", "sign": "attractive", "coupling": 2, "quantity": "perturb_max_bound"}
    values = np.concatenate([where(tables[2.0, seed], **wanted)["value"] for seed in range(3)])
    assert axes.get_xlabel() == "coupling strength C"
    assert dict(labelled(axes, "perturb-max bound").get_xydata())[2] == pytest.approx(values.mean())
    assert bars_at(axes, 2, values.mean()) == pytest.approx(2 * stats.sem(values))
    assert axes.get_ylim() == figure.axes[0].get_ylim()
    assert "90 grids" in figure.get_label()


def test_a_row_with_no_instances_gets_its_bar_from_the_seeds(tmp_path):
    wanted = {"panel": "error_by_samples", "samples": 10, "quantity": "measured_95_percent_radius"}
    tables = [job(tmp_path, "sample_complexity", seed, shifted(seed**2)) for seed in range(3)]
    values = [where(table, **wanted)["value"].item() for table in tables]
    axes = plot_table(collect(tmp_path, formats="svg")).axes[0]
    assert bars_at(axes, 10, np.mean(values)) == pytest.approx(2 * stats.sem(values))


def test_a_swept_axis_stays_the_axis(tmp_path):
    for coupling in (0.5, 1, 4):
        only = f"coupling == {coupling} and panel == 'bounds'"
        job(tmp_path, "entropy_bounds", 0, lambda table, only=only: table.query(only), couplings=[coupling])
    figure = plot_table(collect(tmp_path))
    assert len(figure.axes) == 2
    assert labelled(figure.axes[0], "perturb-max bound").get_xdata().tolist() == [0.5, 1, 4]


def test_many_values_of_a_key_become_colours_or_an_axis(tmp_path):
    few = "panel == 'bounds' and quantity == 'perturb_max_bound' and sign == 'mixed' and instance < 2"
    for field in range(13):
        job(tmp_path, "entropy_bounds", 0, lambda table: table.query(few), field=field)
    (axes,) = plot_table(collect(tmp_path)).axes
    assert (axes.get_xlabel(), len({to_hex(line.get_color()) for line in axes.lines})) == ("coupling", 13)


@pytest.mark.parametrize("name", NAMES)
def test_every_experiments_figures_take_a_sweep(tmp_path, name, monkeypatch):
    monkeypatch.setattr(StoredTable, "save", lambda *_: None)  # rendering is the slow part
    for seed in range(2):
        job(tmp_path, name, seed, lambda table, seed=seed: table.assign(value=table["value"] * (1 + seed / 100)))
    stored = StoredTable(collect(tmp_path))
    assert stored.parts == find_experiment(name).figure_parts
    for part in stored.parts:
        figure = stored.figure(part)
        assert any(axes.lines or axes.images for axes in figure.axes)
        assert "pools 2 seeds" in figure.get_label()


def test_a_style_sets_the_width_the_type_and_the_colours(tmp_path, cli):
    job(tmp_path, "entropy_bounds", 0)
    style = tmp_path / "journal.mplstyle"
    style.write_text("# ours\nfigure.figsize: 5, 3\nfont.size: 9 # pt\naxes.prop_cycle: cycler(color=['#112233'])\n")
    assert cli("collect", tmp_path, "--style", style, "--formats", "svg,png")[0] == 0
    assert {path.suffix for path in tmp_path.glob("collected.*")} == {".csv", ".json", ".svg", ".png"}
    assert Image.open(tmp_path / "collected.png").width == 5 * 200
    axes = plot_table(tmp_path / "collected.csv", style=style).axes[0]
    assert (axes.xaxis.label.get_fontsize(), labelled(axes, "perturb-max bound").get_color()) == (9, "#112233")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("font.size: 9\nfont.sise: 9", "line 2: matplotlib has no"),
        ("font.size: big", "line 1"),
        ("serif", "KEY: VALUE"),
    ],
)
def test_a_bad_style_is_refused_by_its_line(tmp_path, text, cause):
    (tmp_path / "bad.mplstyle").write_text(text)
    with pytest.raises(pm.InvalidInputError, match=f"bad.mplstyle, .*{cause}"):
        plot_table(RESULTS / "entropy_bounds.csv", style=tmp_path / "bad.mplstyle")
