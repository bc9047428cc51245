"""The layers of a MATLAB network, if they form one plain chain from its input to its output."""

from collections.abc import Iterator

import numpy as np

from workbench.data.reading.matlab.workspace import Struct
from workbench.engine.problem import Layer
from workbench.errors import InputError
from workbench.model.matlab.processing import cells, unsupported

# By MATLAB's names.
_ACTIVATIONS = {"poslin": "relu"} | {
    name: name
    for name in (
        *("tansig", "logsig", "purelin", "softmax"),
        *("radbas", "satlin", "satlins", "elliotsig"),
    )
}


def read_layers(net: Struct) -> tuple[list[Layer], tuple[str, ...]]:
    """The weights and the activations."""
    if features := list(dict.fromkeys([*_wiring(net), *_functions(net)])):
        raise unsupported(" and ".join(features))
    layers: list[Layer] = []
    for place, biases in enumerate(cells(net["b"])):
        weights = net["LW"][place][place - 1] if place else net["IW"][0][0]
        if not (isinstance(weights, np.ndarray) and weights.size):
            raise InputError("it has no weights yet. Train it, and save it again.")
        if not (isinstance(biases, np.ndarray) and biases.size):
            biases = np.zeros(len(weights))
        if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
            raise InputError("some of its weights are not finite numbers.")
        if biases.size != len(weights) or (layers and weights.shape[1] != len(layers[-1].biases)):
            raise InputError(f"the weights and biases of layer {place + 1} do not fit together.")
        layers.append(Layer(weights, biases.ravel()))
    return layers, tuple(_ACTIVATIONS[layer["transferFcn"]] for layer in cells(net["layers"]))


def _wiring(net: Struct) -> Iterator[str]:
    count, inputs, between = len(cells(net["layers"])), net["inputConnect"], net["layerConnect"]
    if any(np.any(weights.get("delays", 0)) for weights in _connections(net)):
        yield "delays (as in narxnet or timedelaynet)"
    if np.triu(between).any():
        yield "feedback between layers (as in layrecnet or newelm)"
    elif inputs[1:].any() or np.tril(between, -2).any():
        yield "cascade connections that skip a layer (as in cascadeforwardnet)"
    elif not (inputs[:1].any() and np.diag(between, -1).all()):
        yield "a layer that is not connected"
    if inputs.shape[1] > 1:
        yield "several separate inputs (numInputs)"
    if np.flatnonzero(net["outputConnect"]).tolist() != [count - 1]:
        yield "outputs other than its last layer's (outputConnect)"


def _functions(net: Struct) -> Iterator[str]:
    for weights in _connections(net):
        if (name := weights.get("weightFcn", "dotprod")) != "dotprod":
            yield f"the weight function {name}"
    layers = cells(net["layers"])
    for layer in layers:
        if (name := layer.get("netInputFcn", "netsum")) != "netsum":
            yield f"the net input function {name}"
        if (name := layer["transferFcn"]) not in _ACTIVATIONS:
            yield f"the transfer function {name}"
        elif name == "softmax" and layer is not layers[-1]:
            yield "softmax in a hidden layer"


def _connections(net: Struct) -> list[Struct]:
    every = (*cells(net.get("inputWeights")), *cells(net.get("layerWeights")))
    return [weights for weights in every if isinstance(weights, dict)]
