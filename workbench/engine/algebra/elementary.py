"""exp, log and the sigmoids on vectors: branch-free, with the error of rounding x.

NaN passes through. Exponents are held within −300 and 680, so no result is subnormal or infinite.
"""

import math

from workbench.engine.native.compiler import inlined
from workbench.engine.native.simd import Vector, power_of_two, where

_LN2 = math.log(2)
# Adding this rounds to a whole number, and leaves it in the low bits as a biased exponent.
_ROUNDER = 1.5 * 2**52 + 1023
# The [6/6] Padé numerator of 2ʳ, scaled so that the last coefficient is 1.
_P0, _P1, _P2, _P3, _P4, _P5 = (
    coefficient * _LN2 ** (order - 6)
    for order, coefficient in enumerate((665280, 332640, 75600, 10080, 840, 42))
)


@inlined
def _exp_parts(x: Vector, gain: float) -> tuple[Vector, Vector, Vector]:
    """exp(gain·x) = power · (even + odd) / (even − odd), where `power` is a power of two.

    Left as a fraction, it lets each sigmoid make do with one division.
    """
    x = where(x > 680 / gain, 680 / gain, x)
    x = where(x < -300 / gain, -300 / gain, x)
    rounded = x * (gain / _LN2) + _ROUNDER
    r = x * (gain / _LN2) - (rounded - _ROUNDER)
    square = r * r
    even = _P0 + square * (_P2 + square * (_P4 + square))
    odd = r * (_P1 + square * (_P3 + square * _P5))
    return power_of_two(rounded), even, odd


@inlined
def exp(x: Vector) -> Vector:
    power, even, odd = _exp_parts(x, 1.0)
    return power * ((even + odd) / (even - odd))


@inlined
def logistic(x: Vector) -> Vector:
    power, even, odd = _exp_parts(x, 1.0)
    above = power * (even + odd)
    return above / (above + (even - odd))


@inlined
def bipolar(x: Vector, gain: float) -> Vector:
    """tanh(gain·x / 2), arranged so that nothing cancels near 0."""
    power, even, odd = _exp_parts(x, gain)
    both = even + odd
    return ((power - 1.0) * both + (odd + odd)) / (power * both + (even - odd))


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
    return s * series + exponent * _LN2
