"""Studies in MLflow: run records go in, tables and files come out."""

import dataclasses
import re
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from workbench.errors import InputError, StoreError
from workbench.run import names
from workbench.run.record import RunRecord, now_ms
from workbench.spelling import suggest
from workbench.tracking import views
from workbench.tracking.address import display, redact, resolve_uri, scheme, ui_origin
from workbench.tracking.backend import FINISHED, Backend, Experiment
from workbench.tracking.frames import OWN_PREFIX, runs_frame, timestamps

_REPORT_FOLDER = "report"
_REPORT_PAGE = f"{_REPORT_FOLDER}/index.html"
_DESCRIPTION = "mlflow.note.content"
# MLflow's limits. SQLite would take more, and the study could then move to no other store.
_LONGEST_NAME = 250
_LONGEST_VALUE = 6000


def open_store(uri: str | None, *, create: bool = False) -> "Store":
    uri = resolve_uri(uri)
    if scheme(uri) in ("sqlite", "postgresql"):
        from workbench.tracking.sql import SqlBackend

        return Store(uri, SqlBackend(uri, create))
    from workbench.tracking.client import ClientBackend

    return Store(uri, ClientBackend(uri))


class Store:
    def __init__(self, uri: str, backend: Backend) -> None:
        self.uri = uri
        self._backend = backend
        self._summaries: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._backend.close()

    def studies(self) -> pd.DataFrame:
        """The studies that hold runs, the one most recently added to first."""
        rows = [
            (experiment.name, *self._backend.activity(experiment))
            for experiment in self._backend.experiments()
            if not experiment.deleted
        ]
        frame = pd.DataFrame([row for row in rows if row[1]], columns=["study", "runs", "updated"])
        frame["updated"] = timestamps(frame["updated"])
        return frame.sort_values(["updated", "study"], ascending=[False, True], ignore_index=True)

    def latest_study(self) -> str:
        studies = self.studies()
        if studies.empty:
            raise InputError(f"{display(self.uri)} holds no study yet. Run a sweep first.")
        return studies["study"].iloc[0]

    def open_study(self, study: str, notes: Mapping[str, str]) -> None:
        """Create the study if it is new, and add the notes to those it has."""
        if not study.strip() or _storable_text(study)[:_LONGEST_NAME] != study:
            raise InputError(f"study needs a name of 1 to {_LONGEST_NAME} ordinary characters.")
        if self._find(study) is None:
            self._backend.create_experiment(study)
        experiment = self._experiment(study)
        self._backend.set_experiment_tags(experiment, _storable(notes))
        self._summary(experiment)

    def notes(self, study: str) -> dict[str, str]:
        tags = self._backend.experiment_tags(self._experiment(study))
        return {key: value for key, value in tags.items() if key.startswith(OWN_PREFIX)}

    def identities(self, study: str) -> dict[str, str]:
        """The ids of the study's finished runs, by identity."""
        experiment = self._find(study)
        finished = self._backend.finished(experiment) if experiment else {}
        finished.pop(names.SUMMARY, None)
        return finished

    def write(self, study: str, records: Sequence[RunRecord]) -> dict[str, str]:
        """Store whole runs. Returns the id of the run that holds each record's identity.

        An identity that is already finished is skipped; one that had failed is replaced.
        """
        # Where a batch repeats an identity, a finished record wins.
        ranked = sorted(records, key=lambda record: record.status == FINISHED)
        distinct = {record.tags[names.IDENTITY]: record for record in ranked}
        cleaned = [
            dataclasses.replace(
                record,
                name=record.name[:_LONGEST_NAME],
                params=_storable(record.params),
                tags=_storable(record.tags),
            )
            for record in distinct.values()
        ]
        return self._backend.write(self._experiment(study), cleaned) if cleaned else {}

    def runs(self, study: str) -> pd.DataFrame:
        """A row per finished or failed run: its own fields, then params, tags and results."""
        return runs_frame(self._backend.runs(self._experiment(study)))

    def find_run(self, run_id: str) -> tuple[str, pd.Series] | None:
        """The run's study, and its row as `runs` gives it."""
        if not re.fullmatch("[0-9a-f]{32}", run_id):
            return None
        owner = self._backend.experiment_id_of(run_id)
        for experiment in self._backend.experiments():
            if experiment.id == owner and not experiment.deleted:
                frame = runs_frame(self._backend.runs(experiment, run_id))
                return (experiment.name, frame.iloc[0]) if len(frame) else None
        return None

    def artifacts(self, run_ids: Sequence[str], name: str) -> Iterator[bytes]:
        run_ids = list(run_ids)
        contents = self._backend.read_artifacts(run_ids, name)
        for run_id, content in zip(run_ids, contents, strict=True):
            if content is None:
                raise StoreError(
                    f"Run {run_id} has no {name}. If {display(self.uri)} was moved or copied, "
                    "its mlruns folder must go with it."
                )
            yield content

    def add_shared_files(self, study: str, files: Mapping[str, Callable[[], bytes]]) -> None:
        """Keep files once for the whole study. Only those that it lacks are made."""
        summary = self._summary(self._experiment(study))
        for name, make in files.items():
            if not self._backend.has_artifact(summary, name):
                self._backend.write_artifacts(summary, {name: make()})

    def shared_file(self, study: str, name: str) -> bytes | None:
        summary = self._existing_summary(self._experiment(study))
        return next(self._backend.read_artifacts([summary], name)) if summary else None

    def save_report(self, study: str, verdict: str, folder: Path) -> None:
        summary = self._summary(self._experiment(study))
        files = {
            f"{_REPORT_FOLDER}/{path.relative_to(folder).as_posix()}": path.read_bytes()
            for path in folder.rglob("*")
            if path.is_file()
        }
        self._backend.write_artifacts(summary, files)
        self._backend.set_run_tag(summary, _DESCRIPTION, _storable_text(views.as_markdown(verdict)))

    def run_link(self, study: str, run_id: str | None = None) -> str:
        """The address of a run, or of the study's runs, once `workbench ui` is running."""
        return ui_origin(self.uri) + views.route(self._experiment(study).id, run_id)

    def save_views(self, study: str) -> dict[str, str]:
        """Fit the UI's saved views to the study. Returns the route to each, and to the report."""
        experiment = self._experiment(study)
        tags = views.view_tags(self._backend.runs(experiment))
        self._backend.set_experiment_tags(experiment, tags)
        routes = {
            view: views.route(experiment.id, view=view)
            for view in (views.LEADERBOARD, views.CURVES)
        }
        summary = self._existing_summary(experiment)
        if summary and self._backend.has_artifact(summary, _REPORT_PAGE):
            routes[views.REPORT] = views.artifact_route(experiment.id, summary, _REPORT_PAGE)
        return routes

    def _find(self, study: str) -> Experiment | None:
        experiment = next((e for e in self._backend.experiments() if e.name == study), None)
        if experiment and experiment.deleted:
            raise StoreError(
                f"The study {study!r} was deleted in MLflow, which keeps its name taken. Choose "
                "another with study=NAME, or bring it back with `mlflow experiments restore "
                f"--experiment-id {experiment.id}`."
            )
        return experiment

    def _experiment(self, study: str) -> Experiment:
        experiment = self._find(study)
        if experiment is None:
            raise InputError(
                f"There is no study {study!r}. {suggest(study, self.studies()['study'])}"
            )
        return experiment

    def _existing_summary(self, experiment: Experiment) -> str | None:
        if experiment.id not in self._summaries:
            found = self._backend.finished(experiment, names.SUMMARY)
            if not found:
                return None
            self._summaries[experiment.id] = found[names.SUMMARY]
        return self._summaries[experiment.id]

    def _summary(self, experiment: Experiment) -> str:
        """The run that carries the study's shared files and report."""
        existing = self._existing_summary(experiment)
        return existing or self._backend.write(experiment, [_summary_record()])[names.SUMMARY]


def _summary_record() -> RunRecord:
    now = now_ms()
    return RunRecord(
        run_id=uuid.uuid4().hex,
        name="summary",
        status="FINISHED",
        start_ms=now,
        end_ms=now,
        params={},
        tags={
            names.ROLE: names.SUMMARY,
            names.IDENTITY: names.SUMMARY,
            names.FORMAT: str(names.FORMAT_VERSION),
        },
        results={},
        steps=np.empty(0, np.int64),
        curves={},
        artifacts={},
    )


def _storable(pairs: Mapping[str, str]) -> dict[str, str]:
    return {key: _storable_text(value) for key, value in pairs.items()}


def _storable_text(text: str) -> str:
    if not text.isprintable():  # a file name that is not valid Unicode, or a NUL in a message
        text = text.encode(errors="replace").decode().replace("\0", "?")
    return (redact(text) if "://" in text else text)[:_LONGEST_VALUE]
