"""Creating a database, and bringing an older one to the schema that the writer knows."""

import shutil
import sqlite3
import sys
import tempfile
import zlib
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock
from platformdirs import user_cache_path

from workbench.errors import StoreError
from workbench.tracking.address import display, sqlite_file, sqlite_uri
from workbench.tracking.artifacts import artifact_root, replace_files
from workbench.tracking.database import Database

REVISION = "a8f7c2d654e9"  # that of MLflow 3.19
_LONGEST_LOCATION = 200  # of runs.artifact_uri; SQLite does not enforce it
_POSTGRES_LOCK = zlib.crc32(b"workbench.schema")


def prepare(database: Database, create: bool) -> None:
    """Leave the database at `REVISION`, or say why that cannot be done."""
    with database.explained():
        if database.is_sqlite:
            _prepare_sqlite(database, create)
        else:
            _prepare_postgres(database, create)


def check_root_fits(root: Path) -> None:
    if len(f"{root.as_uri()}/{'0' * 10}/{'0' * 32}/artifacts") > _LONGEST_LOCATION:
        raise StoreError(
            f"The path {root} is too long for PostgreSQL to record a run's files under it. "
            "Start the study from a folder with a shorter path."
        )


def _prepare_sqlite(database: Database, create: bool) -> None:
    path = sqlite_file(database.uri)
    if _is_absent(path):
        if not create:
            raise _no_store(database)
        with _lock(database):
            if _is_absent(path):
                _create_sqlite(path, artifact_root(database.uri))
    if (revision := _revision(database)) is None:
        raise StoreError(
            f"{path} is not a complete MLflow database. Move it away, or set tracking.uri."
        )
    if revision != REVISION:
        _refuse_newer(database, revision)
        with _lock(database):
            if _revision(database) == revision:
                _migrate_sqlite(path, revision)
    if create:
        _use_write_ahead_log(database)


def _prepare_postgres(database: Database, create: bool) -> None:
    if _revision(database) is None:
        if not create:
            raise _no_store(database)
        check_root_fits(artifact_root(database.uri))
        with database.transaction() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
            if _revision(database) is None:
                _let_mlflow_create(database.uri, artifact_root(database.uri))
    if (revision := _revision(database)) != REVISION:
        _refuse_newer(database, revision)
        raise StoreError(
            f"{display(database.uri)} was made by an older MLflow. Back it up with pg_dump, "
            "then run `mlflow db upgrade` on it."
        )


def _is_absent(path: Path) -> bool:
    return not path.exists() or path.stat().st_size == 0


def _no_store(database: Database) -> StoreError:
    return StoreError(
        f"There is no store at {display(database.uri)}. Run a sweep first, or name the store "
        "with tracking.uri=…"
    )


def _lock(database: Database) -> FileLock:
    return FileLock(artifact_root(database.uri) / ".lock")


def _revision(database: Database) -> str | None:
    with database.transaction() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))


def _refuse_newer(database: Database, revision: str | None) -> None:
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    scripts = ScriptDirectory.from_config(_get_alembic_config(""))
    if revision not in {script.revision for script in scripts.walk_revisions(head=REVISION)}:
        raise StoreError(
            f"{display(database.uri)} belongs to a newer MLflow than this workbench knows "
            f"(schema {revision}, not {REVISION}). Upgrade the workbench, or serve the store "
            "with `mlflow server` and set tracking.uri to its http address."
        )


def _use_write_ahead_log(database: Database) -> None:
    """Without it, a UI that is reading blocks the writer. Stock MLflow leaves it off."""
    with database.transaction() as connection:
        if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
            with _lock(database):  # SQLite fails at once if two processes switch together
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _create_sqlite(path: Path, root: Path) -> None:
    draft = _draft_of(path)
    draft.write_bytes(_empty_database())
    with closing(sqlite3.connect(draft)) as connection:
        with connection:
            connection.execute(
                "UPDATE experiments SET artifact_location = ?", [(root / "0").as_uri()]
            )
        # Larger pages make bulk writes about a tenth faster.
        connection.executescript("PRAGMA page_size = 16384; VACUUM; PRAGMA journal_mode = WAL")
    _remove_logs(path)
    draft.replace(path)


def _draft_of(path: Path) -> Path:
    draft = path.with_name(f"{path.name}.new")
    _remove_logs(draft)
    return draft


def _remove_logs(path: Path) -> None:
    """Those of a deleted or abandoned database would be replayed into its successor."""
    for suffix in ("-wal", "-shm", "-journal"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _empty_database() -> bytes:
    """MLflow takes seconds to build one, so it is kept in the user's cache."""
    cache = user_cache_path() / "bp-workbench"
    kept = cache / f"mlflow-{REVISION}.db"
    with suppress(OSError):
        return kept.read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch) / kept.name
        _let_mlflow_create(sqlite_uri(built), Path(scratch))
        content = built.read_bytes()
    with suppress(OSError):  # the cache only saves time
        replace_files(cache.absolute().as_uri(), {kept.name: content})
    return content


def _let_mlflow_create(uri: str, root: Path) -> None:
    from mlflow.store.db.utils import _initialize_tables
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    engine = sa.create_engine(uri)
    _initialize_tables(engine)
    engine.dispose()
    # Opening it adds the default workspace and experiment.
    SqlAlchemyStore(uri, root.as_uri()).engine.dispose()


def _migrate_sqlite(path: Path, revision: str) -> None:
    """MLflow's migration does not survive a kill, so it works on a copy."""
    from mlflow.store.db.utils import _upgrade_db

    backup = path.with_name(f"{path.name}.{revision}.backup")
    draft = _draft_of(path)
    print(f"Upgrading {path} for this MLflow. {backup.name} keeps the old one.", file=sys.stderr)
    _copy_database(path, backup)
    shutil.copyfile(backup, draft)
    engine = sa.create_engine(sqlite_uri(draft))
    _upgrade_db(engine)
    engine.dispose()
    _copy_database(draft, path)
    draft.unlink()


def _copy_database(source: Path, target: Path) -> None:
    """One transaction on the target, and it includes what is still in the source's log."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)
