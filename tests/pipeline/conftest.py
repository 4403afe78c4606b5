import shutil

import pytest
from clones import Clone


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A clone after one whole run, with that run's tables accepted as its reference."""
    clone = Clone.of_checkout(tmp_path_factory.mktemp("pipeline") / "ein Ordner für Läufe")
    clone.first_run = clone.make()
    clone.second_run = clone.make("accept")
    return clone


@pytest.fixture
def clone(finished, tmp_path):
    """A copy of the finished clone that a test may change."""
    return Clone(shutil.copytree(finished.root, tmp_path / finished.root.name))
