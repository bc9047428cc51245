"""A stored study as analysis sees it: a table of runs, and their files decoded on demand."""

import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Protocol

import pandas as pd

from workbench.data.split import Split
from workbench.data.stored import table_from_bytes
from workbench.data.table import Table
from workbench.model.file import model_from_json
from workbench.model.model import Model
from workbench.run import names


class StudySource(Protocol):
    def runs(self, study: str) -> pd.DataFrame: ...
    def notes(self, study: str) -> dict[str, str]: ...
    def artifacts(self, run_ids: Sequence[str], name: str) -> Iterator[bytes]: ...
    def shared_file(self, study: str, name: str) -> bytes | None: ...
    def run_link(self, study: str, run_id: str | None = None) -> str: ...


class Study:
    def __init__(self, name: str, source: StudySource) -> None:
        self.name = name
        self._source = source
        self._tables: dict[str, Table | None] = {}
        self._splits: dict[tuple[str, str], Split | None] = {}

    @cached_property
    def all_runs(self) -> pd.DataFrame:
        return self._source.runs(self.name)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The training runs, failed and diverged ones included."""
        return self.all_runs[self.all_runs[names.ROLE] == names.TRAINING]

    @cached_property
    def configurations(self) -> frozenset[str]:
        return frozenset(self.runs[names.CONFIGURATION])

    @cached_property
    def notes(self) -> dict[str, str]:
        return self._source.notes(self.name)

    @cached_property
    def fitted_run(self) -> str | None:
        """The ensemble that `fit` ended with, if it ran on this study and that run still exists."""
        run_id = self.notes.get(names.FIT_RUN)
        return run_id if run_id and (self.all_runs["run_id"] == run_id).any() else None

    def link(self, run_id: str | None = None) -> str:
        return self._source.run_link(self.name, run_id)

    def models(self, run_ids: Sequence[str]) -> Iterator[Model]:
        """Failed and diverged runs have no model."""
        return map(model_from_json, self._source.artifacts(run_ids, names.MODEL_FILE))

    def histories(self, run_ids: Sequence[str]) -> Iterator[pd.DataFrame]:
        """Every epoch of each run. Failed runs have no history."""
        for content in self._source.artifacts(run_ids, names.HISTORY_FILE):
            yield pd.read_csv(io.BytesIO(content), index_col="epoch", dtype="float64")

    def table(self, data_digest: str) -> Table | None:
        """None when the data was kept out of the store."""
        if data_digest not in self._tables:
            content = self._source.shared_file(self.name, names.table_file(data_digest))
            self._tables[data_digest] = table_from_bytes(content) if content else None
        return self._tables[data_digest]

    def split(self, data_digest: str, split_digest: str) -> Split | None:
        key = (data_digest, split_digest)
        if key not in self._splits:
            content = self._source.shared_file(self.name, names.split_file(*key))
            self._splits[key] = Split.from_json(content) if content else None
        return self._splits[key]
