"""The logarithm and the exponential on vectors, to a few units in the last place."""

import math

import numpy as np

from perturbmax._core.compiled._jit import inline
from perturbmax._core.compiled._simd import Lanes, multiply_add, reinterpret, select

MANTISSA_BITS = 52
_ROUNDER = 1.5 * 2.0**MANTISSA_BITS  # adding it leaves a number's nearest integer in the lowest bits
_LOWEST_EXPONENT = -700.0
_EXP_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(13)))
_BITS_OF_TWO_TO_52 = np.uint64(0x433 << MANTISSA_BITS)
_EXPONENT_BIAS = 1024
_BIAS_BITS = np.uint64(_EXPONENT_BIAS << MANTISSA_BITS)
_ROUNDING_BITS = np.uint64(1 << (MANTISSA_BITS - 1))
_LN2 = math.log(2)

_LARGEST_SQUARE = 0.0405  # of the s in `log_ratio`


def _atanh_series(terms: int) -> list[float]:
    """2 atanh(s) / s as a polynomial in s^2, highest power first. Chebyshev's economy leaves an error of 1e-17."""
    taylor = np.polynomial.Polynomial([2 / (2 * power + 1) for power in range(2 * terms)])
    economical = taylor.convert(kind=np.polynomial.Chebyshev, domain=(0, _LARGEST_SQUARE)).truncate(terms)
    return list(economical.convert(kind=np.polynomial.Polynomial).coef[::-1])


_SERIES = _atanh_series(8)
_ODD_TERMS, _EVEN_TERMS = tuple(_SERIES[0::2]), tuple(_SERIES[1::2])


@inline
def log_ratio(top: Lanes, bottom: Lanes) -> Lanes:
    """ln(top / bottom) with a single division. The bit patterns' difference is nearly its base-2 log."""
    bottom_bits = reinterpret(bottom, np.uint64)
    biased = (reinterpret(top, np.uint64) - bottom_bits + (_BIAS_BITS + _ROUNDING_BITS)) >> MANTISSA_BITS
    scaled = reinterpret(bottom_bits + (biased << MANTISSA_BITS) - _BIAS_BITS, np.float64)
    exponent = reinterpret(biased | _BITS_OF_TWO_TO_52, np.float64) - (2.0**MANTISSA_BITS + _EXPONENT_BIAS)
    ratio = (top - scaled) / (top + scaled)
    square = ratio * ratio
    fourth = square * square
    # Two short chains of multiply-adds overlap where one long one would wait on itself.
    even = multiply_add(fourth, _EVEN_TERMS[0], _EVEN_TERMS[1])
    odd = multiply_add(fourth, _ODD_TERMS[0], _ODD_TERMS[1])
    for term in range(2, len(_EVEN_TERMS)):
        even = multiply_add(even, fourth, _EVEN_TERMS[term])
        odd = multiply_add(odd, fourth, _ODD_TERMS[term])
    series = multiply_add(odd, square, even)
    return multiply_add(series, ratio, exponent * _LN2)


@inline
def exp_of_negative(power: Lanes) -> Lanes:
    """For powers of at most zero. Very low ones, and -inf, give exactly 0."""
    shifted = multiply_add(power, 1 / _LN2, _ROUNDER)
    rest = multiply_add(shifted - _ROUNDER, -_LN2, power)
    series = multiply_add(rest, _EXP_SERIES[0], _EXP_SERIES[1])
    for term in range(2, len(_EXP_SERIES)):
        series = multiply_add(series, rest, _EXP_SERIES[term])
    scaled = reinterpret(series, np.uint64) + (reinterpret(shifted, np.uint64) << MANTISSA_BITS)
    return select(power > _LOWEST_EXPONENT, reinterpret(scaled, np.float64), 0.0)
