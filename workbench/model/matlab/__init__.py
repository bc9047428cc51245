"""Networks that MATLAB has trained."""

import re
from pathlib import Path


def matlab_file(path: Path) -> tuple[Path, str | None] | None:
    """For FILE.mat or FILE.mat:NAME, the file and any name of a variable in it."""
    if named := re.fullmatch(r"(?i)(.*\.mat):(.+)", path.name):
        return path.with_name(named[1]), named[2]
    return (path, None) if path.suffix.lower() == ".mat" else None
