"""A network opened after its first weighted sums.

Changing one input or one first-layer weight only adds a term to those sums, so thousands of
variants can be scored without encoding the rows again.
"""

import numpy as np

from workbench import standalone
from workbench.arrays import FloatArray
from workbench.metrics import MSE, measure
from workbench.model.ensemble import Member


def first_sums(network: Member, features: FloatArray) -> FloatArray:
    """(rows, first-layer neurons)"""
    return features @ network.layers[0].weights.T + network.layers[0].biases


def squared_errors(network: Member, sums: FloatArray, actual: FloatArray) -> FloatArray:
    """Each variant's MSE, (variants, outputs), from its sums, (variants, rows, neurons)."""
    activated = standalone.ACTIVATIONS[network.activations[0]](sums.reshape(-1, sums.shape[2]))
    outputs = network.encoder.decode(standalone.forward(network.document["layers"][1:], activated))
    return np.array(
        [measure(MSE, actual, own) for own in outputs.reshape(len(sums), *actual.shape)]
    )


def neuron_count(network: Member) -> int:
    return sum(len(layer.biases) for layer in network.layers)
