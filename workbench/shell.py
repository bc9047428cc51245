"""Command lines that cmd.exe, PowerShell and a POSIX shell all read alike."""

import re
import shlex
import sys
from collections.abc import Iterable

# PowerShell reads -a.b as two words, and a comma at either end as an unfinished list.
_BARE = re.compile(r"-\w+|--|(--)?[\w./+][\w./+=:@-]*(,[\w.][\w./+=:-]*)*")
# What at least one of the shells acts on even between double quotes.
_ACTIVE = re.compile(r"""["“”„`!\n]|\\(\\|\$|\Z)|\$(?![ /)\],']|\Z)""")


def join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def setting(key: str, value: object) -> str:
    """For a message's advice, so that it can be pasted."""
    return quote(f"{key}={value}")


def quote(word: str) -> str:
    """The rare word that no spelling suits everywhere is written for this system's own shell."""
    if _BARE.fullmatch(word):
        return word
    if not _ACTIVE.search(word):
        return f'"{word}"'
    if sys.platform != "win32":
        return shlex.quote(word)
    # A doubled quote, unlike \", does not end the quoted stretch for cmd.exe.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
