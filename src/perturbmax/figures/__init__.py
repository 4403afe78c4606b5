"""Table to figures. Those of experiment NAME are drawn by the module `_NAME`, which reads nothing but the table.

Its `draw(table)` makes the figure NAME, and each `draw_PART(table)` a further one, NAME_PART.
Importing the package loads no matplotlib.
"""

from perturbmax.figures._files import caption_of as caption_of, read_png as read_png, save as save
from perturbmax.figures._lookup import draw as draw, figure_parts as figure_parts, figure_source as figure_source
from perturbmax.figures._style import styled as styled
from perturbmax.figures._sweep import draw_sweep as draw_sweep
