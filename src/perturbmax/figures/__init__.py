"""Table to figure. The figure of experiment NAME is `draw(table)` in the module `_NAME`, and reads nothing else."""
