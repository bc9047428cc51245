"""SQLite and PostgreSQL stores, read and written directly."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from workbench.errors import StoreError
from workbench.run import names
from workbench.run.record import RunRecord, now_ms
from workbench.tracking import artifacts, schema
from workbench.tracking.backend import (
    FAILED,
    FINISHED,
    RESULT_PREFIXES,
    Experiment,
    StoredRun,
)
from workbench.tracking.bulk import insert_runs
from workbench.tracking.database import Database
from workbench.tracking.moving import follow_move

_WORKSPACE = "default"
_IDS_PER_QUERY = 500
_RUNS_WORTH_ANALYSING = 50


class SqlBackend:
    def __init__(self, uri: str, create: bool) -> None:
        self._database = Database(uri)
        self._written = 0
        # By experiment id: its update time after our last write, and the identities it held.
        self._seen: dict[str, tuple[int, set[str]]] = {}
        try:
            schema.prepare(self._database, create)
            self._tables = self._database.tables
            self._experiments, self._runs = self._tables["experiments"], self._tables["runs"]
            self._root = artifacts.artifact_root(uri)
            if self._database.is_sqlite:
                follow_move(self._database, self.experiments(), self._root)
        except BaseException:
            self._database.close()
            raise

    def experiments(self) -> list[Experiment]:
        query = sa.select(self._experiments).where(self._experiments.c.workspace == _WORKSPACE)
        return [
            Experiment(
                id=str(row.experiment_id),
                name=row.name,
                artifact_location=row.artifact_location,
                created_ms=row.creation_time,
                deleted=row.lifecycle_stage != "active",
            )
            for row in self._fetch(query)
        ]

    def create_experiment(self, name: str) -> None:
        if not self._database.is_sqlite:
            schema.check_root_fits(self._root)
        table, now = self._experiments, now_ms()
        insert = sa.insert(table).values(
            name=name, lifecycle_stage="active", creation_time=now, last_update_time=now
        )
        with (
            self._database.explained(),
            suppress(sa.exc.IntegrityError),
            self._database.engine.begin() as connection,
        ):
            number = connection.execute(insert.returning(table.c.experiment_id)).scalar_one()
            connection.execute(
                sa.update(table)
                .where(table.c.experiment_id == number)
                .values(artifact_location=(self._root / str(number)).as_uri())
            )

    def experiment_tags(self, experiment: Experiment) -> dict[str, str]:
        tags = self._tables["experiment_tags"].c
        query = sa.select(tags.key, tags.value).where(tags.experiment_id == int(experiment.id))
        return {row.key: row.value for row in self._fetch(query)}

    def set_experiment_tags(self, experiment: Experiment, tags: Mapping[str, str]) -> None:
        self._set_tags("experiment_tags", "experiment_id", int(experiment.id), tags)

    def set_run_tag(self, run_id: str, key: str, value: str) -> None:
        self._set_tags("tags", "run_uuid", run_id, {key: value})

    def finished(self, experiment: Experiment, identity: str | None = None) -> dict[str, str]:
        query = self._identities(experiment).where(self._runs.c.status == FINISHED)
        if identity is not None:
            query = query.where(self._tables["tags"].c.value == identity)
        return {identity: run_id for identity, run_id, _ in self._fetch(query)}

    def write(self, experiment: Experiment, records: Sequence[RunRecord]) -> dict[str, str]:
        new = {record.tags[names.IDENTITY]: record for record in records}
        run_ids = {identity: record.run_id for identity, record in new.items()}
        folders = artifacts.BatchFolders(experiment)
        with self._database.transaction() as connection:
            last_write, this_write = self._lock(connection, experiment)
            seen_at, held = self._seen.pop(experiment.id, (None, set()))
            # Tag values have no index, so search them only if an identity may be taken.
            if seen_at != last_write or not held.isdisjoint(new):
                held, replaced = set(), []
                for identity, run_id, status in connection.execute(self._identities(experiment)):
                    held.add(identity)
                    if identity in new and (status == FINISHED or run_id == new[identity].run_id):
                        run_ids[identity] = run_id
                        del new[identity]
                    elif identity in new:
                        replaced.append(run_id)
                self._delete(connection, replaced)
            if new:
                folders.remove_abandoned(lambda run_id: self._exists(connection, run_id))
                insert_runs(connection, self._tables, experiment, list(new.values()))
                folders.write(list(new.values()))
        folders.committed()
        held.update(new)
        self._seen[experiment.id] = (this_write, held)
        self._written += len(new)
        return run_ids

    def runs(self, experiment: Experiment, run_id: str | None = None) -> list[StoredRun]:
        runs, latest = self._runs.c, self._tables["latest_metrics"].c
        chosen = self._complete(experiment) & (runs.run_uuid == run_id if run_id else sa.true())
        fields = (runs.run_uuid, runs.status, runs.start_time, runs.name)
        query = sa.select(*fields, self._as_json("params"), self._as_json("tags")).where(chosen)
        found = {
            run_id: StoredRun(run_id, status, start, name, json.loads(params), json.loads(tags), {})
            for run_id, status, start, name, params, tags in self._fetch(query)
        }
        # SQLite would round these to 15 digits in JSON.
        values = sa.select(latest.run_uuid, latest.key, latest.value, latest.is_nan).where(
            latest.run_uuid.in_(sa.select(runs.run_uuid).where(chosen))
        )
        with self._database.transaction() as connection:
            for owner, key, value, is_nan in connection.execute(values):
                if owner in found and key.startswith(RESULT_PREFIXES):
                    found[owner].results[key] = math.nan if is_nan else value
        return list(found.values())

    def activity(self, experiment: Experiment) -> tuple[int, int | None]:
        tags = self._tables["tags"]
        [(count, last_ms)] = self._fetch(
            sa.select(sa.func.count(), sa.func.max(self._runs.c.end_time))
            .join_from(self._runs, tags, tags.c.run_uuid == self._runs.c.run_uuid)
            .where(self._complete(experiment), tags.c.key == names.ROLE)
            .where(tags.c.value != names.SUMMARY)
        )
        return count, last_ms

    def experiment_id_of(self, run_id: str) -> str | None:
        runs = self._runs.c
        rows = self._fetch(sa.select(runs.experiment_id).where(runs.run_uuid == run_id))
        return str(rows[0].experiment_id) if rows else None

    def read_artifacts(self, run_ids: Sequence[str], name: str) -> Iterator[bytes | None]:
        for start in range(0, len(run_ids), _IDS_PER_QUERY):
            some = run_ids[start : start + _IDS_PER_QUERY]
            locations = self._locations(some)
            for run_id in some:
                yield artifacts.read_file(locations[run_id], name) if run_id in locations else None

    def has_artifact(self, run_id: str, name: str) -> bool:
        return (artifacts.local_folder(self._locations([run_id])[run_id]) / name).exists()

    def write_artifacts(self, run_id: str, files: Mapping[str, bytes]) -> None:
        location = self._locations([run_id])[run_id]
        artifacts.check_not_gone(artifacts.local_folder(location).parent.parent)
        with self._database.explained():
            artifacts.replace_files(location, files)

    def close(self) -> None:
        # Without statistics, SQLite finds one run's curve by scanning that of every run.
        if self._database.is_sqlite and self._written >= _RUNS_WORTH_ANALYSING:
            with suppress(StoreError), self._database.transaction() as connection:
                connection.exec_driver_sql("PRAGMA analysis_limit = 2000")
                connection.exec_driver_sql("ANALYZE")
        self._database.close()

    def _fetch(self, query: sa.Executable) -> Sequence[Any]:
        with self._database.transaction() as connection:
            return connection.execute(query).all()

    def _complete(self, experiment: Experiment) -> sa.ColumnElement[bool]:
        runs = self._runs.c
        return sa.and_(
            runs.experiment_id == int(experiment.id),
            runs.lifecycle_stage == "active",
            runs.status.in_([FINISHED, FAILED]),
        )

    def _identities(self, experiment: Experiment) -> sa.Select[Any, Any, Any]:
        runs, tags = self._runs, self._tables["tags"]
        return (
            sa.select(tags.c.value, runs.c.run_uuid, runs.c.status)
            .join_from(runs, tags, tags.c.run_uuid == runs.c.run_uuid)
            .where(self._complete(experiment), tags.c.key == names.IDENTITY)
        )

    def _as_json(self, table: str) -> sa.ColumnElement[str]:
        """A run's params or tags as one text, which is far quicker to fetch than a row each."""
        pairs = self._tables[table].c
        gather = sa.func.json_group_object if self._database.is_sqlite else sa.func.json_object_agg
        text = sa.func.coalesce(sa.cast(gather(pairs.key, pairs.value), sa.Text), "{}")
        return sa.select(text).where(pairs.run_uuid == self._runs.c.run_uuid).scalar_subquery()

    def _locations(self, run_ids: Sequence[str]) -> dict[str, str]:
        runs = self._runs.c
        query = sa.select(runs.run_uuid, runs.artifact_uri).where(runs.run_uuid.in_(run_ids))
        return dict(self._fetch(query))

    def _exists(self, connection: sa.Connection, run_id: str) -> bool:
        return bool(
            connection.scalar(sa.select(sa.exists().where(self._runs.c.run_uuid == run_id)))
        )

    def _lock(self, connection: sa.Connection, experiment: Experiment) -> tuple[int, int]:
        """Make other writers wait. Returns the experiment's old and new update times."""
        updated = self._experiments.c.last_update_time
        update = sa.update(self._experiments).where(
            self._experiments.c.experiment_id == int(experiment.id)
        )
        before = connection.scalar(update.values({updated: updated}).returning(updated)) or 0
        after = max(before + 1, now_ms())
        connection.execute(update.values({updated: after}))
        return before, after

    def _delete(self, connection: sa.Connection, run_ids: Sequence[str]) -> None:
        """As the UI deletes: the runs can be restored until `mlflow gc` removes them."""
        if run_ids:
            connection.execute(
                sa.update(self._runs)
                .where(self._runs.c.run_uuid.in_(run_ids))
                .values(lifecycle_stage="deleted", deleted_time=now_ms())
            )

    def _set_tags(self, table: str, owner: str, owner_id: object, tags: Mapping[str, str]) -> None:
        upsert = sa.text(
            f'INSERT INTO {table} ("key", value, {owner}) VALUES (:key, :value, :owner) '
            f'ON CONFLICT ("key", {owner}) DO UPDATE SET value = excluded.value'
        )
        with self._database.transaction() as connection:
            for key, value in sorted(tags.items()):
                connection.execute(upsert, {"key": key, "value": value, "owner": owner_id})
