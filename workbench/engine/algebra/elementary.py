"""exp, log and the sigmoids on vectors: branch-free, within a few units of the last digit.

NaN passes through. Exponents are held within −300 and 700, so no result is subnormal or infinite.
"""

import math

from workbench.engine.native.compiler import inlined
from workbench.engine.native.simd import Vector, power_of_two, where

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
# Adding this rounds to a whole number, and leaves it in the low bits as a biased exponent.
_ROUNDER = 1.5 * 2**52 + 1023


@inlined
def _exp_parts(x: Vector) -> tuple[Vector, Vector, Vector]:
    """exp x = power · (even + odd) / (even − odd): a power of two and the [6/6] Padé form.

    Left as a fraction, it lets each sigmoid make do with one division.
    """
    x = where(x > 700.0, 700.0, x)
    x = where(x < -300.0, -300.0, x)
    rounded = x * _LOG2_E + _ROUNDER
    whole = rounded - _ROUNDER
    r = x - whole * _LN2_HIGH - whole * _LN2_LOW
    square = r * r
    even = 1.0 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = r * (0.5 + square * (1 / 66 + square * (1 / 15840)))
    return power_of_two(rounded), even, odd


@inlined
def exp(x: Vector) -> Vector:
    power, even, odd = _exp_parts(x)
    return power * (even + odd) / (even - odd)


@inlined
def logistic(x: Vector) -> Vector:
    power, even, odd = _exp_parts(x)
    above = power * (even + odd)
    return above / (above + (even - odd))


@inlined
def tanh_of_half(x: Vector) -> Vector:
    power, even, odd = _exp_parts(x)
    less, more = power - 1.0, power + 1.0
    return (less * even + more * odd) / (more * even + less * odd)


@inlined
def log(x: Vector) -> Vector:
    """For x from 1 to 65,536, the range of a softmax's denominator."""
    exponent = x * 0.0
    for bits in (8, 4, 2, 1, 1):
        power = float(1 << bits)
        large = x > power * math.sqrt(0.5)
        x = where(large, x * (1 / power), x)
        exponent = where(large, exponent + bits, exponent)
    s = (x - 1.0) / (x + 1.0)
    square = s * s
    series = square * 0.0
    for order in range(21, 0, -2):
        series = series * square + 2.0 / order
    return s * series + exponent * math.log(2)
