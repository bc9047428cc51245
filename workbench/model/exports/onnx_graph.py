"""A model as an ONNX graph in double precision: `standalone`, step for step."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from workbench import __version__
from workbench.data.encoder import features_of
from workbench.documents import (
    Features,
    Input,
    IntervalDocument,
    ModelDocument,
    NetworkDocument,
    Outputs,
)
from workbench.engine.activation_table import ACTIVATIONS
from workbench.model.ensemble import Ensemble
from workbench.model.exports.calculation import FURTHEST_DAYS
from workbench.standalone import encoding_of, networks

_OPSETS = {"": 20, "ai.onnx.ml": 2}
_IR_VERSION = 9
# For the operations in formulas. The others differ from ours by a capital alone.
_OPERATORS = {"logsig": "Sigmoid", "+": "Add", "*": "Mul", "/": "Div"}


class _Graph:
    """Collects nodes. An operand is the name of a value, or anything else for a constant."""

    def __init__(self, number_names: list[str], word_names: list[str]) -> None:
        self.number_places = {name: place for place, name in enumerate(number_names)}
        self.word_places = {name: place for place, name in enumerate(word_names)}
        self.numbers = "numbers"
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        name = name or f"value_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def columns(self, matrix: str, places: Sequence[int]) -> str:
        return self("Gather", matrix, np.array(places, dtype=np.int64), axis=1)

    def row_sums(self, matrix: str) -> str:
        return self("ReduceSum", matrix, np.array([1], dtype=np.int64))


def _floats(numbers: Any) -> np.ndarray:
    return np.array(numbers, dtype=np.float64)


def _transform(add: _Graph, name: str, values: str) -> str:
    if name == "log":
        # The logarithm of 0 would saturate the network and pass for a prediction.
        return add("Log", add("Where", add("Greater", values, 0.0), values, np.nan))
    if name == "cbrt":
        return add("Mul", add("Sign", values), add("Pow", add("Abs", values), 1 / 3))
    return add("Sqrt", values) if name == "sqrt" else values


def _filled(add: _Graph, entries: Sequence[Input]) -> str:
    values = add.columns(add.numbers, [add.number_places[entry["name"]] for entry in entries])
    replaced = add("Or", add("IsNaN", values), [entry["constant"] for entry in entries])
    values = add("Where", replaced, _floats([entry["fill"] for entry in entries]), values)
    limits = [e["range"][1] + FURTHEST_DAYS if e["kind"] == "date" else np.inf for e in entries]
    if np.isinf(limits).all():
        return values
    return add("Where", add("Greater", values, _floats(limits)), np.nan, values)


def _cycle_features(add: _Graph, entry: Input) -> str:
    turns = add("Div", _filled(add, [entry]), np.repeat(_floats(entry["periods"]), 2))
    angles = add("Mul", add("Mod", turns, 1.0, fmod=1), 2 * np.pi)
    # A cosine is a shifted sine here, since not every runtime has Cos in double precision.
    return add("Sin", add("Add", angles, np.tile([0, np.pi / 2], len(entry["periods"]))))


def _number_features(add: _Graph, entries: Sequence[Input]) -> str:
    """For inputs that share one transform."""

    def each(key: Literal["floor", "start", "slope", "offset", "scale"]) -> np.ndarray:
        return _floats([entry[key] for entry in entries])

    values = _filled(add, entries)
    transform = entries[0]["transform"]
    if "floor" in entries[0]:
        excess = add("Sub", values, each("floor"))
        curve = _transform(add, transform, add("Add", add("Max", excess, 0.0), each("start")))
        values = add("Add", curve, add("Mul", add("Min", excess, 0.0), each("slope")))
    else:
        values = _transform(add, transform, values)
    return add("Div", add("Sub", values, each("offset")), each("scale"))


def _word_features(add: _Graph, entry: Input) -> str:
    places = np.arange(len(entry["categories"]), dtype=np.int64)
    found = add(
        "LabelEncoder",
        add.columns("words", [add.word_places[entry["name"]]]),
        domain="ai.onnx.ml",
        keys_strings=entry["categories"],
        values_int64s=places.tolist(),
        default_int64=-1,
    )
    one_hot = add("Cast", add("Equal", found, places), to=TensorProto.DOUBLE)
    return add("Where", add("Less", found, np.int64(0)), _floats(entry["shares"]), one_hot)


def _encode(add: _Graph, network: Features) -> str:
    # Like inputs share their nodes, and the features are put back in order afterwards.
    blocks, width = [], 0
    positions: list[int] = []
    groups: dict[tuple[str, bool], dict[int, Input]] = defaultdict(dict)
    for entry in network["inputs"]:
        end = width + len(features_of(entry))
        if entry["kind"] != "word" and entry.get("trend", True):
            groups[entry["transform"], "floor" in entry][width] = entry
            width += 1
        if width < end:
            block = _word_features if entry["kind"] == "word" else _cycle_features
            blocks.append(block(add, entry))
            positions += range(width, end)
            width = end
    for group in groups.values():
        blocks.append(_number_features(add, list(group.values())))
        positions += group
    features = add.columns(add("Concat", *blocks, axis=1), np.argsort(positions).tolist())
    if pca := network["pca"]:
        centred = add("Sub", features, _floats(pca["mean"]))
        scores = add("MatMul", centred, _floats(pca["components"]).T)
        features = add("Div", add("Sub", scores, _floats(pca["offset"])), _floats(pca["scale"]))
    if terms := network.get("terms"):
        factors = (add.columns(features, places) for places in zip(*terms, strict=True))
        features = add("Concat", features, add("Mul", *factors), axis=1)
    if pieces := network.get("pieces"):
        gone = add("Sub", add.columns(features, pieces["places"]), _floats(pieces["starts"]))
        shares = add("Div", gone, _floats(pieces["ends"]) - pieces["starts"])
        features = add("Sub", _activate(add, "satlin", shares), _floats(pieces["means"]))
    return features


def _activate(add: _Graph, name: str, sums: str) -> str:
    def operate(operation: str, *operands: Any) -> str:
        return add(_OPERATORS.get(operation, operation.title()), *operands)

    return add("Softmax", sums) if name == "softmax" else ACTIVATIONS[name].formula(operate, sums)


def _decode(add: _Graph, units: Outputs, outputs: str) -> str:
    values = add("Add", add("Mul", outputs, _floats(units["scale"])), _floats(units["offset"]))
    if units["kind"] == "scores":
        shortfall = add("Div", add("Sub", 1.0, add.row_sums(values)), float(len(units["scale"])))
        values = add("Relu", add("Add", values, shortfall))
        return add("Div", values, add.row_sums(values))
    if units["transform"] == "log":
        return add("Exp", values)
    power = {"sqrt": 2.0, "cbrt": 3.0}.get(units["transform"])
    return add("Pow", values, power) if power else values


def _mean_output(add: _Graph, model: ModelDocument | NetworkDocument, name: str = "") -> str:
    encoded: dict[str, str] = {}
    decoded = []
    for network in networks(model):
        encoding = json.dumps(encoding_of(network))
        if encoding not in encoded:
            encoded[encoding] = _encode(add, network)
        values = encoded[encoding]
        for layer in network["layers"]:
            sums = add("Gemm", values, _floats(layer["weights"]).T, _floats(layer["biases"]))
            values = _activate(add, layer["activation"], sums)
        decoded.append(_decode(add, network["outputs"], values))
    return add("Div", add("Sum", *decoded), float(len(decoded)), name=name)


def _half_widths(add: _Graph, interval: IntervalDocument, targets: Sequence[str]) -> Any:
    # The factors see the predictions as further numbers.
    count = len(add.number_places)
    add.numbers = add("Concat", add.numbers, "predicted", axis=1) if count else "predicted"
    add.number_places |= {name: count + k for k, name in enumerate(targets)}
    widths: Any = _floats(interval["half_widths"])
    for factor in interval.get("factors", ()):
        widths = add("Mul", widths, _mean_output(add, factor))
    return widths


def _matrix(name: str, columns: Sequence[str], element: int = TensorProto.DOUBLE) -> Any:
    listing = json.dumps(list(columns), ensure_ascii=False)
    return helper.make_tensor_value_info(name, element, ["rows", len(columns)], listing)


def onnx_file(model: Ensemble) -> bytes:
    numbers = [name for name, kind in model.input_kinds.items() if kind != "word"]
    words = [name for name, kind in model.input_kinds.items() if kind == "word"]
    add = _Graph(numbers, words)
    inputs = [_matrix("numbers", numbers)] if numbers else []
    inputs += [_matrix("words", words, TensorProto.STRING)] if words else []
    for code in model.conventions.missing_numbers if numbers else ():
        add.numbers = add("Where", add("Equal", add.numbers, float(code)), np.nan, add.numbers)
    if model.classes:
        _mean_output(add, model.document, "probabilities")
        best = add("ArgMax", "probabilities", axis=1)
        add("Gather", np.array(model.classes, dtype=object), best, name="predicted")
        labels = _matrix("predicted", model.target_names, TensorProto.STRING)
        outputs = [labels, _matrix("probabilities", model.classes)]
    else:
        _mean_output(add, model.document, "predicted")
        outputs = [_matrix("predicted", model.target_names)]
        if model.interval:
            widths = _half_widths(add, model.interval.document, model.target_names)
            for name, operator in (("lower", "Sub"), ("upper", "Add")):
                add(operator, "predicted", widths, name=name)
                outputs.append(_matrix(name, model.target_names))
    proto = helper.make_model(
        helper.make_graph(add.nodes, "workbench_model", inputs, outputs, add.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="bp-workbench",
        producer_version=__version__,
    )
    helper.set_model_props(proto, {each.name: each.doc_string for each in (*inputs, *outputs)})
    return proto.SerializeToString()
