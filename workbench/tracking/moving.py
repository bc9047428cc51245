"""MLflow stores absolute artifact locations. This mends them after a folder is moved or copied."""

from pathlib import Path

import sqlalchemy as sa

from workbench.tracking import artifacts
from workbench.tracking.backend import Experiment
from workbench.tracking.database import Database

_LOCATION_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def moved_roots(database: Database, experiments: list[Experiment], root: Path) -> set[str]:
    """The folders whose runs are now found in `root`."""
    return {
        experiment.artifact_location.removesuffix(experiment.id)
        for experiment in experiments
        if _has_moved(database, experiment, root / experiment.id)
    }


def relocated(location: str, old_roots: set[str], root: Path) -> str:
    """For a read-only database, in which the move cannot be recorded."""
    for old in old_roots:
        if location.startswith(old):
            return f"{root.as_uri()}/{location.removeprefix(old)}"
    return location


def record_move(database: Database, old_roots: set[str], root: Path) -> None:
    """Point at `root` every location under one of the old folders."""
    for old in old_roots:
        with database.transaction() as connection:
            for table, name in _LOCATION_COLUMNS:
                column = sa.column(name, sa.String)
                connection.execute(
                    sa.update(sa.table(table, column))
                    .where(sa.func.substr(column, 1, len(old)) == old)
                    .values({name: sa.literal(f"{root.as_uri()}/") + _after(column, len(old))})
                )


def _after(column: sa.ColumnClause[str], length: int) -> sa.ColumnElement[str]:
    return sa.func.substr(column, length + 1, type_=sa.String)


def _has_moved(database: Database, experiment: Experiment, here: Path) -> bool:
    location = experiment.artifact_location
    if not (artifacts.is_local(location) and location.endswith(f"/{experiment.id}")):
        return False
    if artifacts.local_folder(location) == here or not here.is_dir():
        return False
    # Run ids are unique, so one run's folder proves that `here` is this experiment's.
    runs = database.tables["runs"]
    query = sa.select(runs.c.run_uuid).where(runs.c.experiment_id == int(experiment.id))
    with database.transaction() as connection:
        return any((here / run_id).is_dir() for run_id in connection.scalars(query).all())
