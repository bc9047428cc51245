"""Numbers as a reader wants them. Importing this does not import matplotlib."""

import math
from numbers import Integral

from workbench.data.columns import counted

__all__ = ["MISSING", "counted", "format_number", "format_share"]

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


def format_share(share: float) -> str:
    """A percentage that reads 0% or 100% only when it is exactly that."""
    if math.isnan(share):
        return MISSING
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"
