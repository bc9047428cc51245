"""A stored study as analysis sees it: a table of runs, and their files decoded on demand."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

import pandas as pd

from workbench.analysis import commands
from workbench.analysis.commands import Command
from workbench.analysis.findings import Findings, from_json
from workbench.data.columns import counted
from workbench.data.splitting.split import Split
from workbench.data.stored import table_from_bytes
from workbench.data.table import Table
from workbench.errors import StoreError
from workbench.model.file import model_from_json
from workbench.model.model import Model
from workbench.run import names


class StudySource(Protocol):
    def runs(self, study: str, *, deleted: bool = False) -> pd.DataFrame: ...
    def notes(self, study: str) -> dict[str, str]: ...
    def artifacts(self, run_ids: Sequence[str], name: str) -> Iterator[bytes]: ...
    def shared_file(self, study: str, name: str) -> bytes | None: ...
    def shared_file_names(self, study: str, folder: str) -> list[str]: ...
    def run_link(self, study: str, run_id: str | None = None) -> str: ...


class Study:
    def __init__(
        self,
        name: str,
        source: StudySource,
        elsewhere: Callable[[pd.Series], Table | None] = lambda run: None,
    ) -> None:
        """`elsewhere` looks for a run's table if that was kept out of the store."""
        self._elsewhere = elsewhere
        self.name = name
        self._source = source
        self._tables: dict[str, Table | None] = {}
        self._splits: dict[tuple[str, str], Split | None] = {}

    @cached_property
    def all_runs(self) -> pd.DataFrame:
        """With those deleted in the UI, which remain evidence."""
        return commands.in_current_format(self._source.runs(self.name, deleted=True))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The training runs, failed and diverged ones included."""
        return self.all_runs[self.all_runs[names.ROLE] == names.TRAINING]

    def run(self, run_id: str) -> pd.Series | None:
        found = self.all_runs[self.all_runs["run_id"] == run_id]
        return found.iloc[0] if len(found) else None

    @cached_property
    def commands(self) -> list[Command]:
        """The oldest first."""
        files = sorted(self._source.shared_file_names(self.name, names.COMMANDS_FOLDER))
        contents = (self._source.shared_file(self.name, file) for file in files)
        recorded = [from_json(Command, content) for content in contents if content]
        notes = self._source.notes(self.name)
        if commands.is_format_1(notes):
            return [commands.of_format_1(notes, self.all_runs), *recorded]
        return recorded

    @cached_property
    def conclusion(self) -> Command:
        """The command that the study's model and report come from."""
        return commands.concluding(self.name, self.commands)

    @cached_property
    def findings(self) -> Findings | None:
        """As the concluding command recorded them."""
        content = self._source.shared_file(self.name, names.findings_file(self.conclusion.id))
        return from_json(Findings, content) if content else None

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The runs that the study's report compares."""
        runs, command = self.all_runs, self.conclusion
        if command.id == commands.FORMAT_1:
            return commands.ranked_in_format_1(runs)
        if command.kind == "run":
            return self.runs[self.runs[names.ORIGIN] != "fit"]
        content = self._source.shared_file(self.name, names.ranked_file(command.id))
        if not content:
            raise StoreError(f"The study {self.name!r} has lost its files. Repeat its command.")
        identities = content.decode().split()
        runs = runs[runs[names.IDENTITY].isin(identities)]
        if gone := len(identities) - len(runs):
            raise StoreError(
                f"The study {self.name!r} rests on {counted(gone, 'run')} that MLflow has removed "
                "for good. Repeat its command to train them again."
            )
        return runs

    def validation_losses(self, run_id: str) -> pd.DataFrame:
        """For a model from `fit`: each kind of loss, by table row."""
        content = next(self._source.artifacts([run_id], names.VALIDATION_FILE))
        return pd.DataFrame(json.loads(content)).set_index("row")

    def link(self, run_id: str | None = None) -> str:
        return self._source.run_link(self.name, run_id)

    def models(self, run_ids: Sequence[str]) -> Iterator[Model]:
        """Failed and diverged runs have no model."""
        return map(model_from_json, self._source.artifacts(run_ids, names.MODEL_FILE))

    def history_files(self, run_ids: Sequence[str]) -> Iterator[bytes]:
        return self._source.artifacts(run_ids, names.HISTORY_FILE)

    def histories(self, run_ids: Sequence[str]) -> Iterator[pd.DataFrame]:
        """Every epoch of each run. Failed runs have no history."""
        for content in self.history_files(run_ids):
            yield pd.read_csv(io.BytesIO(content), index_col="epoch", dtype="float64")

    def table(self, data_digest: str) -> Table | None:
        """None when the data was kept out of the store, and is not at hand."""
        if data_digest not in self._tables:
            content = self._source.shared_file(self.name, names.table_file(data_digest))
            self._tables[data_digest] = table_from_bytes(content) if content else None
            runs = self.runs[self.runs[names.DATA_DIGEST] == data_digest]
            if not content and len(runs):
                self._tables[data_digest] = self._elsewhere(runs.iloc[-1])
        return self._tables[data_digest]

    def split(self, data_digest: str, split_digest: str) -> Split | None:
        key = (data_digest, split_digest)
        if key not in self._splits:
            content = self._source.shared_file(self.name, names.split_file(*key))
            self._splits[key] = Split.from_json(content) if content else None
        return self._splits[key]
