"""The phrases that the verdict, the captions and the tables share."""

import math
from collections.abc import Sequence

from workbench.analysis.findings import Interval, MethodStanding, Standing
from workbench.report.numbers import format_like, format_number

_MOST_LISTED = 4
_LONG_ITEM = 20  # characters


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def rounded(value: float) -> str:
    """To three significant digits, however large."""
    return format_number(float(f"{value:.3g}") if abs(value) >= 1000 else value)


def named(entry: Standing | MethodStanding) -> str:
    """A label of several words needs quotes to stand in a sentence."""
    return f"“{entry.label}”" if " " in entry.label else entry.label


def listed(items: Sequence[str], most: int = _MOST_LISTED) -> str:
    if len(items) > most:
        shown = most - (2 if len(items[0]) > _LONG_ITEM else 1)
        items = [*items[:shown], f"{len(items) - shown:,} others"]
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def evidence(interval: Interval | None, p_value: float | None = None) -> str:
    """A bracket with whichever of the limits and the p-value are known, or nothing."""
    parts = []
    if interval and not math.isnan(interval.low):
        low, high = (format_like(end, interval.value) for end in interval[1:])
        parts += [f"95% interval {low} to {high}"] if low != high else []
    if p_value is not None:
        parts.append("p < 0.001" if p_value < 0.001 else f"p = {format_number(p_value, 2)}")
    return f" ({', '.join(parts)})" if parts else ""
