"""Inserting whole runs, many rows to a statement."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain

import numpy as np
import sqlalchemy as sa

from workbench.run.record import RunRecord
from workbench.tracking.artifacts import run_location
from workbench.tracking.backend import Experiment, all_tags, user

Columns = Mapping[str, Sequence[object]]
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
        pairs = [pairs_of(run) for run in records]
        columns = {
            "run_uuid": _repeated([run.run_id for run in records], map(len, pairs)),
            "key": list(chain.from_iterable(pairs)),
            "value": list(chain.from_iterable(map(dict.values, pairs))),
        }
        _insert(connection, tables[name], columns)
    points, last = _points(records, connection.dialect.name)
    _insert(connection, tables["metrics"], points)
    latest = {name: [column[row] for row in last] for name, column in points.items()}
    _insert(connection, tables["latest_metrics"], latest)


def _points(records: Sequence[RunRecord], dialect: str) -> tuple[Columns, list[int]]:
    """Every result and curve point, and the row at which each series ends."""
    keys: list[str] = []
    steps: list[int] = []
    values: list[float] = []
    lengths: list[int] = []
    counts = []
    for run in records:
        epochs = run.steps.tolist()
        # In the order of the table's key, each row goes at its end.
        results = dict(sorted(run.results.items()))
        curves = dict(sorted(run.curves.items())) if epochs else {}
        keys += [*results, *curves]
        lengths += [1] * len(results) + [len(epochs)] * len(curves)
        steps += [0] * len(results) + epochs * len(curves)
        values += results.values()
        for curve in curves.values():
            values += curve.tolist()
        counts.append(len(results) + len(epochs) * len(curves))
    numbers = np.array(values, dtype=np.float64)
    points: Columns = {
        "run_uuid": _repeated([run.run_id for run in records], counts),
        "key": _repeated(keys, lengths),
        "step": steps,
        "timestamp": _repeated([run.end_ms for run in records], counts),
        "value": np.nan_to_num(numbers).tolist(),
        # sqlite3 binds an int several times faster than a bool.
        "is_nan": np.isnan(numbers).astype(int if dialect == "sqlite" else bool).tolist(),
    }
    return points, [end - 1 for end in accumulate(lengths)]


def _repeated(items: Sequence[object], counts: Iterable[int]) -> list[object]:
    return np.array(items, dtype=object).repeat(list(counts)).tolist()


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


def _insert(connection: sa.Connection, table: sa.Table, columns: Columns) -> None:
    quote = connection.dialect.identifier_preparer.quote
    head = f"INSERT INTO {table.name} ({', '.join(quote(table.c[c].name) for c in columns)})"
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    width, rows = len(columns), len(columns["key"])
    marks = f"({', '.join([mark] * width)})"
    cells: list[object] = [None] * (rows * width)
    for position, column in enumerate(columns.values()):
        cells[position::width] = column
    start, size = 0, _ROWS_PER_STATEMENT
    while start < rows:
        # Halving keeps the statements few enough for the driver to compile each only once.
        while size > rows - start:
            size //= 2
        values = tuple(cells[start * width : (start + size) * width])
        connection.exec_driver_sql(f"{head} VALUES {', '.join([marks] * size)}", values)
        start += size
