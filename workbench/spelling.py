"""Matching names as people type them."""

import difflib
import unicodedata
from collections.abc import Iterable

_MOST_LISTED = 20


def fold(name: str) -> str:
    """The form under which names that differ only in case, spacing or width are the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def suggest(word: str, options: Iterable[str]) -> str:
    """A sentence that offers the nearest option, or lists them when none is near."""
    by_fold = {fold(option): option for option in options}
    near = difflib.get_close_matches(fold(word), by_fold, n=1)
    if near:
        return f"Did you mean {by_fold[near[0]]}?"
    listed = list(by_fold.values())
    if not listed:
        return "There are none."
    more = f" and {len(listed) - _MOST_LISTED} more" if len(listed) > _MOST_LISTED else ""
    return f"Choose from {', '.join(listed[:_MOST_LISTED])}{more}."
