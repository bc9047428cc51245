"""Evaluates a bp-workbench model with NumPy alone.

A `model` is the content of a model.json. A `network` is that content itself, or one of the
`members` of an ensemble. The workbench predicts with this very code, and copies it into the
Python and MLflow exports, with what it imports of the workbench.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from workbench.documents import (
    Encoding,
    Features,
    Input,
    Kind,
    LayerDocument,
    ModelDocument,
    NetworkDocument,
    Transform,
)
from workbench.spelling import fold

Floats = NDArray[np.float64]
# Numbers are float64 with NaN for missing; words are objects, each a str or None for missing.
Columns = Mapping[str, NDArray[Any]]

CHUNK_ROWS = 16_384  # few enough that intermediate arrays stay small


def _softmax(sums: Floats) -> Floats:
    powers = np.exp(sums - sums.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "tansig": np.tanh,
    "logsig": lambda sums: 0.5 + 0.5 * np.tanh(0.5 * sums),
    "bipolar": lambda sums: np.tanh(0.5 * sums),
    "relu": lambda sums: np.maximum(sums, 0.0),
    "radbas": lambda sums: np.exp(-sums * sums),
    "satlin": lambda sums: np.clip(sums, 0.0, 1.0),
    "satlins": lambda sums: np.clip(sums, -1.0, 1.0),
    "elliotsig": lambda sums: sums / (1 + np.abs(sums)),
    "purelin": lambda sums: sums,
    "softmax": _softmax,
}
TRANSFORMS: dict[str, Callable[[Floats], Floats]] = {
    "none": lambda values: values,
    "log": np.log,
    "sqrt": np.sqrt,
    "cbrt": np.cbrt,
}
INVERSES: dict[str, Callable[[Floats], Floats]] = {
    "none": lambda values: values,
    "log": np.exp,
    "sqrt": np.square,
    "cbrt": lambda values: values**3,
}


class CellError(ValueError):
    """A value that the model cannot take, in the 0-based `row`."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(f"Row {row + 1}, {problem}")
        self.row = row
        self.problem = problem


def networks(model: ModelDocument | NetworkDocument) -> Sequence[NetworkDocument]:
    return cast(Sequence[NetworkDocument], model.get("members", [model]))


_PART_KINDS: dict[str, Kind] = {"date": "date", "hour": "number"}  # of a joined time


def input_kinds(model: ModelDocument | NetworkDocument) -> dict[str, Kind]:
    """Each input's name, in order, and whether it is a `number`, `date` or `word`.

    A forecast reads its series' names, its times, its inputs and the target's own history.
    """
    if recipe := networks(model)[0].get("forecast"):
        kinds: dict[str, Kind] = {recipe["series"]: "word"} if recipe["series"] else {}
        if parts := recipe.get("time_parts"):
            kinds |= {name: _PART_KINDS.get(part, "word") for name, part in parts.items()}
        elif recipe["time"]:
            kinds[recipe["time"]] = "number" if recipe["clock"]["unit"] == "numbers" else "date"
        return kinds | recipe["known"] | recipe["past_only"] | {recipe["target"]: "number"}
    return {entry["name"]: entry["kind"] for net in networks(model) for entry in net["inputs"]}


def inputs_by_name(group: Iterable[Features]) -> dict[str, list[Input]]:
    """How each of the networks encodes each input."""
    entries: dict[str, list[Input]] = {}
    for network in group:
        for entry in network["inputs"]:
            entries.setdefault(entry["name"], []).append(entry)
    return entries


def range_of(entries: Sequence[Input]) -> tuple[float, float]:
    """Of one input, over the training rows of any of the networks."""
    return min(entry["range"][0] for entry in entries), max(entry["range"][1] for entry in entries)


def is_missing(column: NDArray[Any]) -> NDArray[np.bool_]:
    return column == np.array(None) if column.dtype == object else np.isnan(column)


def check_domain(name: str, values: Floats, transform: str) -> None:
    bad, reason = np.isinf(values), "is not a finite number"
    if transform == "log" and not bad.any():
        bad, reason = values <= 0, "has no logarithm"
    elif transform == "sqrt" and not bad.any():
        bad, reason = values < 0, "has no square root"
    if bad.any():
        row = int(bad.argmax())
        raise CellError(row, f"column {name!r}: {values[row]:g} {reason}.")


def transformed(entry: Transform, values: Floats) -> Floats:
    """Apply an input's transform. One with a `floor` goes on as a straight line below it."""
    function = TRANSFORMS[entry["transform"]]
    if "floor" not in entry:
        return function(values)
    excess = values - entry["floor"]
    curve = function(np.maximum(excess, 0.0) + entry["start"])
    return curve + entry["slope"] * np.minimum(excess, 0.0)


def word_indices(known: Sequence[str], column: NDArray[Any]) -> NDArray[np.int64]:
    """Each word's place in `known`, whatever its case and spacing; -1 if missing or unknown."""
    exact = {word: place for place, word in enumerate(known)}
    loose = {fold(word): place for word, place in exact.items()}
    words = column.tolist()
    places = {
        word: -1 if word is None else exact.get(word, loose.get(fold(word), -1))
        for word in set(words)
    }
    return np.fromiter(map(places.__getitem__, words), np.int64, len(words))


def _cycle_features(periods: Sequence[float], days: Floats) -> Floats:
    """A sine and then a cosine for each period: (features, rows)."""
    turns = days / np.asarray(periods, dtype=np.float64)[:, None]
    angles = 2 * np.pi * (turns - np.floor(turns))
    return np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(2 * len(periods), len(days))


def _number_features(entry: Input, values: Floats) -> Floats:
    check_domain(entry["name"], values, "none" if "floor" in entry else entry["transform"])
    gaps = is_missing(values) | entry["constant"]
    filled = np.where(gaps, entry["fill"], values) if gaps.any() else values
    scaled = (transformed(entry, filled) - entry["offset"]) / entry["scale"]
    if "periods" not in entry:
        return scaled
    cycles = _cycle_features(entry["periods"], filled)
    return np.vstack([scaled, cycles]) if entry["trend"] else cycles


def _word_features(entry: Input, column: NDArray[Any]) -> Floats:
    places = word_indices(entry["categories"], column)
    one_hot = np.arange(len(entry["categories"]))[:, None] == places
    return np.where(places < 0, np.asarray(entry["shares"])[:, None], one_hot)


def input_features(inputs: Sequence[Input], columns: Columns) -> Floats:
    """The inputs filled, transformed and scaled: (rows, features)."""
    blocks = [
        (_word_features if entry["kind"] == "word" else _number_features)(
            entry, columns[entry["name"]]
        )
        for entry in inputs
    ]
    return np.vstack(blocks).T


def derived_features(network: Features, features: Floats) -> Floats:
    """From `input_features`, through any principal components, squares, products and pieces."""
    if pca := network["pca"]:
        scores = (features - pca["mean"]) @ np.asarray(pca["components"]).T
        features = (scores - pca["offset"]) / pca["scale"]
    if terms := network.get("terms"):
        first, second = np.transpose(terms)
        features = np.hstack([features, features[:, first] * features[:, second]])
    if pieces := network.get("pieces"):
        lengths = np.subtract(pieces["ends"], pieces["starts"])
        shares = (features[:, pieces["places"]] - pieces["starts"]) / lengths
        features = shares.clip(0, 1) - pieces["means"]
    return features


def encode(network: Features, columns: Columns) -> Floats:
    """What the first layer sees: (rows, features)."""
    return derived_features(network, input_features(network["inputs"], columns))


def encoding_of(network: Features) -> tuple[Any, ...]:
    """Equal for networks that see the same features."""
    return network["inputs"], network["pca"], network.get("terms"), network.get("pieces")


def forward(layers: Sequence[LayerDocument], features: Floats) -> Floats:
    for layer in layers:
        sums = features @ np.asarray(layer["weights"]).T + layer["biases"]
        features = ACTIVATIONS[layer["activation"]](sums)
    return features


def decode(network: Encoding, outputs: Floats) -> Floats:
    """The last layer's outputs in the targets' own units, or as class probabilities."""
    units = network["outputs"]
    with np.errstate(over="ignore"):
        decoded = INVERSES[units["transform"]](outputs * units["scale"] + units["offset"])
    if units["kind"] != "scores":
        return decoded
    # Moving a row's scores together until they sum to 1 keeps the best class above 0.
    decoded = decoded + (1.0 - decoded.sum(axis=1, keepdims=True)) / decoded.shape[1]
    decoded = np.maximum(decoded, 0.0)
    return decoded / decoded.sum(axis=1, keepdims=True)


def _mean_output(members: Sequence[NetworkDocument], columns: Columns) -> Floats:
    total: Any = 0.0
    encoding = None
    for network in members:
        if encoding != encoding_of(network):
            encoding = encoding_of(network)
            features = encode(network, columns)
        total = total + decode(network, forward(network["layers"], features))
    return total / len(members)


def values(model: ModelDocument | NetworkDocument, columns: Columns) -> Floats:
    """The mean of the networks' decoded outputs: (rows, targets or classes)."""
    names = list(input_kinds(model))
    chunks = []
    for start in range(0, max(1, len(columns[names[0]])), CHUNK_ROWS):
        chunk = {name: columns[name][start : start + CHUNK_ROWS] for name in names}
        try:
            chunks.append(_mean_output(networks(model), chunk))
        except CellError as error:
            raise CellError(start + error.row, error.problem) from None
    return np.concatenate(chunks)


def as_inputs(targets: Sequence[str], predicted: Floats) -> dict[str, Floats]:
    """Predictions as a factor sees them. One that has overflowed is no fault of the row's cells."""
    return dict(zip(targets, np.clip(predicted, -1e150, 1e150).T, strict=True))


def half_widths(model: ModelDocument, columns: Columns, predicted: Floats) -> Floats:
    """Of each prediction's interval. A factor is a network that may see the predictions too."""
    interval, targets = model["interval"], networks(model)[0]["targets"]
    assert interval, "the model has no interval"
    widths = np.tile(np.asarray(interval["half_widths"], dtype=np.float64), (len(predicted), 1))
    answers = as_inputs(targets, predicted)
    for factor in interval.get("factors", ()):
        seen = {
            name: (answers if name in answers else columns)[name] for name in input_kinds(factor)
        }
        widths *= values(factor, seen)
    return widths


def named_values(model: ModelDocument, columns: Columns) -> dict[str, NDArray[Any]]:
    """The columns that `workbench predict` adds."""
    predicted = values(model, columns)
    first = networks(model)[0]
    if classes := first["classes"]:
        labels = np.array(classes, dtype=object)[predicted.argmax(axis=1)]
        shares = {f"probability_{name}": predicted[:, k] for k, name in enumerate(classes)}
        return {f"predicted_{first['targets'][0]}": labels, **shares}
    named = {}
    widths = half_widths(model, columns, predicted) if model.get("interval") else None
    for k, target in enumerate(first["targets"]):
        named[f"predicted_{target}"] = predicted[:, k]
        if widths is not None:
            named[f"lower_{target}"] = predicted[:, k] - widths[:, k]
            named[f"upper_{target}"] = predicted[:, k] + widths[:, k]
    return named
