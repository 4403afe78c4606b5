"""What kernels are written with: decorators, explicit vectors and noise.

Importing this loads Numba, so only kernel files do, and their algorithms reach them through `LazyModule`.
"""

from perturbmax._core.compiled._jit import dispatched, inline, kernel, phase
from perturbmax._core.compiled._noise import gumbel, logistic, positions, skip, uniform, write_logistic
from perturbmax._core.compiled._simd import (
    Lanes,
    Pointer,
    advance,
    alternate,
    bits,
    clamp,
    convert,
    gather,
    interleave,
    lane_numbers,
    load,
    load_two,
    load_where,
    lowest_bit,
    multiply_add,
    pointer,
    prefetch,
    select,
    splat,
    store,
    store_two,
    sum_lanes,
)
from perturbmax._core.compiled._vector_math import exp_of_negative

__all__ = [
    "Lanes",
    "Pointer",
    "advance",
    "alternate",
    "bits",
    "clamp",
    "convert",
    "dispatched",
    "exp_of_negative",
    "gather",
    "gumbel",
    "inline",
    "interleave",
    "kernel",
    "lane_numbers",
    "load",
    "load_two",
    "load_where",
    "logistic",
    "lowest_bit",
    "multiply_add",
    "phase",
    "pointer",
    "positions",
    "prefetch",
    "select",
    "skip",
    "splat",
    "store",
    "store_two",
    "sum_lanes",
    "uniform",
    "write_logistic",
]
