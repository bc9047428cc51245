"""Stored runs as a table."""

from collections.abc import Iterable

import pandas as pd

from workbench.errors import StoreError
from workbench.run import names
from workbench.tracking import lost
from workbench.tracking.backend import FINISHED, REPLACED, StoredRun

OWN_PREFIX = "workbench."
_USUAL_TAGS = (names.ROLE, names.IDENTITY, names.STOP_REASON, names.FAILURE)


def runs_frame(stored: Iterable[StoredRun], *, deleted: bool = False) -> pd.DataFrame:
    """One row per run, oldest first. Derived, replaced and other programs' runs are left out."""
    runs = _one_per_identity(
        run
        for run in stored
        if run.tags.get(names.ROLE, names.SUMMARY) not in names.NOT_RUNS and not _is_replaced(run)
    )
    for version in {run.tags.get(names.FORMAT, "0") for run in runs}:
        _check_format(version)
    head = pd.DataFrame(
        [(run.run_id, run.name, run.status) for run in runs],
        columns=["run_id", "name", "status"],
        dtype="str",
    )
    head["started"] = timestamps([run.start_ms for run in runs])
    if deleted:
        head["deleted"] = pd.Series([run.deleted for run in runs], dtype=bool)
    params = pd.DataFrame([run.params for run in runs], dtype="str")
    found = set().union(*(run.tags for run in runs))
    # A tag added by hand in the UI would pass for a setting.
    own = {*_USUAL_TAGS, *(key for key in found if key.startswith(OWN_PREFIX))} - {lost.SIZES}
    tags = pd.DataFrame([run.tags for run in runs], columns=list(own), dtype="str")
    results = pd.DataFrame([run.results for run in runs], dtype="float64")
    return pd.concat([head, *(p.sort_index(axis=1) for p in (params, tags, results))], axis=1)


def timestamps(milliseconds: Iterable[int | None]) -> pd.Series:
    return pd.to_datetime(pd.Series(milliseconds, dtype="Int64"), unit="ms", utc=True)


def precedence(run: StoredRun) -> tuple[bool, bool, bool, int, str]:
    """Orders twins: the live run that finished first, or else the newest that a user deleted."""
    start = -run.start_ms if run.deleted else run.start_ms
    return _is_replaced(run), run.deleted, run.status != FINISHED, start, run.run_id


def _is_replaced(run: StoredRun) -> bool:
    return run.tags.get(names.IDENTITY) == REPLACED


def _one_per_identity(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Restoring deleted runs in the UI can bring back a twin, which must not count twice."""
    kept: dict[str, StoredRun] = {}
    for run in sorted(runs, key=precedence):
        kept.setdefault(run.tags.get(names.IDENTITY, run.run_id), run)
    return sorted(kept.values(), key=lambda run: (run.start_ms, run.run_id))


def _check_format(version: str) -> None:
    if not version.isdecimal() or int(version) > names.FORMAT_VERSION:
        raise StoreError(
            f"This study holds runs in format {version}, and this workbench reads formats up "
            f"to {names.FORMAT_VERSION}. Upgrade the workbench."
        )
