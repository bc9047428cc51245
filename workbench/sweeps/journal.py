"""Records a command in its study: when it starts, and what it concluded when it ends."""

import platform
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import NamedTuple

import pandas as pd

from workbench import __version__
from workbench.analysis.choice import choose
from workbench.analysis.commands import (
    Command,
    cautions_on,
    concluding,
    in_current_format,
    without_cells,
)
from workbench.analysis.comparison import Comparison
from workbench.analysis.conclusion import compared, findings_on
from workbench.analysis.findings import Findings, to_json
from workbench.analysis.ranking import rankings
from workbench.analysis.study import Study
from workbench.analysis.versions import of_current_plugins, on_unused_metric
from workbench.data.columns import counted
from workbench.data.table import Table
from workbench.errors import StoreError
from workbench.notes import Note
from workbench.run import names
from workbench.run.record import new_run_id, now_ms
from workbench.sweeps.asked import Asked
from workbench.sweeps.runner import Outcome, keeps_data
from workbench.sweeps.stored_run import table_from_file
from workbench.sweeps.stretches import on_stretches
from workbench.tracking.address import scheme
from workbench.tracking.backend import StoredRun
from workbench.tracking.frames import runs_frame
from workbench.tracking.store import Store

_MANY_RUNS = 500  # fewer are read back sooner than a large store is counted


class Concluded(NamedTuple):
    study: Study
    comparisons: list[Comparison]


class Journal:
    def __init__(
        self, store: Store, study: str, asked: Asked, cautions: Mapping[str, Collection[Note]]
    ) -> None:
        """Stores the start. `cautions` are by table."""
        self._store, self._name, self._asked = store, study, asked
        self._keeps_data = keeps_data(asked.request.execution)
        store.open_study(study, {})
        self._is_new = not store.notes(study)
        self._before = Study(study, store).deciding
        report = asked.report_settings(self._before)
        self._command = Command(
            id=f"{new_run_id()}-{asked.kind}",
            kind=asked.kind,
            tables=asked.tables,
            report=report,
            repeat=asked.repeat(report),
            versions=_versions(),
            cautions={key: list(cautions.get(key, ())) for key in asked.tables},
            files=asked.files(),
            needs=asked.needs(),
            readings={key: d.reading for key, d in asked.datasets.items() if d.reading},
        )
        self._write({})

    def _write(self, files: Mapping[str, bytes]) -> Command:
        """The command's own file goes last, so that it never points at what is not there."""
        cautions = {key: self._storable(notes) for key, notes in self._command.cautions.items()}
        stored = replace(self._command, cautions=cautions)
        for batch in filter(None, (files, {names.command_file(stored.id): to_json(stored)})):
            self._store.write_shared_files(self._name, batch)
        return stored

    def _storable(self, cautions: list[Note]) -> list[Note]:
        return cautions if self._keeps_data else without_cells(cautions)

    def _study(self) -> Study:
        """Tables that were kept out of the store are this command's, or still in their files."""
        tables = {dataset.table.digest: dataset.table for dataset in self._asked.datasets.values()}

        def at_hand(run: pd.Series, file: str) -> Table | None:
            return tables.get(run[names.DATA_DIGEST]) or table_from_file(self._store, run, file)

        return Study(self._name, self._store, at_hand)

    def _finish(
        self, study: Study, findings: Findings, ranked: Collection[str], chosen: dict[str, str]
    ) -> None:
        self._command = command = replace(self._command, finished_ms=now_ms(), chosen=chosen)
        stored = replace(findings, cautions=self._storable(findings.cautions))
        files = {
            names.findings_file(command.id): to_json(stored),
            names.ranked_file(command.id): "\n".join(ranked).encode(),
        }
        record = self._write(files)
        # Its report is about this command, even if another has started in the study meanwhile.
        study.conclusion, study.findings = self._command, findings
        study.commands = [record if c.id == command.id else c for c in study.commands]

    @property
    def speaker(self) -> Command:
        """The command whose model is the study's, once this one has finished."""
        return concluding(self._name, [*self._before, self._command])

    def conclude_run(self, run_id: str) -> tuple[pd.Series, Findings]:
        study, command = self._study(), self._command
        if (found := self._store.find_run(run_id)) is None:
            raise StoreError(f"Run {run_id} was deleted as soon as it was stored. Train it again.")
        run = found[1]
        # The study's other runs and commands are not needed, and may be many.
        study.all_runs = in_current_format(run.to_frame().T.infer_objects().assign(deleted=False))
        study.commands = [command]
        findings = findings_on(study, run_id, cautions=command.cautions[command.table])
        chosen = {command.table: run_id} if findings.chosen else {}
        self._finish(study, findings, [run[names.IDENTITY]], chosen)
        return run, findings

    def conclude_sweep(self, outcome: Outcome) -> Concluded:
        """Ranks its own runs with those of the study's earlier sweeps and runs."""
        study, command, own = self._study(), self._command, self._asked.runs
        if self._holds_only(outcome.written):
            study.all_runs = runs_frame(outcome.written, deleted=True)
        sweeps = [c for c in study.commands if c.kind == "sweep" and c.finished_ms]
        before = set(study.ranked_by(sweeps[-1]) if sweeps else ())
        wanted = {*own, *before}
        runs = study.runs
        runs = runs[(runs[names.ORIGIN] != "fit") | runs[names.IDENTITY].isin(wanted)]
        wanted.update(runs[names.IDENTITY].tolist())
        if not runs[names.IDENTITY].isin(own).all():  # its own are known to be whole
            runs = study.whole(runs)
        lost = len(wanted.difference(runs[names.IDENTITY].tolist(), own))
        runs, on_plugins = of_current_plugins(runs, [set(own), before], command.report.rank_by)
        cautions = cautions_on(command.model_table, [*study.commands, command]) + on_plugins
        ranked = runs[names.IDENTITY].tolist()
        if lost:
            text = f"Not ranked, since their files are lost: {counted(lost, 'earlier run')}."
            cautions.append(Note("lost_runs", f"{text} Repeat the commands that trained them."))
        comparisons = compared({study: runs}, command.report.rank_by, command.model_table)
        contests = [comparison.contest for comparison in comparisons]
        cautions += on_unused_metric(contests, command.report.rank_by)
        chosen = {t: run for t in command.tables if (run := choose(contests, t, own))}
        if run_id := chosen.get(command.model_table):
            cautions += on_stretches(self._store, run_id, self._asked.datasets[command.table])
            won = next(c.runs for c in contests if c.runs["run_id"].eq(run_id).any())
            repeat = self._asked.repeat(command.report, won[names.IDENTITY])
            self._command = replace(command, repeat=repeat)
        findings = findings_on(study, run_id, comparisons, cautions, own)
        self._finish(study, findings, ranked, chosen)
        return Concluded(study, comparisons)

    def _holds_only(self, written: Sequence[StoredRun]) -> bool:
        """Then they need not be read back, which is most of the cost of concluding."""
        if len(written) < _MANY_RUNS or not self._is_new or scheme(self._store.uri) != "sqlite":
            return False
        studies = self._store.studies()
        return studies["runs"][studies["study"] == self._name].tolist() == [len(written)]

    def conclude_fit(self, findings: Findings, ranked: Collection[str]) -> Concluded:
        study, command = self._study(), self._command
        runs = study.all_runs[study.all_runs[names.IDENTITY].isin(ranked)]
        comparisons = compared({study: runs}, command.report.rank_by, command.table)
        chosen = {command.table: findings.chosen.run_id} if findings.chosen else {}
        self._finish(
            study, replace(findings, rankings=rankings(comparisons)), sorted(ranked), chosen
        )
        return Concluded(study, comparisons)


def _versions() -> str:
    libraries = [f"{name} {version(name)}" for name in ("numpy", "numba", "mlflow", "hydra-core")]
    return ", ".join(
        [f"bp-workbench {__version__}", f"Python {platform.python_version()}", *libraries]
    )
