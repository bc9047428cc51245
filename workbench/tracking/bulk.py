"""Inserting whole runs, many rows to a statement."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
import sqlalchemy as sa

from workbench.run.record import RunRecord
from workbench.tracking.artifacts import run_location
from workbench.tracking.backend import Experiment, all_tags, user

_ROWS_PER_STATEMENT = 1024


def insert_runs(
    connection: sa.Connection,
    tables: dict[str, sa.Table],
    experiment: Experiment,
    records: Sequence[RunRecord],
) -> None:
    """Leaves the rows that MLflow's own client would."""
    records = sorted(records, key=lambda record: record.run_id)
    connection.execute(sa.insert(tables["runs"]), [_run_row(experiment, run) for run in records])
    for name, pairs_of in (("params", lambda record: record.params), ("tags", all_tags)):
        rows = [(*pair, run.run_id) for run in records for pair in pairs_of(run).items()]
        _insert(connection, tables[name], ("key", "value", "run_uuid"), rows)
    points: list[tuple[object, ...]] = []
    latest = []
    for run in records:
        steps = run.steps.tolist()
        for key, value in sorted(run.results.items()):
            is_nan = bool(value != value)
            points.append((key, 0.0 if is_nan else float(value), is_nan, 0, run.end_ms, run.run_id))
            latest.append(points[-1])
        for key, curve in sorted(run.curves.items()) if steps else ():
            values, gaps = np.nan_to_num(curve).tolist(), np.isnan(curve).tolist()
            points += zip(repeat(key), values, gaps, steps, repeat(run.end_ms), repeat(run.run_id))
            latest.append(points[-1])
    columns = ("key", "value", "is_nan", "step", "timestamp", "run_uuid")
    _insert(connection, tables["metrics"], columns, points)
    _insert(connection, tables["latest_metrics"], columns, latest)


def _run_row(experiment: Experiment, record: RunRecord) -> dict[str, object]:
    return {
        "run_uuid": record.run_id,
        "experiment_id": int(experiment.id),
        "name": record.name,
        "status": record.status,
        "start_time": record.start_ms,
        "end_time": record.end_ms,
        "user_id": user(),
        "artifact_uri": run_location(experiment, record.run_id),
        "lifecycle_stage": "active",
        "source_type": "UNKNOWN",
        "source_name": "",
        "source_version": "",
        "entry_point_name": "",
    }


def _insert(
    connection: sa.Connection,
    table: sa.Table,
    columns: Sequence[str],
    rows: Sequence[tuple[object, ...]],
) -> None:
    quote = connection.dialect.identifier_preparer.quote
    head = f"INSERT INTO {table.name} ({', '.join(quote(table.c[c].name) for c in columns)})"
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    marks = f"({', '.join([mark] * len(columns))})"
    start, size = 0, _ROWS_PER_STATEMENT
    while start < len(rows):
        # Halving keeps the statements few enough for the driver to compile each only once.
        while size > len(rows) - start:
            size //= 2
        values = tuple(chain.from_iterable(rows[start : start + size]))
        connection.exec_driver_sql(f"{head} VALUES {', '.join([marks] * size)}", values)
        start += size
