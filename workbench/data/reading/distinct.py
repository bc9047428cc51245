"""A column's distinct cells, so that each is read only once."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from workbench.arrays import IntArray
from workbench.data.reading.words import clean


class Distinct:
    """In order of appearance. Cells that differ only in stray spaces are equal, but stay apart."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        encoded = column.fill_null("").combine_chunks().dictionary_encode()
        self.cells = [clean(cell) for cell in encoded.dictionary.to_pylist()]
        # Each row's place among the cells.
        self.codes: IntArray = encoded.indices.to_numpy().astype(np.int64)
        self.counts: list[int] = np.bincount(self.codes).tolist()

    def rows(self, places: Sequence[int]) -> int:
        return sum(self.counts[place] for place in places)
