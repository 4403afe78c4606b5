"""What a journal asks of every figure, and that stored tables of each format still draw."""

import base64
import csv
import re
import string
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text
from support import ROOT

import perturbmax as pm
from perturbmax import figures
from perturbmax.experiments import find_experiment, judge
from perturbmax.figures._style import BLACK, GREY
from perturbmax.pipeline import collect, plot_table
from perturbmax.pipeline._pictures import with_pictures
from perturbmax.pipeline._tables import copy_table, read_record, read_table

FORMATS = ROOT / "tests" / "fixtures" / "formats"
RELEASED = sorted((FORMATS / "table-v1").glob("*.csv"))
NAMES = sorted(path.stem for path in (ROOT / "results").glob("*.csv") if path.stem != "claims")
FIGURES = [(name, part) for name in NAMES for part in find_experiment(name).figure_parts]


def whole(path):
    return with_pictures(read_table(path), path)


@cache
def drawn(name, part):
    return plot_table(ROOT / "results" / f"{name}.csv", part)


@pytest.fixture(params=FIGURES, ids="".join)
def figure(request):
    return drawn(*request.param)


def test_it_is_readable_at_seven_inches(figure):
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    assert figure.get_figwidth() == 7
    assert min(text.get_fontsize() for text in texts) >= 7
    assert not any("$" in text.get_text() for text in texts)  # mathtext shrinks its exponents
    box = figure.get_tightbbox()
    assert min(box.x0, box.y0, 7 - box.x1, figure.get_figheight() - box.y1) >= 0


def test_its_panels_have_letters_and_named_axes(figure):
    titles = [axes.get_title("left") for axes in figure.axes if axes.get_title("left")]
    letters = [f"({letter})" for letter in string.ascii_lowercase[: len(titles)]]
    assert [title[:3] for title in titles] == letters
    for axes in figure.axes:
        if axes.lines:
            assert figures.caption_of(figure).count(axes.get_title("left")[:3]) == 1
            has_named_rows = all(re.search("[A-Za-z]", label.get_text()) for label in axes.get_yticklabels())
            assert axes.get_xlabel()
            assert axes.get_ylabel() or has_named_rows
        assert axes.lines or axes.images or axes.texts


def test_its_caption_says_what_the_bars_are(figure):
    has_bars = any(axes.containers for axes in figure.axes)
    assert not has_bars or re.search("standard errors|intervals", figures.caption_of(figure))
    assert len(figures.caption_of(figure)) > 150


def test_each_hue_has_one_meaning(figure):
    """What follows a comma in a label tells apart series of one kind, by their markers."""
    meanings = defaultdict(set)
    lines = [line for axes in figure.axes for line in axes.lines]
    for line in lines:
        if not line.get_label().startswith("_") and line.get_label():
            meanings[to_hex(line.get_color())].add(line.get_label().split(",")[0])
    for hue in {to_hex(line.get_color()) for line in lines} - {GREY, BLACK}:
        assert len(meanings[hue]) == 1


def test_the_committed_figures_are_these():
    expected = {f"{name}{part}.{extension}" for name, part in FIGURES for extension in ("png", "pdf")}
    assert {path.name for path in (ROOT / "figures").iterdir()} == expected


def test_no_cell_is_long():
    for path in (ROOT / "results").rglob("*.csv"):
        with path.open(encoding="utf-8") as file:
            assert max(len(cell) for row in csv.reader(file) for cell in row) < 2000


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_table_still_draws_and_is_judged(path):
    assert all(plot_table(path, part).axes for part in find_experiment(path.stem).figure_parts)
    assert judge({path.stem: whole(path)})


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_table_keeps_its_released_columns_and_labels(path):
    old, new = read_table(path), read_table(ROOT / "results" / path.name)
    assert set(old.columns) <= set(new.columns)
    for column in {"panel", "quantity", "method", "rule", "region", "estimator", "photograph"} & set(old.columns):
        assert set(old[column].dropna()) <= set(new[column])


@pytest.mark.parametrize("version", [1, 2])
def test_pictures_survive_in_either_format(tmp_path, version):
    source = FORMATS / f"table-v{version}" / "segmentation.csv"
    assert read_record(source)["format_version"] == version
    pictures = whole(source)["picture"].dropna()
    assert len(pictures) >= 5
    assert all(base64.b64decode(picture).startswith(b"\xff\xd8") for picture in pictures)
    copy_table(source, tmp_path / "0" / source.name)
    collected = collect(tmp_path)
    assert read_table(collected)["picture"].str.len().max() < 20
    np.testing.assert_array_equal(whole(collected)["picture"].dropna(), pictures)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "is missing"), (b"", "does not hold"), (b"PK\5\6" + bytes(18), "000.jpg")]
)
def test_lost_pictures_are_one_error(tmp_path, content, cause):
    table = tmp_path / "segmentation.csv"
    copy_table(FORMATS / "table-v2" / table.name, table)
    if content is None:
        table.with_suffix(".zip").unlink()
    else:
        table.with_suffix(".zip").write_bytes(content)
    with pytest.raises(pm.InvalidInputError, match=f"segmentation.zip: .*{cause}"):
        whole(table)
