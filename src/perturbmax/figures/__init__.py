"""Table to figure. The figure of experiment NAME is `draw(table)` in the module `_NAME`, and reads nothing else.

Importing the package loads no matplotlib.
"""

from perturbmax.figures._lookup import figure_module as figure_module, figure_source as figure_source
from perturbmax.figures._style import save as save, styled as styled
from perturbmax.figures._sweep import draw_sweep as draw_sweep
