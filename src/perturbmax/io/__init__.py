"""Reading and writing files."""

from perturbmax.io._answers import write_answer
from perturbmax.io._uai import read_uai, write_uai

__all__ = ["read_uai", "write_answer", "write_uai"]
