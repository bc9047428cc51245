"""A connection to an MLflow database, with failures turned into plain messages."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import sqlalchemy as sa

from workbench.errors import StoreError
from workbench.tracking.address import redact, scheme
from workbench.tracking.backend import store_failure

_LOCK_WAIT_SECONDS = 60
_CONNECT_SECONDS = 5
_CACHE_KIB = 32_768
_TABLES = ("experiments", "experiment_tags", "runs", "params", "tags", "metrics", "latest_metrics")


class Database:
    def __init__(self, uri: str) -> None:
        self.uri = uri
        self.is_sqlite = scheme(uri) == "sqlite"
        if self.is_sqlite:
            self.engine = sa.create_engine(uri, connect_args={"timeout": _LOCK_WAIT_SECONDS})
            sa.event.listen(self.engine, "connect", _tune_sqlite)
            return
        try:
            self.engine = sa.create_engine(
                uri, connect_args={"connect_timeout": _CONNECT_SECONDS}, pool_pre_ping=True
            )
        except ImportError as error:
            raise StoreError(
                f"PostgreSQL needs a driver ({error}). Install the postgres extra: "
                "pip install '.[postgres]' in the workbench's folder."
            ) from None
        except (ValueError, sa.exc.ArgumentError):
            raise StoreError(f"tracking.uri is not a valid address: {redact(uri)}") from None

    @cached_property
    def tables(self) -> dict[str, sa.Table]:
        """MLflow's tables, read from the database: importing its models takes seconds."""
        metadata = sa.MetaData()
        with self.transaction() as connection:
            metadata.reflect(connection, only=_TABLES, resolve_fks=False)
        return dict(metadata.tables)

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """SQLite takes its write lock at the first statement that changes something."""
        with self.explained(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.DBAPIError, sqlite3.Error, OSError) as error:
            raise store_failure(self.uri, getattr(error, "orig", error)) from None

    def close(self) -> None:
        self.engine.dispose()


def _tune_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # With a write-ahead log, NORMAL cannot corrupt the file, and spares a disk flush per commit.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
