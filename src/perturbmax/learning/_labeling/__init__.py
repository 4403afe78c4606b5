"""Labelling sequences, grids and any graphs, with weights that are tied over variables and edges."""
