"""A copy of the checkout, at smoke size, in which Snakemake really runs."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from support import ROOT

COPIED = (
    "Makefile",
    "pyproject.toml",
    "requirements.lock",
    "Snakefile",
    "conf",
    "profiles",
    "src",
    "results",
    "figures",
)


class Clone:
    def __init__(self, root):
        self.root = root

    @classmethod
    def of_checkout(cls, root):
        root.mkdir()
        for name in COPIED:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, root / name)
        # The default scale writes results/, so it is the one to test; it borrows the smoke settings.
        shutil.copytree(root / "conf/scale/smoke", root / "conf/scale/default")
        return cls(root)

    @property
    def bin(self):
        """This environment's programs, by a path that a shell would split unless it is quoted."""
        link = self.root.parent / "someone's environment"
        if not link.exists():
            link.symlink_to(Path(sys.executable).parents[1])
        return link / "bin"

    def environment(self, source=None):
        return {**os.environ, "PYTHONPATH": str(source or self.root / "src")}

    def snakemake(self, *words, source=None, check=True):
        run = subprocess.run(
            [self.bin / "python", "-m", "snakemake", *words],
            cwd=self.root,
            env=self.environment(source),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (run.returncode == 0) == check, run.stdout
        return run.stdout

    def start_make(self, *targets):
        """`make` in a process group of its own, on this environment instead of a new one."""
        words = ["make", "--no-print-directory", *targets, f"BIN={self.bin}", "READY="]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        return subprocess.Popen(words, cwd=self.root, env=self.environment(), **options)

    def make(self, *targets, check=True):
        with self.start_make(*targets) as run:
            output = run.communicate()[0]
        assert (run.returncode == 0) == check, output
        return output

    def due(self, *words):
        """How many jobs of each rule and experiment a run would start."""
        plan = self.snakemake("--dry-run", *words)
        return Counter(re.findall(r"^rule (\w+):\n(?:    .*\n)*?    wildcards: experiment=(\w+)", plan, re.MULTILINE))

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new, 1))

    def contents(self, folder):
        return {path.name: path.read_bytes() for path in (self.root / folder).iterdir() if path.is_file()}
