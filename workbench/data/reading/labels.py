"""Reading a column as words, with one spelling for each."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from workbench.data.reading.distinct import Distinct
from workbench.data.reading.numbers import spell_label
from workbench.data.reading.words import Missing, quote
from workbench.data.table import Column
from workbench.documents import DecimalMark
from workbench.spelling import fold


def read_labels(
    distinct: Distinct, missing: Missing, decimal: DecimalMark | None
) -> tuple[Column, str]:
    """Each row's word, and a note if spellings were merged."""
    words = [None if missing.among_words(c) else spell_label(c, decimal) for c in distinct.cells]
    commonest = _commonest(words, distinct.counts)
    labels = np.array([word and commonest[word] for word in words], dtype=object)
    merged = next((word for word, usual in commonest.items() if word != usual), None)
    note = f"{quote(merged)} is read as {quote(commonest[merged])}" if merged else ""
    return labels[distinct.codes], note


def _commonest(words: Sequence[str | None], rows: Sequence[int]) -> dict[str, str]:
    """For each word, the commonest of those that differ from it only in case or width."""
    counts: Counter[str] = Counter()
    for word, count in zip(words, rows, strict=True):
        if word is not None:
            counts[word] += count
    # Ties go by the alphabet, so that the order of the rows does not matter.
    first: dict[str, str] = {}
    ranked = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
    return {word: first.setdefault(fold(word), word) for word in ranked}
