"""A trained model: one network or the average of several, with all that prediction needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from workbench import standalone
from workbench.arrays import FloatArray
from workbench.data.encoder import Encoder, naming_rows
from workbench.data.spec import Task
from workbench.data.table import Column
from workbench.engine.problem import Layer

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike


class PredictionInterval(NamedTuple):
    """prediction ± half_width is meant to hold the share `coverage` of new rows."""

    coverage: float
    half_widths: Sequence[float] | FloatArray  # one per target, in its own units


@dataclass(frozen=True, eq=False)
class Member:
    encoder: Encoder
    activations: tuple[str, ...]  # one per layer
    layers: Sequence[Layer]

    @cached_property
    def document(self) -> dict[str, Any]:
        layers = [
            {"activation": activation, "weights": layer.weights, "biases": layer.biases}
            for activation, layer in zip(self.activations, self.layers, strict=True)
        ]
        return {**self.encoder.document, "layers": layers}

    @property
    def n_weights(self) -> int:
        return sum(layer.weights.size + layer.biases.size for layer in self.layers)

    def forward(self, features: FloatArray) -> FloatArray:
        """(rows, outputs) in the network's own units."""
        return standalone.forward(self.document["layers"], features)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Members have the same targets and classes, but may encode the inputs differently."""

    members: tuple[Member, ...]
    interval: PredictionInterval | None = None

    @cached_property
    def document(self) -> dict[str, Any]:
        """The content of model.json, with the weights still as arrays."""
        members = [member.document for member in self.members]
        body = members[0] if len(members) == 1 else {"members": members}
        return {**body, "interval": self.interval._asdict() if self.interval else None}

    @property
    def input_kinds(self) -> dict[str, Any]:
        """`number`, `date` or `word`, by input name."""
        return standalone.input_kinds(self.document)

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(self.input_kinds)

    @property
    def target_names(self) -> tuple[str, ...]:
        return self.members[0].encoder.target_names

    @property
    def task(self) -> Task:
        return self.members[0].encoder.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.members[0].encoder.classes

    @property
    def n_weights(self) -> int:
        return sum(member.n_weights for member in self.members)

    def periods(self, name: str) -> set[float]:
        """In days, of the cycles that any member sees in an input."""
        entries = (entry for member in self.members for entry in member.encoder.document["inputs"])
        return {days for e in entries if e["name"] == name for days in e.get("periods", ())}

    def values(self, columns: Mapping[str, Column]) -> FloatArray:
        """(rows, outputs) in the targets' own units, or class probabilities."""
        with naming_rows(None):
            return standalone.values(self.document, columns)

    def predict(self, table: "pd.DataFrame | ArrayLike | str | Path") -> "pd.DataFrame":
        """The rows of a DataFrame, array or file, with the columns that `workbench predict` adds.

        An array's columns are in the order of `input_names`.
        """
        from workbench.model.predict import predict_table

        return predict_table(self, table)

    def save(self, path: str | Path, format: str | None = None) -> None:
        """Write the model as `json`, `python`, `onnx` or `mat`; by default as the ending says."""
        from workbench.model.exports.formats import export_file

        export_file(self, Path(path), format)

    def __repr__(self) -> str:
        return (
            f"Model(inputs={self.input_names}, targets={self.target_names}, "
            f"networks={len(self.members)}, weights={self.n_weights})"
        )
