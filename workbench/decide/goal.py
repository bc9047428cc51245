"""What the user asks of a model: aims, and conditions on its inputs and outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.model.model import Model

_PROBABILITY = "probability_"


class Aim(NamedTuple):
    column: str
    sign: int  # +1 to maximize, -1 to minimize


class Constraint(NamedTuple):
    """On an output. Either end may be infinite, and the ends are equal for a held one."""

    column: str
    low: float
    high: float

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{self.column} = {self.low:g}"
        if self.high == float("inf"):
            return f"{self.column} at least {self.low:g}"
        if self.low == -float("inf"):
            return f"{self.column} at most {self.high:g}"
        return f"{self.column} from {self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Goal:
    """Every column is an input, or one of `output_names`."""

    aims: tuple[Aim, ...] = ()
    at_least: Mapping[str, float] = field(default_factory=dict)
    at_most: Mapping[str, float] = field(default_factory=dict)
    hold: Mapping[str, float | str] = field(default_factory=dict)
    continuous: tuple[str, ...] = ()  # inputs that may lie between their whole numbers or levels

    def constraints(self, model: Model) -> list[Constraint]:
        return [
            Constraint(
                name,
                float(self.hold.get(name, self.at_least.get(name, "-inf"))),
                float(self.hold.get(name, self.at_most.get(name, "inf"))),
            )
            for name in output_names(model)
            if name in self.hold or name in self.at_least or name in self.at_most
        ]


def output_names(model: Model) -> tuple[str, ...]:
    """The names of the columns of `Model.values`."""
    return tuple(_PROBABILITY + name for name in model.classes) or model.target_names
