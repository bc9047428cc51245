"""SQLite and PostgreSQL stores, read and written directly."""

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from workbench.errors import StoreError
from workbench.run import names
from workbench.run.record import RunRecord, now_ms
from workbench.tracking import artifacts, lost, moving, schema
from workbench.tracking.backend import (
    FAILED,
    FINISHED,
    REPLACED,
    RESULT_PREFIXES,
    Experiment,
    ReadOnlyError,
    StoredRun,
)
from workbench.tracking.bulk import insert_runs
from workbench.tracking.database import Database

_WORKSPACE = "default"
_IDS_PER_QUERY = 500
_RUNS_WORTH_ANALYSING = 50


class _Files(NamedTuple):
    location: str
    tags: dict[str, str]  # those that say which files to expect

    def are_whole(self) -> bool:
        return lost.is_whole(self.tags, partial(artifacts.file_size, self.location))


class SqlBackend:
    def __init__(self, uri: str, create: bool) -> None:
        self._database = Database(uri)
        self.read_only = self._database.read_only
        self._written = 0
        # By experiment id: its update time after our last write, and the identities it held.
        self._seen: dict[str, tuple[int, set[str]]] = {}
        self._old_roots: set[str] = set()
        try:
            schema.prepare(self._database, create)
            self._tables = self._database.tables
            self._experiments, self._runs = self._tables["experiments"], self._tables["runs"]
            self._root = artifacts.artifact_root(uri)
            if self._database.is_sqlite:
                self._follow_move()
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
            key: Any = connection.execute(insert).inserted_primary_key
            (number,) = key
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

    def delete_experiment_tags(self, experiment: Experiment, keys: Collection[str]) -> None:
        tags = self._tables["experiment_tags"]
        ours = tags.c.experiment_id == int(experiment.id)
        with self._database.transaction() as connection:
            connection.execute(sa.delete(tags).where(ours, tags.c.key.in_(keys)))

    def set_run_tag(self, run_id: str, key: str, value: str) -> None:
        self._set_tags("tags", "run_uuid", run_id, {key: value})

    def restore(self, run_id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                sa.update(self._runs)
                .where(self._runs.c.run_uuid == run_id)
                .values(lifecycle_stage="active", deleted_time=None)
            )

    def finished(self, experiment: Experiment) -> dict[str, str]:
        query = self._identities(experiment).where(self._runs.c.status == FINISHED)
        rows = self._fetch(query.add_columns(*self._file_columns))
        with self._database.explained():
            return {
                identity: run_id
                for identity, run_id, _, *files in rows
                if self._files(*files).are_whole()
            }

    def write(self, experiment: Experiment, records: Sequence[RunRecord]) -> dict[str, str]:
        if self._database.read_only:
            raise ReadOnlyError(self._database.uri)
        new = {record.tags[names.IDENTITY]: record for record in records}
        run_ids = {identity: record.run_id for identity, record in new.items()}
        folders = artifacts.BatchFolders(experiment)
        with self._database.transaction() as connection:
            last_write, this_write = self._lock(connection, experiment)
            seen_at, held = self._seen.pop(experiment.id, (None, set()))
            # Tag values have no index, so search them only if an identity may be taken.
            if seen_at != last_write:
                held = set(connection.scalars(self._identities(experiment)))
            if taken := {identity: new[identity] for identity in held.intersection(new)}:
                kept = self._keep_or_replace(connection, experiment, taken)
                run_ids |= kept
                new = {identity: new[identity] for identity in new if identity not in kept}
            if new:
                folders.remove_abandoned(lambda run_id: self._exists(connection, run_id))
                insert_runs(connection, self._tables, experiment, list(new.values()))
                folders.write(list(new.values()))
        folders.committed()
        held.update(new)
        self._seen[experiment.id] = (this_write, held)
        self._written += len(new)
        return run_ids

    def replace(self, experiment: Experiment, role: str, records: Sequence[RunRecord]) -> None:
        """The old runs go for good, or every report would make the store larger."""
        runs = self._runs.c
        ours = sa.and_(runs.experiment_id == int(experiment.id), self._tag(names.ROLE) == role)
        with self._database.transaction() as connection:
            self._lock(connection, experiment)
            old = connection.scalars(sa.select(runs.run_uuid).where(ours)).all()
            for start in range(0, len(old), _IDS_PER_QUERY):
                for name in ("metrics", "latest_metrics", "params", "tags", "runs"):
                    table, some = self._tables[name], old[start : start + _IDS_PER_QUERY]
                    connection.execute(sa.delete(table).where(table.c.run_uuid.in_(some)))
            if records:
                insert_runs(connection, self._tables, experiment, records)

    def runs(
        self,
        experiment: Experiment,
        *,
        run_id: str | None = None,
        role: str | None = None,
        deleted: bool = False,
    ) -> list[StoredRun]:
        runs, latest = self._runs.c, self._tables["latest_metrics"].c
        chosen = self._complete(experiment, deleted)
        if run_id:
            chosen &= runs.run_uuid == run_id
        if role:
            chosen &= self._tag(names.ROLE) == role
        fields = (runs.run_uuid, runs.status, runs.start_time, runs.name, runs.lifecycle_stage)
        query = sa.select(*fields, self._as_json("params"), self._as_json("tags")).where(chosen)
        found = {
            head[0]: StoredRun._make(
                (*head, json.loads(params), json.loads(tags), {}, stage != "active")
            )
            for *head, stage, params, tags in self._fetch(query)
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
            .where(tags.c.value.not_in(names.NOT_RUNS))
        )
        return count, last_ms

    def experiment_id_of(self, run_id: str) -> str | None:
        runs = self._runs.c
        rows = self._fetch(sa.select(runs.experiment_id).where(runs.run_uuid == run_id))
        return str(rows[0].experiment_id) if rows else None

    def read_artifacts(self, run_ids: Sequence[str], name: str) -> Iterator[bytes | None]:
        for start in range(0, len(run_ids), _IDS_PER_QUERY):
            some = run_ids[start : start + _IDS_PER_QUERY]
            known = self._files_of(some)
            for run_id in some:
                files = known.get(run_id)
                content = artifacts.read_file(files.location, name) if files else b""
                yield (
                    content if files and not lost.is_cut_short(files.tags, name, content) else None
                )

    def file_sizes(self, run_id: str, folder: str) -> dict[str, int]:
        files = self._files_of([run_id]).get(run_id)
        return artifacts.file_sizes(files.location, folder) if files else {}

    def write_artifacts(self, run_id: str, files: Mapping[str, bytes]) -> None:
        if self._database.read_only:
            raise ReadOnlyError(self._database.uri)
        location = self._files_of([run_id])[run_id].location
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

    def _follow_move(self) -> None:
        old_roots = moving.moved_roots(self._database, self.experiments(), self._root)
        if self._database.read_only:
            self._old_roots = old_roots
        else:
            moving.record_move(self._database, old_roots, self._root)

    def _fetch(self, query: sa.Executable) -> Sequence[Any]:
        with self._database.transaction() as connection:
            return connection.execute(query).all()

    def _complete(self, experiment: Experiment, deleted: bool = False) -> sa.ColumnElement[bool]:
        runs = self._runs.c
        return sa.and_(
            runs.experiment_id == int(experiment.id),
            sa.true() if deleted else runs.lifecycle_stage == "active",
            runs.status.in_([FINISHED, FAILED]),
        )

    def _identities(self, experiment: Experiment) -> sa.Select[Any, Any, Any]:
        runs, tags = self._runs, self._tables["tags"]
        return (
            sa.select(tags.c.value, runs.c.run_uuid, runs.c.status)
            .join_from(runs, tags, tags.c.run_uuid == runs.c.run_uuid)
            .where(self._complete(experiment), tags.c.key == names.IDENTITY)
            .where(tags.c.value != REPLACED)
        )

    def _tag(self, key: str) -> sa.ColumnElement[str]:
        tags = self._tables["tags"].alias().c
        is_it = sa.and_(tags.key == key, tags.run_uuid == self._runs.c.run_uuid)
        return sa.select(tags.value).where(is_it).scalar_subquery()

    def _as_json(self, table: str) -> sa.ColumnElement[str]:
        """A run's params or tags as one text, which is far quicker to fetch than a row each."""
        pairs = self._tables[table].c
        gather = sa.func.json_group_object if self._database.is_sqlite else sa.func.json_object_agg
        text = sa.func.coalesce(sa.cast(gather(pairs.key, pairs.value), sa.Text), "{}")
        return sa.select(text).where(pairs.run_uuid == self._runs.c.run_uuid).scalar_subquery()

    @cached_property
    def _file_columns(self) -> list[sa.ColumnElement[str]]:
        """The arguments of `_files`. Building them takes longer than a query does."""
        return [self._runs.c.artifact_uri, *map(self._tag, lost.TAGS)]

    def _files(self, location: str, *values: str | None) -> _Files:
        tags = {key: text for key, text in zip(lost.TAGS, values, strict=True) if text is not None}
        return _Files(moving.relocated(location, self._old_roots, self._root), tags)

    def _files_of(self, run_ids: Sequence[str]) -> dict[str, _Files]:
        owner = self._runs.c.run_uuid
        query = sa.select(owner, *self._file_columns).where(owner.in_(run_ids))
        return {run_id: self._files(*files) for run_id, *files in self._fetch(query)}

    def _exists(self, connection: sa.Connection, run_id: str) -> bool:
        return bool(
            connection.scalar(sa.select(sa.exists().where(self._runs.c.run_uuid == run_id)))
        )

    def _lock(self, connection: sa.Connection, experiment: Experiment) -> tuple[int, int]:
        """Make other writers wait. Returns the experiment's old and new update times."""
        updated = self._experiments.c.last_update_time
        own = self._experiments.c.experiment_id == int(experiment.id)
        update = sa.update(self._experiments).where(own)
        connection.execute(update.values({updated: updated}))  # RETURNING would need SQLite 3.35
        before = connection.scalar(sa.select(updated).where(own)) or 0
        after = max(before + 1, now_ms())
        connection.execute(update.values({updated: after}))
        return before, after

    def _keep_or_replace(
        self, connection: sa.Connection, experiment: Experiment, records: Mapping[str, RunRecord]
    ) -> dict[str, str]:
        """Deletes the failed and the damaged runs of these identities. Gives the others' ids."""
        tags = self._tables["tags"]
        query = self._identities(experiment).where(tags.c.value.in_(records))
        twins = connection.execute(query.add_columns(*self._file_columns))
        kept, replaced = {}, []
        for identity, run_id, status, *files in twins:
            is_sound = status == FINISHED and self._files(*files).are_whole()
            if is_sound or run_id == records[identity].run_id:
                kept[identity] = run_id
            else:
                replaced.append(run_id)
        # As the UI deletes: the runs stay until `mlflow gc` removes them.
        connection.execute(
            sa.update(self._runs)
            .where(self._runs.c.run_uuid.in_(replaced))
            .values(lifecycle_stage="deleted", deleted_time=now_ms())
        )
        connection.execute(
            sa.update(tags)
            .where(tags.c.key == names.IDENTITY, tags.c.run_uuid.in_(replaced))
            .values(value=REPLACED)
        )
        return kept

    def _set_tags(self, table: str, owner: str, owner_id: object, tags: Mapping[str, str]) -> None:
        upsert = sa.text(
            f'INSERT INTO {table} ("key", value, {owner}) VALUES (:key, :value, :owner) '
            f'ON CONFLICT ("key", {owner}) DO UPDATE SET value = excluded.value'
        )
        with self._database.transaction() as connection:
            for key, value in sorted(tags.items()):
                connection.execute(upsert, {"key": key, "value": value, "owner": owner_id})
