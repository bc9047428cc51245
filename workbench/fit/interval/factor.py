"""A small network whose outputs multiply the half-widths of an interval."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from workbench.data.encoder import Encoder
from workbench.engine.problem import Layer
from workbench.model.ensemble import Member


def factor(
    encoding: Mapping[str, Any], targets: Sequence[str], activation: str, layers: Sequence[Layer]
) -> Member:
    """Of two layers, the second of which gives each target's log factor."""
    ones = np.ones(len(targets)).tolist()
    outputs = {"offset": [0.0] * len(targets), "scale": ones, "error_weight": ones}
    document = {
        "inputs": encoding["inputs"],
        "pca": encoding.get("pca"),
        "targets": list(targets),
        **({"terms": encoding["terms"]} if "terms" in encoding else {}),
        "classes": [],
        "outputs": {"kind": "values", "transform": "log", **outputs},
    }
    return Member(Encoder(document), (activation, "purelin"), layers)
