"""Which columns of a user's data are its labels."""

from pathlib import Path

import numpy as np
import pytest

import perturbmax as pm
from perturbmax.experiments._datasets import from_files

# As in Mulan's flags, two binary features stand just before the labels.
NAMES = ["area", "star", "moon", "red", "green", "blue"]
XML = '<?xml version="1.0" encoding="utf-8"?>\n<labels xmlns="http://mulan.sourceforge.net/labels">{}</labels>'
COLOURS = XML.format('<label name="red"><label name="blue"/></label><label name="green"></label>')


def write(extension="arff", relation="flags", names=NAMES):
    rng = np.random.default_rng(0)
    if extension == "arff":
        types = "".join(f"@attribute {name} {'numeric' if name == 'area' else '{0,1}'}\n" for name in names)
        head = f"@relation {relation}\n{types}@data"
    else:
        head = ",".join(names)
    for part in ("train", "test"):
        rows = [",".join(str(rng.normal() if name == "area" else rng.integers(2)) for name in names) for _ in range(30)]
        Path(f"flags-{part}.{extension}").write_text("\n".join([head, *rows]))
    return f"flags-train.{extension}", f"flags-test.{extension}"


@pytest.mark.parametrize("extension", ["arff", "csv"])
def test_mulans_xml_decides_and_a_guess_says_that_it_is_one(extension):
    files = write(extension)
    assert str(from_files(*files, "").chosen).startswith("5 label columns (star, moon, red, green, blue), guessed")
    Path("flags.xml").write_text(COLOURS)
    data = from_files(*files, "")
    assert str(data.chosen) == "3 label columns (red, green, blue), as flags.xml declares"
    assert (data.train.features.shape, data.test.labels.shape) == ((30, 3), (30, 3))
    assert from_files(*files, "last:2").chosen.names == ["green", "blue"]
    Path("flags.xml").rename("other.XML")
    assert from_files(*files, "other.XML").chosen.names == NAMES[3:]


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        ("'flags: -C 2'", ["blue", "green"]),
        ('"flags: -C 2 -split-number 20"', ["blue", "green"]),
        ("'flags:-C -1'", ["star"]),
        ("'flags: -C 1-weka.filters.unsupervised.attribute.Remove-R7'", ["blue"]),
        ("flags-weka.filters.unsupervised.instance.RemoveWithValues-S0.0-C3", ["moon", "star"]),
    ],
)
def test_mekas_option_counts_from_the_front_unless_it_is_negative(relation, expected):
    files = write(relation=relation, names=["blue", "green", "area", "moon", "star"])
    assert from_files(*files, "").chosen.names == expected


@pytest.mark.parametrize(
    ("relation", "xml", "cause"),
    [
        ("'flags: -C 6'", None, "flags-train.arff: @relation declares -C 6"),
        ("flags", XML.format('<label name="gold"/>'), "flags.xml: names the label 'gold'"),
        ("flags", "\n" + XML.format("<label name=red/>"), "flags.xml, line 3: is not XML"),
    ],
)
def test_a_wrong_declaration_is_refused(relation, xml, cause):
    files = write(relation=relation)
    if xml:
        Path("flags.xml").write_text(xml)
    with pytest.raises(pm.InvalidInputError, match=cause):
        from_files(*files, "")


def test_a_test_set_may_not_spell_its_classes_otherwise():
    train, test = write("csv")
    Path(test).write_text(f"{','.join(NAMES)}\n0.5,0,0,0,0,yes\n0.1,0,0,0,0,no\n")
    with pytest.raises(pm.InvalidInputError, match=r"flags-test.csv, line 2, column 'blue': 'yes' is a third class"):
        from_files(train, test, "last:3")


def test_the_experiment_and_fit_say_what_they_chose(run, cli):
    train, test = write("csv")
    assert "--labels" in cli("fit", train, "--out", "model.json")[2]
    Path("flags.xml").write_text(COLOURS)
    table, notes = run("multilabel", f"train={train}", f"test={test}", "methods=['no edges']", "growth=1")
    assert "3 label columns (red, green, blue)" in notes
    assert set((3 * table.query("quantity == 'share_of_labels_wrong'")["value"]).round(6)) <= {0, 1, 2, 3}
    status, out, error = cli("fit", train, "--out", "model.json", "--penalty", 1, "--pair-penalty", 1)
    assert (status, "flags.xml" in error, "['red', 'green', 'blue']" in out) == (0, True, True)
