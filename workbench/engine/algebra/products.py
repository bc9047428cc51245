"""Matrix products, blocked for the registers. Matrices are flat arrays with a stride per row.

At the sizes of small networks these beat BLAS, whose call and packing costs dominate there.
"""

from workbench.arrays import FloatArray
from workbench.engine.native.compiler import inlined, kernel
from workbench.engine.native.simd import (
    GROUP,
    LANES,
    STRIP,
    Vector,
    add_row_totals,
    load,
    load_rows,
    splat,
    store,
)

TILE = 4  # rows of the result that are summed at once
_CACHED_NUMBERS = 48 * 1024  # what stays in a small second-level cache


@inlined
def _put(out: FloatArray, index: int, sums: Vector, subtract: bool) -> None:
    store(out, index, load(out, index) - sums if subtract else sums)


@kernel
def multiply(
    out: FloatArray,
    a: FloatArray,
    a_row_step: int,
    a_column_step: int,
    b: FloatArray,
    b_stride: int,
    out_stride: int,
    rows: int,
    depth: int,
    columns: int,
    subtract: bool,
) -> None:
    """out = a·b, or out −= a·b, for a (rows, depth) and b (depth, columns), in whole strips."""
    tiled = rows - rows % TILE
    for column in range(0, columns, STRIP):
        for row in range(0, tiled, TILE):
            sum0 = sum1 = sum2 = sum3 = splat(0.0)
            for k in range(depth):
                strip = load(b, k * b_stride + column)
                at = row * a_row_step + k * a_column_step
                sum0 += a[at] * strip
                sum1 += a[at + a_row_step] * strip
                sum2 += a[at + 2 * a_row_step] * strip
                sum3 += a[at + 3 * a_row_step] * strip
            at = row * out_stride + column
            _put(out, at, sum0, subtract)
            _put(out, at + out_stride, sum1, subtract)
            _put(out, at + 2 * out_stride, sum2, subtract)
            _put(out, at + 3 * out_stride, sum3, subtract)
        for row in range(tiled, rows):
            sum0 = splat(0.0)
            for k in range(depth):
                sum0 += a[row * a_row_step + k * a_column_step] * load(b, k * b_stride + column)
            _put(out, row * out_stride + column, sum0, subtract)


@kernel
def add_dots(
    out: FloatArray,
    out_stride: int,
    a: FloatArray,
    a_rows: int,
    b: FloatArray,
    b_rows: int,
    stride: int,
    length: int,
    upper: bool,
) -> None:
    """out[i, j] += a[i]·b[j]; with `upper`, most pairs below the diagonal are skipped.

    Rows are read in whole registers, and `b` in whole groups of rows.
    """
    tiled = a_rows - a_rows % TILE
    band = max(_CACHED_NUMBERS // stride // TILE, 1) * TILE
    for start in range(0, b_rows, band):
        end = min(start + band, b_rows)
        for i in range(0, tiled, TILE):
            for j in range(max(start, i) if upper else start, end, GROUP):
                sum0 = sum1 = sum2 = sum3 = splat(0.0)
                left, right = a[i * stride :], b[j * stride :]
                for k in range(0, length, LANES):
                    strip = load_rows(right, k, stride)
                    sum0 += load_rows(left, k, 0) * strip
                    sum1 += load_rows(left, k + stride, 0) * strip
                    sum2 += load_rows(left, k + 2 * stride, 0) * strip
                    sum3 += load_rows(left, k + 3 * stride, 0) * strip
                at = i * out_stride + j
                add_row_totals(out, at, sum0, end - j)
                add_row_totals(out, at + out_stride, sum1, end - j)
                add_row_totals(out, at + 2 * out_stride, sum2, end - j)
                add_row_totals(out, at + 3 * out_stride, sum3, end - j)
        for i in range(tiled, a_rows):
            for j in range(max(start, tiled) if upper else start, end, GROUP):
                sum0 = splat(0.0)
                for k in range(0, length, LANES):
                    sum0 += load_rows(a, i * stride + k, 0) * load_rows(b, j * stride + k, stride)
                add_row_totals(out, i * out_stride + j, sum0, end - j)
