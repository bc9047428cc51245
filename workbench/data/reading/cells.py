"""Quick work on a column of text, so that slow rules need visit only the cells that they affect."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.arrays import BoolArray

_OPENS_NUMBER = bytes(byte in b"+-.,0123456789" for byte in range(256))
_WORTH_A_PATTERN = 100  # cells, since Arrow compiles it on every call


def opens_as_number(cells: pa.ChunkedArray) -> BoolArray:
    """Whether each cell starts with a sign, a mark or a digit."""
    opens = [np.zeros(0, dtype=bool)]
    for chunk in filter(len, cells.chunks):
        _, offsets, text = chunk.buffers()
        edges = np.frombuffer(offsets, np.int32)[chunk.offset :][: len(chunk) + 1]
        filled = edges[1:] > edges[:-1]
        if chunk.null_count:
            filled &= chunk.is_valid().to_numpy(zero_copy_only=False)
        if filled.any():
            firsts = np.frombuffer(text, np.uint8).take(edges[:-1], mode="clip")
            filled &= np.frombuffer(firsts.tobytes().translate(_OPENS_NUMBER), bool)
        opens.append(filled)
    return np.concatenate(opens)


def swap_marks(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Points for commas and commas for points, ten times faster than by replace_substring."""

    def swapped(chunk: pa.Array) -> pa.Array:
        validity, offsets, text = chunk.buffers()
        text = pa.py_buffer(text.to_pybytes().translate(bytes.maketrans(b".,", b",.")))
        return pa.Array.from_buffers(
            chunk.type, len(chunk), [validity, offsets, text], offset=chunk.offset
        )

    return pa.chunked_array(map(swapped, cells.chunks), cells.type)


def map_cells(function: Callable[[str], str], cells: pa.Array, unchanged: str) -> pa.Array:
    """`function` of each cell. The pattern `unchanged` matches cells that need no call."""
    if len(cells) < _WORTH_A_PATTERN:
        return pa.array(map(function, cells.to_pylist()), cells.type)
    others = pc.invert(pc.match_substring_regex(cells, unchanged))
    results = pa.array(map(function, cells.filter(others).to_pylist()), cells.type)
    return pc.replace_with_mask(cells, others, results)
