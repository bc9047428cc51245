"""Users' names as labels in a figure. Widths are in ems, and `most` counts average letters."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

LETTER = 0.63
_WORD = re.compile(r"\d+|[^\W\d_\u2e80-\uffff]+|.")  # each Chinese character is a word


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """A generous estimate in ems. The reader's browser chooses the font, so none is consulted."""
    return max(sum(map(_character_width, line)) for line in text.split("\n"))


def _character_width(character: str) -> float:
    """In DejaVu Sans, the widest of the fonts that a browser may fall back to."""
    if unicodedata.east_asian_width(character) in ("W", "F") or character in "mMW%@…":
        return 1.0
    if character in "w=<>+#~^×−≤≥≈&":
        return 0.84
    if character in " .,:;'|!ijlftrI()[]-/⁻⁰¹²³⁴⁵⁶⁷⁸⁹":
        return 0.37
    return 0.74 if character.isupper() else LETTER


def plain(text: object, most: float = 40) -> str:
    """One name on one line. Where a reader must tell it from others, use `shortened`."""
    return shortened([str(text)], most)[str(text)]


def shortened(names: Iterable[str], most: float) -> dict[str, str]:
    """Each name's label. They are cut together, so that what sets a name apart is kept."""
    lines = {name: _one_line(name) for name in names}
    room = most * LETTER
    starts: Counter[str] = Counter()
    if any(text_width(line) > room for line in lines.values()):
        starts.update(line[:end] for line in lines.values() for end in range(len(line) + 1))
    labels = {name: _cut(line, room, starts) for name, line in lines.items()}
    while repeated := {label for label, count in Counter(labels.values()).items() if count > 1}:
        for number, (name, label) in enumerate(labels.items(), 1):
            if label in repeated:
                labels[name] = f"{_cut(label, room - 3, Counter())} #{number}"
    # Legends skip a label that starts with an underscore; a zero-width space hides it.
    return {name: re.sub("^_", "\u200b_", label) for name, label in labels.items()}


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())


def _cut(line: str, room: float, starts: Counter[str]) -> str:
    """`starts` counts the names that begin in each way, which shows where this one forks off."""
    if text_width(line) <= room:
        return line
    forks = [k for k in range(len(line)) if starts[line[: k + 1]] < starts[line[:k]]]
    words = [word.span() for word in _WORD.finditer(line)]
    # The nearer to a fork within its word, the sooner a letter is kept; then both ends grow.
    ranks = [8 + min(k, 2 * (len(line) - 1 - k)) for k in range(len(line))]
    for fork in forks:
        start, end = next(span for span in words if fork < span[1])
        if line[fork] >= "\u2e80":
            start, end = max(fork - 1, 0), min(fork + 2, len(line))
        for k in range(max(start, fork - 8), min(end, fork + 12)):
            ranks[k] = min(ranks[k], abs(k - fork))
    kept: set[int] = set()
    for k in sorted(range(len(line)), key=ranks.__getitem__):
        if text_width(_with_gaps(line, kept | {k})) > room:
            break
        kept.add(k)
    for start, end in words:  # a word's stump of a letter or two says nothing
        stump = kept.intersection(range(start, end))
        if len(stump) < min(3, end - start, len(kept)) and stump.isdisjoint(forks):
            kept -= stump
    return _with_gaps(line, kept)


def _with_gaps(line: str, kept: set[int]) -> str:
    pieces = (letter if k in kept else "\n" for k, letter in enumerate(line))
    return re.sub(r" *\n[\n ]*", "…", "".join(pieces))


def wrapped(label: str, most: float) -> str:
    """On two even lines if one is too short, broken at a space where that is enough."""
    room = most * LETTER
    if text_width(label) <= room or len(label) < 2:
        return label
    breaks = {k: f"{label[:k].rstrip()}\n{label[k:].lstrip()}" for k in range(1, len(label))}
    clean = [two for k, two in breaks.items() if label[k - 1] in " _…" and text_width(two) <= room]
    return min(clean or breaks.values(), key=text_width)


def axis_title(name: str, among: Iterable[str], most: float) -> str:
    """On up to two lines of `most` letters, and unlike the titles of the names it is `among`."""
    if text_width(line := _one_line(name)) <= most * LETTER:
        return line
    return wrapped(shortened([*among, name], 2 * most - 2)[name], most)
