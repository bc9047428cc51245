"""Writes a file or folder whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workbench.errors import InputError


def check_not_source(destination: Path, *sources: str) -> None:
    for source in (Path(source).expanduser() for source in sources):
        if destination.exists() and source.exists() and destination.samefile(source):
            raise InputError(f"-o {destination} would overwrite an input: choose another name.")


@contextmanager
def staged(destination: Path, *, folder: bool = False) -> Iterator[Path]:
    """A path to write to, which takes the destination's place once the block has succeeded."""
    target = destination.expanduser().resolve()
    if folder and target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{destination} exists already: name a new or empty folder.")
    if not folder and target.exists() and not target.is_file():
        raise InputError(f"{destination} is not a file: name the file to write.")
    try:
        with _scratch_beside(target) as scratch:
            draft = scratch / "draft"
            yield draft
            if folder and target.exists():
                target.rmdir()
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {destination}: {error.strerror or error}.") from None


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    """Not one of `tempfile`'s: on Windows, what is made in those stays closed to other users."""
    scratch = target.parent / f".workbench-{secrets.token_hex(4)}"
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
