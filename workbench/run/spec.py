"""Everything that a user can set about one training."""

from dataclasses import dataclass, fields
from operator import attrgetter

from workbench.bounds import Seed
from workbench.data.spec import DataSpec, ForecastSpec, ScaleSpec, SplitSpec, TransformSpec
from workbench.engine.spec import InitSpec, NetworkSpec, SearchSpec, StopSpec, TrainerSpec
from workbench.errors import InputError
from workbench.plugins.plugin import Plugin


@dataclass(frozen=True)
class RunSpec:
    data: DataSpec
    split: SplitSpec
    scale: ScaleSpec
    transform: TransformSpec
    network: NetworkSpec
    init: InitSpec
    search: SearchSpec | None
    trainer: TrainerSpec
    stop: StopSpec
    seed: Seed
    forecast: ForecastSpec | None = None

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        parts = (self.data, self.init, self.search and self.search.trainer, self.trainer)
        return tuple({part.plugin: None for part in parts if part and part.plugin})

    def __post_init__(self) -> None:
        if self.forecast and self.stop.goal:
            raise InputError(
                "stop.goal does not apply to a forecast, which trains on single steps of a scaled "
                "series and not in the target's units. Use stop.epochs or stop.patience."
            )


SECTIONS = tuple(field.name for field in fields(RunSpec) if field.name != "seed")
seedless = attrgetter(*SECTIONS)
