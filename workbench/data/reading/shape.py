"""What a table's data rows look like, which is how titles, names and footers are told from them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from statistics import median_high

from workbench.data.reading.dates import is_date
from workbench.data.reading.numbers import read_any_number
from workbench.data.reading.words import Missing
from workbench.spelling import fold

Row = Sequence[str]

# Not #12, #ff8800 or #N/A, which are values.
COMMENT = r"^(?:```|(?:#|%|//)(?:$|[#%]|.*\s))"
TEXT = "text"
# A wide table is judged by this many columns at each end.
_END_COLUMNS = 40
_LAST_ROWS = 9
_FRACTION = re.compile(r"\d[.,]\d")
_MISTYPED_NUMBER = re.compile(rf"[-+<>~≈≤≥]? ?\.?\d(?!/)|.*{_FRACTION.pattern}")


def filled(row: Row) -> int:
    return sum(map(bool, row))


def is_comment(row: Row) -> bool:
    return bool(row) and re.match(COMMENT, row[0]) is not None


def end_columns(width: int) -> list[int]:
    return sorted({*range(min(width, _END_COLUMNS)), *range(max(0, width - _END_COLUMNS), width)})


@lru_cache(maxsize=2**14)
def kind_of(cell: str) -> str:
    """`text`, `date`, or `number` with its unit: 400 nm above plain numbers is a name."""
    if number := read_any_number(cell):
        return f"number {number.unit}"
    return "date" if is_date(cell) else TEXT


class Shape:
    """Learnt from the first rows of a file, of which at least one must be filled."""

    def __init__(self, rows: Sequence[Row], missing: Missing) -> None:
        self._missing = missing
        plain = [place for place, row in enumerate(rows) if any(row) and not is_comment(row)]
        plain = plain or [place for place, row in enumerate(rows) if any(row)]
        fills = [filled(rows[place]) for place in plain]
        # Many short lines above the table, or a few below it, must not set its width.
        self.width = max(median_high(fills), median_high(fills[len(fills) // 2 :][-_LAST_ROWS:]))
        first = next(index for index, fill in enumerate(fills) if fill >= self.width)
        self.first_full = plain[first]
        self.below = [rows[place] for place in plain[first + 1 :]]

        self._first_column = next(i for i, cell in enumerate(rows[self.first_full]) if cell)
        self._kinds: dict[int, str] = {}
        self._words: dict[int, Counter[str]] = {}
        judged = self.below or [rows[self.first_full]]
        for column in end_columns(max(map(len, judged))):
            cells = [row[column] for row in judged if self._holds(row, column)]
            kinds = Counter(map(kind_of, cells))
            if 2 * kinds.pop(TEXT, 0) <= len(cells) > 0:
                self._kinds[column] = kinds.most_common(1)[0][0]
            elif cells:
                self._words[column] = Counter(map(fold, cells if self.below else ()))

    def values(self, row: Row) -> dict[int, str]:
        """The row's numbers and dates, in the columns that hold such."""
        return {
            column: row[column]
            for column, kind in self._kinds.items()
            if self._holds(row, column) and kind_of(row[column]) == kind
        }

    def labels(self, row: Row) -> list[str]:
        """The row's words in columns of numbers or dates, other than mistyped numbers."""
        return [
            row[column]
            for column, kind in self._kinds.items()
            if self._holds(row, column)
            and (found := kind_of(row[column])) != kind
            and (found != TEXT or not _MISTYPED_NUMBER.match(row[column]))
        ]

    def repeats_words(self, row: Row) -> bool:
        """Whether most of the row's words recur further down their columns, as no name would."""
        own = 1 if row in self.below else 0
        recurs = [
            words[fold(row[column])] > own
            for column, words in self._words.items()
            if self._holds(row, column)
        ]
        return 2 * sum(recurs) > len(recurs)

    def is_data(self, row: Row) -> bool:
        """Doubt counts as data: a wrong cell is then pointed at, where a dropped row is lost."""
        if is_comment(row):
            return False
        if self.width == 1 or any(_FRACTION.search(cell) for cell in self.values(row).values()):
            return True
        labels = len(self.labels(row))
        numbers = sum(self._holds(row, column) for column in self._kinds) - labels
        words = [column for column in self._words if self._holds(row, column)]
        if numbers >= max(labels, 1) or (labels <= 1 and self.repeats_words(row)):
            return True
        if labels:
            return labels == 1 == len(self._kinds) and len(words) == len(self._words) > 0
        # A lone word in the first column is a heading or a remark.
        return bool(words) and words != [self._first_column]

    def _holds(self, row: Row, column: int) -> bool:
        return column < len(row) and not self._missing.among_numbers(row[column])
