"""Permitted ranges of numeric settings, attached to their types and checked by `config`."""

import math
from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class Bounds:
    low: float
    high: float = math.inf
    low_open: bool = False
    high_open: bool = False

    def __contains__(self, value: float) -> bool:
        above = value > self.low if self.low_open else value >= self.low
        below = value < self.high if self.high_open else value <= self.high
        return above and below

    def __str__(self) -> str:
        low, high = f"{self.low:,.12g}", f"{self.high:,.12g}"
        if self.high == math.inf:
            return f"above {low}" if self.low_open else f"of {low} or more"
        start = f"above {low} and" if self.low_open else f"from {low}"
        return f"{start} up to, but excluding, {high}" if self.high_open else f"{start} to {high}"


Positive = Annotated[float, Bounds(0, low_open=True)]
NonNegative = Annotated[float, Bounds(0)]
Share = Annotated[float, Bounds(0, 1, high_open=True)]
Count = Annotated[int, Bounds(1, 10**9)]
Whole = Annotated[int, Bounds(0, 10**9)]
Seed = Annotated[int, Bounds(0, 2**32 - 1)]
