"""What goes into a training and what comes out. Importing this does not import Numba."""

from dataclasses import dataclass
from typing import NamedTuple

from workbench.arrays import FloatArray


class Layer(NamedTuple):
    weights: FloatArray  # (neurons, inputs)
    biases: FloatArray  # (neurons,)


@dataclass(frozen=True, eq=False)
class TargetUnits:
    """How network values map to the user's units: undo(value · scale + offset), per output."""

    scale: FloatArray
    offset: FloatArray
    # The transform to undo: none, log, sqrt or cbrt.
    transform: str
    # The recorded MSE is the mean over outputs of error_weight · that output's MSE in user units.
    error_weight: FloatArray


@dataclass(frozen=True, eq=False)
class Problem:
    """Scaled rows: the training rows, then the validation rows, then the test rows."""

    inputs: FloatArray  # (rows, inputs)
    targets: FloatArray  # (rows, outputs); one output per class for classification
    n_train: int
    n_val: int
    classification: bool
    units: TargetUnits

    @property
    def parts(self) -> dict[str, slice]:
        """The rows of each part that has any."""
        ends = (0, self.n_train, self.n_train + self.n_val, len(self.inputs))
        spans = zip(("train", "val", "test"), ends[:-1], ends[1:], strict=True)
        return {name: slice(start, end) for name, start, end in spans if end > start}


@dataclass(frozen=True, eq=False)
class Trained:
    layers: list[Layer]
    outputs: FloatArray  # (rows, outputs) for the returned weights, in network units
    # One value per epoch from epoch 0: `seconds`, `gradient`, the trainer's own (`mu`,
    # `learning_rate`, `effective_parameters`), and for each part with rows `mse/<part>`, plus
    # `accuracy/<part>` for classes and `cross_entropy/<part>` under softmax.
    history: dict[str, FloatArray]
    stop_reason: str
    best_epoch: int  # the epoch whose weights were returned
    # How much choosing the best epoch flatters the validation error, by cross-fitting.
    val_optimism: float
    threads: int = 1

    @property
    def epochs(self) -> int:
        return len(self.history["seconds"]) - 1
