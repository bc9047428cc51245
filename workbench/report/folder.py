"""The folder that a report goes in."""

import hashlib
import re
from collections.abc import Sequence

_LONGEST = 60  # characters, of up to four bytes each
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d|example")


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
