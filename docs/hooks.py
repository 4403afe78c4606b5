"""Lets the site use the README and the committed figures and claims where they stand, without copies."""

import csv
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]


def on_files(files: Any, config: Any) -> None:
    readme = (ROOT / "README.md").read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "index.md", content=readme))
    for figure in (ROOT / "figures").glob("*.png"):
        files.append(File.generated(config, f"figures/{figure.name}", abs_src_path=str(figure)))


def on_page_markdown(markdown: str, **_: Any) -> str:
    with open(ROOT / "results" / "claims.csv", encoding="utf-8") as file:
        header, *rows = ([cell.replace("|", "&#124;") for cell in row] for row in csv.reader(file))
    table = "\n".join(" | ".join(row) for row in [header, ["---"] * len(header), *rows])
    return markdown.replace("](../figures/", "](figures/").replace("<!-- the claims table -->", table)
