"""Records a command in its study: when it starts, and what it concluded when it ends."""

import platform
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from workbench import __version__
from workbench.analysis.choice import choose
from workbench.analysis.commands import Command, CommandKind, ReportSettings, in_current_format
from workbench.analysis.comparison import Comparison, compare
from workbench.analysis.conclusion import findings_on
from workbench.analysis.contests import contests_of
from workbench.analysis.findings import Findings, to_json
from workbench.analysis.ranking import rankings
from workbench.analysis.study import Study
from workbench.config.request import Execution, FitSpec
from workbench.data.columns import counted
from workbench.data.table import Dataset
from workbench.errors import StoreError
from workbench.notes import Note
from workbench.run import names
from workbench.run.record import new_run_id, now_ms
from workbench.run.spec import RunSpec
from workbench.sweeps.plan import table_key_of
from workbench.sweeps.repeat import repeat_lines
from workbench.sweeps.stretches import on_stretches

if TYPE_CHECKING:
    from workbench.tracking.store import Store


class Concluded(NamedTuple):
    study: Study
    comparisons: list[Comparison]


class Journal:
    def __init__(
        self,
        store: "Store",
        study: str,
        kind: CommandKind,
        execution: Execution,
        asked: Sequence[tuple[RunSpec, Dataset]],
        cautions: Mapping[str, Collection[Note]],
    ) -> None:
        """Stores the start. Report settings that are not given stay as the study has them."""
        self._store, self._name = store, study
        self._datasets = {table_key_of(dataset): dataset for dataset in {d: None for _, d in asked}}
        store.open_study(study, {})
        earlier = [c.report for c in Study(study, store).commands if c.finished_ms]
        before, given = earlier[-1] if earlier else ReportSettings(), execution.report
        report = ReportSettings(
            given.question or before.question,
            before.rank_by if given.rank_by == "auto" else given.rank_by,
            given.hold or before.hold,
        )
        common = {"study": study} | _changed("report", report, ReportSettings())
        common |= _changed("fit", execution.fit, FitSpec()) if kind == "fit" else {}
        libraries = [
            f"{name} {version(name)}" for name in ("numpy", "numba", "mlflow", "hydra-core")
        ]
        sources = {dataset: spec.data.path or dataset.name for spec, dataset in asked}
        self._command = Command(
            id=new_run_id(),
            kind=kind,
            tables={key: sources[dataset] for key, dataset in self._datasets.items()},
            report=report,
            repeat=repeat_lines(kind, [spec for spec, _ in asked], common),
            versions=", ".join(
                [f"bp-workbench {__version__}", f"Python {platform.python_version()}", *libraries]
            ),
            cautions={key: list(cautions.get(key, ())) for key in self._datasets},
        )
        self._write({})

    def _write(self, files: Mapping[str, bytes]) -> None:
        """The command's own file goes last, so that it never points at what is not there."""
        if files:
            self._store.write_shared_files(self._name, files)
        record = {names.command_file(self._command.id): to_json(self._command)}
        self._store.write_shared_files(self._name, record)

    def _study(self) -> Study:
        tables = {dataset.table.digest: dataset.table for dataset in self._datasets.values()}
        return Study(self._name, self._store, lambda run: tables.get(run[names.DATA_DIGEST]))

    def _finish(self, findings: Findings, ranked: Collection[str], chosen: dict[str, str]) -> None:
        self._command = command = replace(self._command, finished_ms=now_ms(), chosen=chosen)
        files = {
            names.findings_file(command.id): to_json(findings),
            names.ranked_file(command.id): "\n".join(ranked).encode(),
        }
        self._write(files)

    def conclude_run(self, run_id: str) -> tuple[pd.Series, Findings]:
        study, table = self._study(), self._command.table
        found = self._store.find_run(run_id)
        assert found, "it has just been stored"
        study.all_runs = in_current_format(
            found[1].to_frame().T.infer_objects().assign(deleted=False)
        )
        findings = findings_on(study, run_id, cautions=self._command.cautions[table])
        self._finish(findings, [found[1][names.IDENTITY]], {table: run_id})
        return found[1], findings

    def conclude_sweep(self, own: Collection[str], whole: Collection[str]) -> Concluded:
        """Ranks its `own` identities with those of earlier sweeps and runs that are `whole`."""
        study, command = self._study(), self._command
        runs = study.runs
        runs = runs[(runs[names.ORIGIN] != "fit") | runs[names.IDENTITY].isin(own)]
        kept = runs[names.IDENTITY].isin(whole) | (runs["status"] == "FAILED")
        kept |= runs["run_id"].isin(
            list(filter(self._is_readable, runs["run_id"][runs["deleted"]]))
        )
        cautions = list(command.cautions[command.table])
        if lost := int((~kept).sum()):
            text = f"Not ranked, since their files are lost: {counted(lost, 'earlier run')}."
            cautions.append(Note("lost_runs", f"{text} Repeat the commands that trained them."))
        comparisons = self._compared(study, runs[kept])
        contests = [comparison.contest for comparison in comparisons]
        chosen = {table: run for table in command.tables if (run := choose(contests, table, own))}
        if run_id := chosen.get(command.table):
            cautions += on_stretches(self._store, run_id, self._datasets[command.table])
        findings = findings_on(study, run_id, comparisons, cautions)
        self._finish(findings, runs[kept][names.IDENTITY].tolist(), chosen)
        return Concluded(study, comparisons)

    def conclude_fit(self, findings: Findings, ranked: Collection[str]) -> Concluded:
        study = self._study()
        comparisons = self._compared(
            study, study.all_runs[study.all_runs[names.IDENTITY].isin(ranked)]
        )
        findings = replace(findings, rankings=rankings(comparisons))
        self._finish(
            findings,
            ranked,
            {self._command.table: findings.chosen.run_id} if findings.chosen else {},
        )
        return Concluded(study, comparisons)

    def _compared(self, study: Study, runs: pd.DataFrame) -> list[Comparison]:
        command = self._command
        return list(map(compare, contests_of({study: runs}, command.report.rank_by, command.table)))

    def _is_readable(self, run_id: str) -> bool:
        try:
            return bool(next(self._store.artifacts([run_id], names.CONFIG_FILE)))
        except StoreError:
            return False


def _changed(group: str, settings: object, defaults: object) -> dict[str, object]:
    usual = vars(defaults)
    return {f"{group}.{key}": value for key, value in vars(settings).items() if value != usual[key]}
