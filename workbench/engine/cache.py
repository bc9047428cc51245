"""Where compiled code is kept. Importing this does not import Numba."""

import hashlib
import os
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

# Part of every run's identity. Raise it when a change alters the numbers that a run gives.
NUMERICS_VERSION = 1


@cache
def cache_folder() -> Path:
    """A folder named after all engine sources, since Numba misses edits to a function's callees."""
    setting = (sys.version, version("numba"), os.environ.get("NUMBA_CPU_NAME"))
    digest = hashlib.sha256(repr(setting).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path()
    return Path(root).absolute() / "bp-workbench" / digest.hexdigest()[:16]


def is_compiled(name: str) -> bool:
    """Whether the trainer will load from disk, with no wait for the compiler."""
    return marker_file(name).exists()


def marker_file(name: str) -> Path:
    return cache_folder() / f"{name}.compiled"
