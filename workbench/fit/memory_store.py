"""A study that lasts as long as one search, for estimators that name no store."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from workbench.errors import StoreError
from workbench.run import names
from workbench.run.record import RunRecord


class MemoryStore:
    """Keeps each run's model and nothing else."""

    def __init__(self) -> None:
        self._notes: dict[str, str] = {}
        self._models: dict[str, bytes] = {}

    def open_study(self, study: str, notes: Mapping[str, str]) -> None:
        self._notes |= notes

    def notes(self, study: str) -> dict[str, str]:
        return self._notes

    def identities(self, study: str) -> dict[str, str]:
        return {}

    def write(self, study: str, records: Sequence[RunRecord]) -> dict[str, str]:
        for record in records:
            if names.MODEL_FILE in record.artifacts:
                self._models[record.run_id] = record.artifacts[names.MODEL_FILE]
        return {record.tags[names.IDENTITY]: record.run_id for record in records}

    def add_shared_files(self, study: str, files: Mapping[str, Callable[[], bytes]]) -> None:
        pass

    def artifacts(self, run_ids: Sequence[str], name: str) -> Iterator[bytes]:
        for run_id in run_ids:
            if name != names.MODEL_FILE or run_id not in self._models:
                raise StoreError(f"Run {run_id} has no {name}.")
            yield self._models[run_id]
