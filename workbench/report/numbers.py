"""Numbers as a reader wants them. Importing this does not import matplotlib."""

import math
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from workbench.data.columns import counted

__all__ = [
    "MISSING",
    "counted",
    "format_like",
    "format_number",
    "format_share",
    "format_value",
    "number_labels",
]

MISSING = "–"


def format_number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, so that a small number never shows as zero."""
    if isinstance(value, Integral):
        return f"{value:,}"
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    mantissa, power = f"{value:.{digits - 1}e}".split("e")
    exponent = int(power)
    if not -4 <= exponent < 7:
        return f"{float(mantissa):.{digits}g}e{exponent}"
    if value == int(value):
        return f"{int(value):,}"
    return f"{value:,.{max(digits - 1 - exponent, 0)}f}"


def format_value(value: float, digits: int = 3) -> str:
    """A value that may be a year, so four digits stand together: 1999, but 19,990."""
    text = format_number(value, digits)
    return text.replace(",", "") if len(text.lstrip("-").partition(".")[0]) == 5 else text


def format_like(value: float, other: float) -> str:
    """To three digits, with a power of ten just when `other` has one, unless that takes a
    dozen zeros."""
    if not math.isfinite(value) or value == 0:
        return format_number(value)
    mantissa, power = f"{value:.2e}".split("e")
    if "e" in format_number(other) or abs(int(power)) > 12:
        return f"{float(mantissa):g}e{int(power)}"
    value = float(f"{value:.3g}") if abs(value) >= 1000 else value
    return f"{value:,.{0 if value == int(value) else max(2 - int(power), 0)}f}"


def number_labels(values: Sequence[float], digits: int = 12) -> list[str]:
    """For ticks. Each is whole in itself, with no common factor or offset to look for."""
    largest = max(map(abs, values), default=0)
    scientific = not 1e-3 <= largest < 1e7
    texts = [
        np.format_float_scientific(value, digits - 1, trim="-", exp_digits=1)
        if scientific and value
        else np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
        for value in values
    ]
    return [text.replace(".e", "e").replace("+", "").replace("-", "−") for text in texts]


def format_share(share: float) -> str:
    """A percentage that reads 0% or 100% only when it is exactly that."""
    if math.isnan(share):
        return MISSING
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"
