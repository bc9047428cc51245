"""A column's distinct cells, so that each is read only once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from workbench.arrays import IntArray
from workbench.data.reading.words import clean_cells


class Distinct:
    """In order of appearance. Cells that differ only in stray spaces are equal, but stay apart."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        encoded = column.fill_null("").combine_chunks().dictionary_encode()
        self.array: pa.Array = clean_cells(encoded.dictionary)
        # Each row's place among the cells.
        self.codes: IntArray = encoded.indices.to_numpy().astype(np.int64)
        self.counts: list[int] = np.bincount(self.codes).tolist()

    @cached_property
    def cells(self) -> list[str]:
        return self.array.to_pylist()

    def rows(self, places: Sequence[int]) -> int:
        return sum(self.counts[place] for place in places)
