"""What to train and how. Importing this does not import Numba."""

from dataclasses import dataclass
from typing import Annotated, Literal

from workbench.bounds import Bounds, Count, NonNegative, Positive
from workbench.engine.activation_table import HiddenActivation, OutputActivation
from workbench.plugins.plugin import Plugin, PluginSettings

# The history holds every epoch, so even a run with no epoch limit ends here.
MOST_EPOCHS = 5_000_000
# What a plug-in trainer needs compiled.
SHARED_KERNELS = "the engine"

# Factors by which trainers raise and lower a step size.
Growth = Annotated[float, Bounds(1)]
Shrinkage = Annotated[float, Bounds(0, 1, low_open=True, high_open=True)]


@dataclass(frozen=True)
class NetworkSpec:
    hidden: tuple[Count, ...] = (10,)
    # One for all hidden layers, or one each.
    activation: tuple[HiddenActivation, ...] = ("tansig",)
    # `auto` is settled before training: softmax for classes, else purelin.
    output: OutputActivation = "auto"
    per_target: bool = False

    @property
    def activations(self) -> tuple[str, ...]:
        """One name per layer, the output layer last."""
        shared = len(self.activation) == 1
        return (*(self.activation * len(self.hidden) if shared else self.activation), self.output)


@dataclass(frozen=True)
class InitSpec:
    name: Literal["nguyen_widrow", "uniform", "balanced", "glorot", "file", "run"] = "nguyen_widrow"
    range: Positive | None = None
    path: str | None = None
    id: str | None = None
    settings: PluginSettings = ()
    plugin: Plugin | None = None  # which lends it any other name


@dataclass(frozen=True)
class TrainerSpec:
    name: str
    # The fields of the trainer's settings class, in its order.
    settings: PluginSettings = ()
    # Adds weight_decay · Σw² to the objective. None for a trainer that has no such setting.
    weight_decay: NonNegative | None = None
    plugin: Plugin | None = None

    @property
    def compiled_as(self) -> str:
        """The name for `compile_trainer`."""
        return SHARED_KERNELS if self.plugin else self.name


@dataclass(frozen=True)
class SearchSpec:
    """A global search whose best weights become the trainer's start."""

    trainer: TrainerSpec
    epochs: Annotated[int, Bounds(1, MOST_EPOCHS)]


@dataclass(frozen=True)
class StopSpec:
    """When to stop. None turns a rule off."""

    epochs: Annotated[int, Bounds(0, MOST_EPOCHS)] | None
    patience: Count | None
    goal: NonNegative | None = 0.0
    min_grad: NonNegative | None = 1e-10
    rise: Positive | None = None
    seconds: Positive | None = None
    restore: Literal["best", "last"] = "best"
