"""How a new SQLite store lays out MLflow's largest tables.

MLflow keeps each curve point in a table and three indexes. A table sorted by run does the work of
all four, in a quarter of the space and time. Columns, constraints and names stay MLflow's.
"""

import re
import sqlite3

# Each holds the columns of MLflow's primary key, in another order.
_PRIMARY_KEYS = {
    "metrics": ("run_uuid", '"key"', "step", "timestamp", "value", "is_nan"),
    "latest_metrics": ("run_uuid", '"key"'),
    "params": ("run_uuid", '"key"'),
    "tags": ("run_uuid", '"key"'),
}


def sort_by_run(connection: sqlite3.Connection) -> None:
    """Recreates the tables, which must be empty."""
    definitions = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND type = ? AND sql NOT NULL"
    for name, columns in _PRIMARY_KEYS.items():
        [(table,)] = connection.execute(definitions, (name, "table")).fetchall()
        indexes = connection.execute(definitions, (name, "index")).fetchall()
        connection.execute(f"DROP TABLE {name}")
        connection.execute(_sorted_by(table, columns))
        for (index,) in indexes:
            # The primary key now serves for it. It stays, empty, as MLflow's upgrades may name it.
            connection.execute(f"{index} WHERE 0")


def _sorted_by(definition: str, columns: tuple[str, ...]) -> str:
    definition = re.sub(r"PRIMARY KEY \([^)]*\)", f"PRIMARY KEY ({', '.join(columns)})", definition)
    head, *lines = definition.strip().splitlines()
    # Unless the key's columns come first, SQLite 3.40's integrity check reports false NULLs.
    rank = {column: position for position, column in enumerate(columns)}
    lines.sort(key=lambda line: rank.get(line.split()[0], len(rank)))
    return "\n".join([head, *lines, "WITHOUT ROWID"])
