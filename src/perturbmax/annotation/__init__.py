"""The local annotation page: its saved strokes, its answers and its server. Private: use `perturbmax annotate`."""

from perturbmax.annotation._server import serve as serve
