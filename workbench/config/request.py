"""A composed job: its spec, and the settings of its execution, which never change its result."""

from dataclasses import dataclass
from typing import Annotated

from workbench.bounds import Bounds
from workbench.errors import InputError
from workbench.plugins.plugin import Plugin
from workbench.run.spec import RunSpec


@dataclass(frozen=True)
class ReportSpec:
    question: str | None = None
    rank_by: str = "auto"  # one of RANKINGS, or a plug-in metric
    hold: tuple[str, ...] = ()


@dataclass(frozen=True)
class FitSpec:
    effort: Annotated[float, Bounds(0.1, 20)] = 1.0
    keep_outliers: bool = False  # train on rows that look mistyped
    max_weights: Annotated[int, Bounds(2, 10**6)] | None = None  # of the single model


@dataclass(frozen=True)
class TrackingSpec:
    uri: str | None = None
    store_data: bool | None = None  # by default, only a store on this machine gets the table


@dataclass(frozen=True)
class ClusterSpec:
    address: str | None = None


@dataclass(frozen=True)
class Execution:
    study: str | None
    samples: Annotated[int, Bounds(1, 100_000)] | None
    report: ReportSpec
    fit: FitSpec
    tracking: TrackingSpec
    workers: Annotated[int, Bounds(1, 1024)] | None
    cluster: ClusterSpec


@dataclass(frozen=True, slots=True)
class Request:
    """One composed and validated job."""

    spec: RunSpec
    execution: Execution
    overrides: tuple[str, ...] = ()  # what a stock Hydra launcher needs to compose it again
    intervals: tuple[str, ...] = ()  # the overrides that its whole sweep was sampled from
    metrics: tuple[Plugin, ...] = ()

    def __post_init__(self) -> None:
        if self.spec.forecast and self.execution.report.hold:
            raise InputError("report.hold is for response curves, and a forecast has none.")

    @property
    def typed(self) -> list[str]:
        """The keys that were given."""
        return [line.partition("=")[0].lstrip("+~") for line in self.overrides]
