"""What is known of each activation. Importing this does not import Numba.

A new one takes a row here, and its evaluation in the three places that cannot read this table:
`engine/activations.py`, `standalone.py` and `workbench_predict.m`. Tests hold them to the formula.
"""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

HiddenActivation = Literal[
    "tansig", "logsig", "bipolar", "relu", "purelin", "radbas", "satlin", "satlins", "elliotsig"
]
OutputActivation = Literal["auto", HiddenActivation, "softmax"]


class Activation(NamedTuple):
    # Of the net input `s`, where `f(name, *operands)` applies an operation in an export's notation.
    formula: Callable[[Callable[..., Any], Any], Any]
    outputs: tuple[float, float]
    # The net inputs over which it is not flat, if they are bounded.
    active: tuple[float, float] | None = None
    # Whether the output alone does not tell the slope.
    needs_sums: bool = False

    @property
    def target_range(self) -> tuple[float, float] | None:
        """Where targets go if it cannot reach every value: clear of its flat ends."""
        return {0: (0.2, 0.8), -1: (-0.6, 0.6), -math.inf: None}[self.outputs[0]]


# Softmax is not here, since it acts on a whole layer.
ACTIVATIONS = {
    "purelin": Activation(lambda f, s: s, (-math.inf, math.inf)),
    "tansig": Activation(lambda f, s: f("tanh", s), (-1, 1), (-2, 2)),
    "logsig": Activation(lambda f, s: f("logsig", s), (0, 1), (-4, 4)),
    "bipolar": Activation(lambda f, s: f("tanh", f("*", 0.5, s)), (-1, 1), (-4, 4)),
    "relu": Activation(lambda f, s: f("max", s, 0.0), (0, math.inf)),
    "radbas": Activation(lambda f, s: f("exp", f("neg", f("*", s, s))), (0, 1), (-2, 2), True),
    "satlin": Activation(lambda f, s: f("min", f("max", s, 0.0), 1.0), (0, 1), (0, 1)),
    "satlins": Activation(lambda f, s: f("min", f("max", s, -1.0), 1.0), (-1, 1), (-1, 1)),
    "elliotsig": Activation(lambda f, s: f("/", s, f("+", 1.0, f("abs", s))), (-1, 1), (-2, 2)),
}
# In compiled code an activation is its position here.
CODES = (*ACTIVATIONS, "softmax")
