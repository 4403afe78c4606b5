"""Every example in a docstring runs, and prints what it shows."""

import doctest
import importlib

import pytest
from support import ROOT

SOURCES = [path for path in sorted((ROOT / "src").rglob("*.py")) if ">>> " in path.read_text()]
MODULES = [".".join(path.relative_to(ROOT / "src").with_suffix("").parts) for path in SOURCES]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name):
    module = importlib.import_module(name.removesuffix(".__init__"))
    results = doctest.testmod(module)
    assert (results.failed, results.attempted) == (0, SOURCES[MODULES.index(name)].read_text().count(">>> "))
