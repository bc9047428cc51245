"""The folder that a report goes in, which may also hold a user's own files."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from workbench.report.write import MARKDOWN, PAGE
from workbench.run.names import FINDINGS_FILE

_LONGEST = 60  # characters, of up to four bytes each
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d|example")
_LIST = ".written"  # the digest and name of each file of the report
_ENDINGS = {"figure": ("svg",), "table": ("csv", "tex")}


def folder_name(studies: Sequence[str]) -> str:
    """A plain name as it is; any other made safe, with a digest that keeps it apart from the rest.

    Capitals are not plain, because many disks take `Depth` and `depth` for the same folder.
    """
    name = "+".join(studies)
    if len(name) <= _LONGEST and all(map(_is_plain, studies)):
        return name
    safe = re.sub(r"[^\w+-]+", "_", name).strip("_-")[:_LONGEST] or "study"
    return f"{safe}@{hashlib.sha256(repr(list(studies)).encode()).hexdigest()[:8]}"


def _is_plain(name: str) -> bool:
    shaped = re.fullmatch(r"\w([\w .-]*\w)?", name) is not None
    return shaped and name == name.casefold() and not _RESERVED.fullmatch(name.partition(".")[0])


def install(draft: Path, folder: Path, *, force: bool = False) -> list[str]:
    """Puts the report in `draft` in place of the one in `folder`.

    Only files that are as the workbench wrote them are replaced or deleted. Gives the names of
    any others that stood in the way, and that were kept.
    """
    new = {name: file.read_bytes() for name, file in _files(draft).items()}
    there, ours = _files(folder), _own_files(folder)
    kept = [] if force else sorted(new.keys() & there.keys() - ours.keys())
    kept = [name for name in kept if there[name].read_bytes() not in (b"", new[name])]
    lines = {name: _line(name, content) for name, content in new.items() if name not in kept}
    folder.mkdir(parents=True, exist_ok=True)
    # Old and new files are both listed meanwhile, so an interruption disowns neither.
    (folder / _LIST).write_bytes("".join([*ours.values(), *lines.values()]).encode())
    for name in ours.keys() - new.keys():
        there[name].unlink(missing_ok=True)
    for name in lines:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(new[name])
    (folder / _LIST).write_bytes("".join(lines.values()).encode())
    return kept


def _files(folder: Path) -> dict[str, Path]:
    """Those in the places where a report has any."""
    found = sorted(file for place in ("*", "figures/*", "tables/*") for file in folder.glob(place))
    return {file.relative_to(folder).as_posix(): file for file in found if file.is_file()}


def _line(name: str, content: bytes) -> str:
    # Git may change the ends of lines, which is no edit.
    digest = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
    return f"{digest[:32]} {name}\n"


def _own_files(folder: Path) -> dict[str, str]:
    """Each one's line in the list, by name."""
    files = _files(folder)
    if _LIST not in files:
        return {name: _line(name, files[name].read_bytes()) for name in _unlisted_report(files)}
    listed = files[_LIST].read_text(encoding="utf-8", errors="replace").splitlines(keepends=True)
    named = {line.partition(" ")[2].strip() for line in listed} & files.keys()
    lines = {name: _line(name, files[name].read_bytes()) for name in named}
    return {name: line for name, line in lines.items() if line in listed}


def _unlisted_report(files: dict[str, Path]) -> list[str]:
    """Version 0.1.0 kept no list. Its page names the files, and was written after them."""
    page = files[PAGE].read_text(encoding="utf-8", errors="replace") if PAGE in files else ""
    if "\nWritten by bp-workbench " not in page:
        return []
    names = [PAGE, MARKDOWN, FINDINGS_FILE]
    for kind, name in re.findall(r'<figure id="(figure|table)-([\w-]+)"', page):
        names += [f"{kind}s/{name}.{ending}" for ending in _ENDINGS[kind]]
    written = files[PAGE].stat().st_mtime
    return [name for name in names if name in files and files[name].stat().st_mtime <= written]
