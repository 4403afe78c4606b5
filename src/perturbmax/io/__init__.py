"""Reading and writing files."""

from perturbmax.io._uai import read_uai, write_uai

__all__ = ["read_uai", "write_uai"]
