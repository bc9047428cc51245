"""Fits a starting network whose columns have no names, as MATLAB's have none, to a table."""

from workbench.data.columns import abridge, counted
from workbench.data.encoder import Encoder
from workbench.data.fit_encoder import fit_encoder, input_kind
from workbench.data.spec import TransformSpec
from workbench.data.splitting.split import Split
from workbench.data.table import Dataset, SomeRows
from workbench.engine.problem import Layer
from workbench.errors import InputError
from workbench.model.ensemble import Member


def for_table(network: Member, dataset: Dataset, split: Split) -> Member:
    """The same function and scaling, with the table's columns taken in order."""
    stored, output = network.encoder.document, network.activations[-1]
    if output == "softmax" and not stored["classes"]:
        raise InputError(
            "The starting network scales its softmax outputs, so it cannot be trained."
        )
    places = _input_places(network.encoder, dataset)
    labels = set()
    if dataset.task == "classification":
        labels = set(dataset.table.columns[dataset.targets[0]][dataset.answered])
    if (count := len(labels or dataset.targets)) != len(stored["outputs"]["scale"]):
        raise InputError(
            f"The starting network has {counted(len(stored['outputs']['scale']), 'output')}, but "
            f"the table has {count} {'classes of' if labels else 'for'} "
            f"{abridge(dataset.targets)}. See data.target and data.task."
        )
    # This gives what the network does not hold: ranges, medians and the weights of errors.
    training = SomeRows(dataset.table, split.train)
    document = fit_encoder(dataset, training, labels, "minmax", TransformSpec(), output).document
    for entry, place in zip(document["inputs"], places, strict=True):
        if not (own := stored["inputs"][place])["constant"]:
            entry["offset"], entry["scale"], entry["constant"] = own["offset"], own["scale"], False
    document["outputs"]["offset"] = stored["outputs"]["offset"]
    document["outputs"]["scale"] = stored["outputs"]["scale"]
    first, *others = network.layers
    layers = [Layer(first.weights.take(places, axis=1), first.biases), *others]
    return Member(Encoder(document), network.activations, layers)


def on_order(stored: Encoder, fitted: Encoder, dataset: Dataset) -> str:
    outputs = abridge(fitted.classes or fitted.target_names)
    text = f"It takes the columns in this order: {abridge(fitted.input_names)} → {outputs}."
    learnt = (stored.document["inputs"][place]["range"] for place in _input_places(stored, dataset))
    if apart := [
        entry["name"]
        for entry, (low, high) in zip(fitted.document["inputs"], learnt, strict=True)
        if entry["range"][0] > high or entry["range"][1] < low
    ]:
        text += f" It has seen no values like those of {abridge(apart)}: check order and units."
    return text


def _input_places(encoder: Encoder, dataset: Dataset) -> list[int]:
    """Which input of the network each column is. A table leaves its constant columns out."""
    if words := [name for name in dataset.inputs if input_kind(dataset, name) == "word"]:
        raise InputError(
            f"The starting network takes numbers, but {abridge(words)} holds words. "
            "Name its inputs in data.inputs, in its order."
        )
    entries = encoder.document["inputs"]
    varying = [place for place, entry in enumerate(entries) if not entry["constant"]]
    for places in list(range(len(entries))), varying:
        if len(places) == len(dataset.inputs):
            return places
    raise InputError(
        f"The starting network has {counted(len(entries), 'input')}, but the table gives "
        f"{len(dataset.inputs)}: {abridge(dataset.inputs)}. Name them in data.inputs, in its "
        "order, and its outputs in data.target."
    )
