"""The fitted way from a table's columns to a network's numbers, and back."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from workbench import standalone
from workbench.arrays import FloatArray, IntArray
from workbench.data.spec import Task
from workbench.data.table import Column
from workbench.documents import Encoding, Input, Kind
from workbench.engine.problem import TargetUnits
from workbench.errors import InputError


@contextmanager
def naming_rows(row_numbers: IntArray | None, advice: str = "") -> Iterator[None]:
    """Report an unusable cell as bad input, under its row number in the user's file."""
    try:
        yield
    except standalone.CellError as error:
        row = error.row + 1 if row_numbers is None else row_numbers[error.row]
        raise InputError(f"Row {row}, {error.problem} {advice}".strip()) from None


def features_of(entry: Input) -> list[str]:
    """The names of the features that one input becomes, before any PCA."""
    name = entry["name"]
    if entry["kind"] == "word":
        return [f"{name}={word}" for word in entry["categories"]]
    if "periods" not in entry:
        return [name]
    lengths = [f"{24 * days:.3g}h" if days <= 1 else f"{days:.3g}d" for days in entry["periods"]]
    # The name comes last, since a figure cuts a long label short.
    cycles = [f"{wave} {length}: {name}" for length in lengths for wave in ("sin", "cos")]
    return [name, *cycles] if entry["trend"] else cycles


@dataclass(frozen=True)
class Encoder:
    document: Encoding

    @property
    def input_kinds(self) -> dict[str, Kind]:
        return {entry["name"]: entry["kind"] for entry in self.document["inputs"]}

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(entry["name"] for entry in self.document["inputs"])

    @property
    def unnamed(self) -> bool:
        """Whether the inputs go by their order, as those of a MATLAB network do."""
        return any(entry.get("unnamed") for entry in self.document["inputs"])

    @property
    def target_names(self) -> tuple[str, ...]:
        return tuple(self.document["targets"])

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for regression."""
        return tuple(self.document["classes"])

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def feature_names(self) -> tuple[str, ...]:
        if pca := self.document["pca"]:
            names = [f"PC{k + 1}" for k in range(len(pca["components"]))]
        else:
            names = [name for entry in self.document["inputs"] for name in features_of(entry)]
        terms = (
            f"{names[first]}²" if first == second else f"{names[first]} × {names[second]}"
            for first, second in self.document.get("terms", ())
        )
        whole = (*names, *terms)
        if not (pieces := self.document.get("pieces")):
            return whole
        return tuple(
            f"piece {number}: {whole[place]}"
            for place, count in Counter(pieces["places"]).items()
            for number in range(1, count + 1)
        )

    @property
    def error_weight(self) -> FloatArray:
        return np.array(self.document["outputs"]["error_weight"])

    @property
    def units(self) -> TargetUnits:
        outputs = self.document["outputs"]
        scale, offset = np.array(outputs["scale"]), np.array(outputs["offset"])
        return TargetUnits(scale, offset, outputs["transform"], self.error_weight)

    def encode(self, columns: Mapping[str, Column]) -> FloatArray:
        """(rows, features), as the network sees them."""
        with naming_rows(None):
            return np.ascontiguousarray(standalone.encode(self.document, columns))

    def decode(self, outputs: FloatArray) -> FloatArray:
        """(rows, outputs) in the user's units, or as class probabilities."""
        return standalone.decode(self.document, outputs)

    def class_indices(self, columns: Mapping[str, Column]) -> IntArray:
        """Each row's true class, or -1 for one that the encoder does not know."""
        return standalone.word_indices(self.classes, columns[self.target_names[0]])

    def actual(self, columns: Mapping[str, Column]) -> FloatArray:
        """(rows, outputs): the true targets, or one-hot classes with zeros for an unknown one."""
        if self.classes:
            return (self.class_indices(columns)[:, None] == np.arange(len(self.classes))) * 1.0
        return np.column_stack([columns[name] for name in self.target_names])

    def scaled_targets(self, columns: Mapping[str, Column]) -> FloatArray:
        """(rows, outputs): what the network should put out."""
        units = self.units
        transformed = standalone.TRANSFORMS[units.transform](self.actual(columns))
        return (transformed - units.offset) / units.scale
