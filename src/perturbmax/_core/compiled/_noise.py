"""Uniform, Gumbel and logistic noise, as a pure function of a key and a position.

Draw number i of a key is the i-th output of SplitMix64 (Steele et al. 2014), put through the exact
inverse distribution function. So any thread, and any solver, can draw any part of a stream by itself.
Uniforms have 52 bits, which gives logistic tails out to 36.7, as NumPy's have.
"""

import numpy as np

from perturbmax._core._arrays import Floats
from perturbmax._core._buffers import LANES
from perturbmax._core.compiled._jit import inline, kernel, phase
from perturbmax._core.compiled._simd import Lanes, Pointer, lane_numbers, multiply_add, pointer, reinterpret, store
from perturbmax._core.compiled._vector_math import MANTISSA_BITS, log_ratio

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_MIX_SECOND = np.uint64(0x94D049BB133111EB)
_BITS_OF_ONE = np.uint64(0x3FF << MANTISSA_BITS)
_JUST_BELOW_ONE = 1.0 - 2.0**-53


@inline
def positions(key: np.uint64, first: int, stride: int) -> Lanes:
    """The generator's states for the draws first, first + stride, and so on."""
    return lane_numbers(LANES) * (np.uint64(stride) * _GOLDEN) + (key + np.uint64(first + 1) * _GOLDEN)


@inline
def skip(states: Lanes, draws: int) -> Lanes:
    """The states that many draws later."""
    return states + np.uint64(draws) * _GOLDEN


@inline
def uniform(states: Lanes) -> Lanes:
    """Odd multiples of 2^-53: never 0 or 1, and 1 - u is exact."""
    mixed = (states ^ (states >> 30)) * _MIX_FIRST
    mixed = (mixed ^ (mixed >> 27)) * _MIX_SECOND
    mixed = mixed ^ (mixed >> 31)
    return reinterpret((mixed >> (64 - MANTISSA_BITS)) | _BITS_OF_ONE, np.float64) - _JUST_BELOW_ONE


@inline
def logistic(states: Lanes) -> Lanes:
    """The difference of two Gumbel draws, in one."""
    draw = uniform(states)
    return log_ratio(draw, 1.0 - draw)


@inline
def gumbel(states: Lanes) -> Lanes:
    """With mean zero."""
    draw = uniform(states)
    one = multiply_add(draw, 0.0, 1.0)
    return log_ratio(one, log_ratio(one, draw)) - np.euler_gamma


@phase
def write_logistic(key: np.uint64, first: int, target: Pointer, count: int) -> None:
    """Write the draws from number `first` on. `target` has room for `count` rounded up to LANES."""
    states = positions(key, first, 1)
    for start in range(0, count, LANES):
        store(target, start, logistic(states))
        states = skip(states, LANES)


@kernel
def fill(key: np.uint64, first: int, is_logistic: bool, out: Floats) -> None:
    """Write the draws from number `first` on. The length of `out` is a multiple of LANES."""
    if is_logistic:
        write_logistic(key, first, pointer(out), len(out))
        return
    states = positions(key, first, 1)
    for start in range(0, len(out), LANES):
        store(pointer(out), start, gumbel(states))
        states = skip(states, LANES)


@kernel
def fill_uniform(key: np.uint64, first: int, out: Floats) -> None:
    """As `fill`, with the uniform variables behind those draws."""
    states = positions(key, first, 1)
    for start in range(0, len(out), LANES):
        store(pointer(out), start, uniform(states))
        states = skip(states, LANES)
