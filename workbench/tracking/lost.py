"""Telling from their sizes alone whether a run's files are still whole."""

from collections.abc import Callable, Mapping

from workbench.run import names

SIZES = "workbench.file_sizes"  # a tag: NAME=BYTES for each file of the run, joined by /
TAGS = (SIZES, names.ROLE, names.STOP_REASON)  # all that `expected_sizes` looks at


def sizes_tag(files: Mapping[str, bytes]) -> str:
    return "/".join([f"{name}={len(content)}" for name, content in files.items()])


def expected_sizes(tags: Mapping[str, str]) -> dict[str, int]:
    """The files that a run must have, and the least size of each."""
    if SIZES in tags:
        pairs = (pair.rpartition("=") for pair in tags[SIZES].split("/"))
        return {name: int(size) for name, _, size in pairs if size.isdecimal()}
    # Stored before sizes were recorded.
    if tags.get(names.ROLE) in (names.ENSEMBLE, names.SINGLE):
        return {names.MODEL_FILE: 1}
    if names.STOP_REASON not in tags:
        return {}
    model = {} if tags[names.STOP_REASON] == "diverged" else {names.MODEL_FILE: 1}
    return {names.CONFIG_FILE: 1, names.HISTORY_FILE: 1, **model}


def is_whole(tags: Mapping[str, str], size_of: Callable[[str], int | None]) -> bool:
    return all((size_of(name) or 0) >= size for name, size in expected_sizes(tags).items())


def is_cut_short(tags: Mapping[str, str], name: str, content: bytes) -> bool:
    return len(content) < expected_sizes(tags).get(name, 1)
