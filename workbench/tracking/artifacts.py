"""The files of runs in a SQL store: plain files, in the folders where MLflow looks for them."""

import os
import secrets
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from workbench.errors import StoreError
from workbench.run.record import RunRecord
from workbench.tracking.address import redact, scheme, sqlite_file
from workbench.tracking.backend import Experiment


def artifact_root(uri: str) -> Path:
    """The folder in which a database's new experiments keep their files."""
    return (sqlite_file(uri).parent if scheme(uri) == "sqlite" else Path.cwd()) / "mlruns"


def is_local(location: str) -> bool:
    return location.startswith("file:") or Path(location).is_absolute()


def local_folder(location: str) -> Path:
    if not is_local(location):
        raise StoreError(
            f"This study keeps its files at {redact(location)}, which only its MLflow server "
            "reaches. Set tracking.uri to that server's http address."
        )
    if not location.startswith("file:"):
        return Path(url2pathname(location))
    _, server, path, *_ = urlsplit(location)
    return Path((f"//{server}" if server not in ("", "localhost") else "") + url2pathname(path))


def run_location(experiment: Experiment, run_id: str) -> str:
    return f"{experiment.artifact_location.rstrip('/')}/{run_id}/artifacts"


def check_not_gone(experiment_folder: Path) -> None:
    """Writing would otherwise recreate the place from which the database was taken."""
    if not experiment_folder.parent.parent.is_dir():
        raise StoreError(
            f"This study keeps its files in {experiment_folder}, which is gone. Put its mlruns "
            "folder back, or beside the database; or choose another name with study=NAME."
        )


@lru_cache(maxsize=64)
def _local_prefix(location: str) -> str:
    return str(local_folder(location))


def _file_path(location: str, name: str) -> str:
    """Decodes the part that an experiment's runs share only once, which is most of the cost."""
    shared, *own = location.rsplit("/", 2)
    if own[1:] == ["artifacts"] and own[0].isalnum():
        return f"{_local_prefix(shared)}/{own[0]}/artifacts/{name}"
    return str(local_folder(location) / name)


def read_file(location: str, name: str) -> bytes:
    """Empty if the file is absent."""
    try:
        return Path(_file_path(location, name)).read_bytes()
    except FileNotFoundError:
        return b""


def file_size(location: str, name: str) -> int | None:
    try:
        return os.stat(_file_path(location, name)).st_size  # noqa: PTH116
    except FileNotFoundError:
        return None


def file_sizes(location: str, folder: str) -> dict[str, int]:
    """Leaves out the drafts of `replace_files`."""
    root = local_folder(location)
    return {
        path.relative_to(root).as_posix(): path.stat().st_size
        for path in (root / folder).rglob("[!.]*")
        if path.is_file()
    }


def replace_files(location: str, files: Mapping[str, bytes]) -> None:
    """Write to a run that others can already see, so that each file is whole or absent."""
    for name, content in files.items():
        path = local_folder(location) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


class BatchFolders:
    """The folders of a batch of runs, which are written before the batch is committed.

    A list of the batch's run ids exists from before the first folder until after the commit,
    so the next writer can remove what a killed one left.
    """

    def __init__(self, experiment: Experiment) -> None:
        self._root = local_folder(experiment.artifact_location)
        check_not_gone(self._root)
        # Two databases in one folder share `mlruns/1`, and must not judge each other's lists.
        self._lists = self._root / f".writing-{experiment.created_ms}"
        self._own_list: Path | None = None

    def remove_abandoned(self, is_stored: Callable[[str], bool]) -> None:
        """Call only while holding the experiment's write lock."""
        for path in self._lists.glob("*"):
            if not is_stored(path.name):
                self._remove(path)
            path.unlink(missing_ok=True)

    def write(self, records: Sequence[RunRecord]) -> None:
        self._lists.mkdir(parents=True, exist_ok=True)
        self._own_list = self._lists / records[0].run_id
        try:
            self._own_list.write_text(" ".join(record.run_id for record in records))
            for record in records:
                self._write_run(record)
        except OSError:
            self._remove(self._own_list)  # on a full disk, give the space back
            raise

    def committed(self) -> None:
        if self._own_list:
            self._own_list.unlink(missing_ok=True)

    def _write_run(self, record: RunRecord) -> None:
        # Path objects would cost more here than the system calls do.
        folder = f"{self._root}/{record.run_id}"
        os.mkdir(folder)  # noqa: PTH102
        os.mkdir(f"{folder}/artifacts")  # noqa: PTH102
        for name, content in record.artifacts.items():
            with open(f"{folder}/artifacts/{name}", "wb") as file:  # noqa: PTH123
                file.write(content)

    def _remove(self, path: Path) -> None:
        for run_id in filter(str.isalnum, path.read_text().split()):
            shutil.rmtree(self._root / run_id, ignore_errors=True)
