"""Every Python example in the manual runs. Those of one page share their variables."""

import re

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {page.name: re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL) for page in PAGES}


@pytest.mark.parametrize("page", [name for name, blocks in EXAMPLES.items() if blocks])
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    variables = {"__name__": "example"}
    for block in EXAMPLES[page]:
        exec(compile(block, page, "exec"), variables)
        printed = capsys.readouterr().out
        for promised in re.findall(r"print\(.*# -> (.*)", block):
            assert promised in printed


def test_the_readme_has_a_short_example():
    assert len(EXAMPLES["README.md"][0].strip().splitlines()) <= 12
