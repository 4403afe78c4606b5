"""The jobs that the Snakefile starts, one step each."""

import json
import sys
from pathlib import Path

from perturbmax._core import PerturbMaxError, describe
from perturbmax.pipeline import _steps
from perturbmax.pipeline._liveness import clear_stale_lock


def _run(words: list[str]) -> None:
    match words:
        case ["shard", settings, shard, shards, path]:
            _steps.run_shard(json.loads(settings), int(shard), int(shards), Path(path))
        case ["table", settings, table, *parts]:
            _steps.merge_shards(json.loads(settings), list(map(Path, parts)), Path(table))
        case ["figures", folder, *tables]:
            for table in tables:
                _steps.draw_figure(Path(table), Path(folder))
        case ["claims", path, *tables]:
            _steps.judge_claims(list(map(Path, tables)), Path(path))
        case ["verify", table, reference, path]:
            _steps.verify(Path(table), Path(reference), Path(path))
        case ["clear-stale-lock"]:
            clear_stale_lock()
        case _:
            raise SystemExit(f"not a pipeline step: {words}")


if __name__ == "__main__":
    try:
        _run(sys.argv[1:])
    except (PerturbMaxError, OSError) as error:
        raise SystemExit(f"perturbmax: error: {describe(error)}") from None
