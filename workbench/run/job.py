"""A run that is ready to train: its choices are settled and its files have been read."""

from dataclasses import dataclass
from typing import NamedTuple

from workbench.data.encoder import Encoder
from workbench.data.forecast.examples import prepare_forecast
from workbench.data.prepare import Prepared, prepare
from workbench.data.spec import ForecastSpec, ScaleSpec, TransformSpec
from workbench.data.splitting.split import Split
from workbench.data.table import Dataset
from workbench.engine.problem import Layer, Problem
from workbench.engine.spec import NetworkSpec
from workbench.plugins.plugin import Plugin
from workbench.run.spec import RunSpec


@dataclass(frozen=True, eq=False)
class Preparation:
    """How a dataset becomes a training problem. Equal keys give equal problems."""

    key: str
    dataset_key: str
    split: Split
    scale: ScaleSpec
    transform: TransformSpec
    output: str
    balance: bool
    encoder: Encoder | None = None  # a stored run's, when continuing from it
    forecast: ForecastSpec | None = None

    def apply(self, dataset: Dataset) -> Prepared:
        if self.forecast:
            choices = (self.forecast, self.scale, self.transform, self.output)
            return prepare_forecast(dataset, self.split, *choices)
        return prepare(
            dataset,
            self.split,
            self.scale,
            self.transform,
            self.output,
            balance=self.balance,
            encoder=self.encoder,
        )


@dataclass(frozen=True, eq=False)
class Setup:
    """All that the runs which differ only in their seed share."""

    spec: RunSpec
    preparation: Preparation
    start: list[Layer] | None
    identity: str  # with a seed, it makes a run's
    label: str
    data_key: str  # the table and its targets: only runs that share it are comparable
    params: dict[str, str]
    tags: dict[str, str]
    config_text: str  # the resolved config as YAML, without the seed
    start_file: bytes | None  # the model file that `start` came from
    metrics: tuple[Plugin, ...] = ()


class Job(NamedTuple):
    setup: Setup
    seed: int
    identity: str


def layer_sizes(network: NetworkSpec, problem: Problem) -> tuple[int, ...]:
    """Inputs, hidden nodes and outputs of one network."""
    outputs = 1 if network.per_target else problem.targets.shape[1]
    return (problem.inputs.shape[1], *network.hidden, outputs)


def gauss_newton_work(weights: int, rows: int, outputs: int, classes: bool) -> int:
    """About how many multiply-adds an epoch of `lm` or `br` takes."""
    errors = rows * (outputs - classes)
    side = min(weights, errors)
    return errors * weights * side + side**3
