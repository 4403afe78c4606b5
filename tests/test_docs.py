"""Every Python example in the manual runs, and prints what it promises. Those of one page share their variables.

The tutorial's are files with titles, which its own test runs.
"""

import ast
import io
import re
import sys
from collections import defaultdict

import pytest
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {page.name: re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL) for page in PAGES}


def broken_promises(block, variables):
    """Run a block. A line that ends in `# -> text` must end a call of `print` whose whole output is that text."""
    last_lines = {
        node.lineno: node.end_lineno
        for node in ast.walk(ast.parse(block))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "print"
    }
    printed = defaultdict(io.StringIO)

    def record(*values, **options):
        print(*values, **options, file=printed[last_lines.get(sys._getframe(1).f_lineno)])

    variables["print"] = record
    exec(block, variables)
    broken = []
    for number, line in enumerate(block.splitlines(), 1):
        _, is_promise, promised = line.partition("# -> ")
        if is_promise and printed[number].getvalue() != promised + "\n":
            broken.append(f"{line} printed {printed[number].getvalue()!r}")
    return broken


@pytest.mark.parametrize("page", [name for name, blocks in EXAMPLES.items() if blocks])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {"__name__": "example"}
    for block in EXAMPLES[page]:
        assert broken_promises(block, variables) == []


@pytest.mark.parametrize(
    ("block", "count"),
    [
        ("print(1 < 2, 'a')  # -> True a\nprint(\n    3,\n)  # -> 3", 0),
        ("print(True)\nprint(False)  # -> True", 1),
        ("print(False)  # -> True\nprint(True)  # -> False", 2),
        ("print(True, False)  # -> True", 1),
        ("print(10)  # -> 1", 1),
        ("print(True)\nif False:\n    print(True)  # -> True", 1),
        ("for value in (True, False):\n    print(value)  # -> True", 1),
        ("print(True)\nTrue  # -> True", 1),
    ],
)
def test_only_a_calls_own_output_keeps_its_promise(block, count):
    assert len(broken_promises(block, {})) == count


def test_the_readme_has_a_short_example():
    assert len(EXAMPLES["README.md"][0].strip().splitlines()) <= 12
