"""What a command was asked for, in the terms that its record keeps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from workbench.analysis.commands import Command, CommandKind, ReportSettings, file_digest
from workbench.config.repeat import repeat_lines
from workbench.config.request import FitSpec, Request
from workbench.data.table import Dataset
from workbench.model.matlab import matlab_file
from workbench.plugins.plugin import Plugin
from workbench.run.spec import RunSpec
from workbench.sweeps.plan import table_key_of
from workbench.tracking.address import redact

_SAVED_FRAME = "table.csv"  # what a repeat calls a table that was given in Python
_unseeded = attrgetter(*(field.name for field in fields(RunSpec) if field.name != "seed"))


class Asked:
    def __init__(self, kind: CommandKind, runs: Mapping[str, tuple[Request, Dataset]]) -> None:
        """`runs` are by identity."""
        self.kind, self.runs = kind, runs
        self.request = next(iter(runs.values()))[0]
        self.datasets: dict[str, Dataset] = {}  # by table key, as are `tables`
        self.tables: dict[str, str] = {}
        self._specs: dict[object, tuple[RunSpec, list[int]]] = {}  # each with its seeds
        self._on_table: dict[str, RunSpec] = {}
        for request, dataset in runs.values():
            if (known := self._specs.get(key := _unseeded(request.spec))) is None:
                spec, table = _portable(request.spec, dataset), table_key_of(dataset)
                known = self._specs[key] = spec, []
                self.datasets[table], self._on_table[table] = dataset, spec
                self.tables[table] = spec.data.path or dataset.name
            known[1].append(request.spec.seed)

    def files(self) -> dict[str, str]:
        specs = (spec for spec, _ in self._specs.values())
        paths = {path: None for spec in specs for path in (spec.data.path, _start_file(spec))}
        paths |= {plugin.file: None for plugin in self._plugins}
        return {path: file_digest(path) for path in paths if path and path != _SAVED_FRAME}

    def needs(self) -> list[str]:
        needs = [need for spec, _ in self._specs.values() for need in _needs(spec)]
        return list(dict.fromkeys([*needs, *filter(None, map(_need_of, self._plugins))]))

    @property
    def _plugins(self) -> list[Plugin]:
        used = (plugin for spec, _ in self._specs.values() for plugin in spec.plugins)
        return list(dict.fromkeys([*used, *self.request.metrics]))

    def report_settings(self, before: Sequence[Command]) -> ReportSettings:
        """Those that are not given stay as the study has them, but `hold` only on its table."""
        report = ReportSettings()
        if finished := [command for command in before if command.finished_ms]:
            report = finished[-1].report
            report = report if finished[-1].table in self.tables else replace(report, hold=())
        given = self.request.execution.report
        own = ReportSettings(given.question or "", given.rank_by, given.hold)
        return replace(report, **self._said("report", own, ReportSettings()))

    def repeat(self, report: ReportSettings, deciding: Iterable[str] = ()) -> list[str]:
        """Of several lines, the last decides the model: it has one of the `deciding` identities."""
        groups = {"report": self._said("report", report, ReportSettings())}
        if self.kind == "fit":
            groups["fit"] = self._said("fit", self.request.execution.fit, FitSpec())
        common = {f"{g}.{key}": value for g, own in groups.items() for key, value in own.items()}
        if files := list({plugin.file: None for plugin in self._plugins if plugin.file}):
            common["plugins"] = files
        last = self._on_table[list(self.tables)[-1]]
        if identity := next((key for key in deciding if key in self.runs), None):
            last = self._specs[_unseeded(self.runs[identity][0].spec)][0]
        typed = self.request.typed if self.kind == "fit" else ()  # it chooses what is not given
        samples = f"samples={self.request.execution.samples}"
        sampling = (*self.request.intervals, samples) if self.request.intervals else ()
        lines = repeat_lines(self.kind, list(self._specs.values()), last, common, typed, sampling)
        return list(map(redact, lines))

    def _said(self, group: str, settings: object, defaults: object) -> dict[str, Any]:
        """The settings that were typed, or that are not at their defaults."""
        return {
            key: value
            for key, value in vars(settings).items()
            if value != getattr(defaults, key) or f"{group}.{key}" in self.request.typed
        }


def _start_file(spec: RunSpec) -> str | None:
    matlab = matlab_file(Path(spec.init.path or ""))
    return str(matlab[0]) if matlab else spec.init.path


def _portable(spec: RunSpec, dataset: Dataset) -> RunSpec:
    """With paths that hold in any folder."""
    data, init = spec.data, spec.init
    if data.path and (file := Path(data.path).expanduser()).exists() and not file.is_dir():
        data = replace(data, path=str(file.resolve()))
    elif data.path or data.name != dataset.name:
        data = replace(data, path=_SAVED_FRAME, target=dataset.targets, task=dataset.task)
    if init.path:
        init = replace(init, path=str(Path(init.path).expanduser().resolve()))
    return replace(spec, data=data, init=init)


def _needs(spec: RunSpec) -> Iterator[str]:
    if spec.data.path == _SAVED_FRAME:
        yield f"The table was given in Python. First save it as {_SAVED_FRAME}."
    if spec.init.name == "run":
        yield f"This starts from run {spec.init.id}, so it needs the store that holds that run."


def _need_of(plugin: Plugin) -> str:
    if plugin.package:
        return f"The {plugin.title} needs the package {plugin.package}."
    advice = "Save it in a file, and add plugins=FILE."
    return "" if plugin.file else f"The {plugin.title} was defined in Python. {advice}"
