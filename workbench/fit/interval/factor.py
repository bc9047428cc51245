"""A small network whose outputs multiply the half-widths of an interval."""

from collections.abc import Sequence

import numpy as np

from workbench.data.encoder import Encoder
from workbench.documents import Encoding, Features, Outputs
from workbench.engine.problem import Layer
from workbench.model.ensemble import Member


def factor(
    encoding: Features, targets: Sequence[str], activation: str, layers: Sequence[Layer]
) -> Member:
    """Of two layers, the second of which gives each target's log factor."""
    ones = np.ones(len(targets)).tolist()
    zeros = [0.0] * len(targets)
    outputs = Outputs(kind="values", transform="log", offset=zeros, scale=ones, error_weight=ones)
    document: Encoding = {**encoding, "targets": list(targets), "classes": [], "outputs": outputs}
    return Member(Encoder(document), (activation, "purelin"), layers)
