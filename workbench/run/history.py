"""Every epoch of a run as CSV, which is most of what a run stores and so is kept short."""

from contextlib import suppress

import numpy as np
import orjson

from workbench.arrays import FloatArray

_ROUGH = ("seconds", "gradient", "mu")  # three digits of these say all that they have to say
_SHIFT = 1e-30


def history_csv(history: dict[str, FloatArray]) -> bytes:
    """orjson writes floats twenty times faster than repr. A non-finite one is left blank."""
    table = np.array(list(history.values()))
    rough = [place for place, name in enumerate(history) if name in _ROUGH]
    table[rough] = _three_digits(table[rough])
    # orjson writes 5e-6 as 0.000005. Shifted to 5e-36 it gets an exponent, which we then mend.
    shifted = not ((table < 1e-28) & (table != 0)).any()
    if shifted:
        np.multiply(table, _SHIFT, out=table, where=(table >= 1e-7) & (table < 1e-3))
    # Single precision nearly halves the file, but cannot hold the errors of a diverging run.
    with suppress(FloatingPointError), np.errstate(over="raise", under="raise"):
        table = table.astype(np.float32)
    rows = orjson.dumps(table.T.copy(), option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    if shifted:
        rows = rows.replace(b"e-3", b"e-")
    if b"n" in rows:
        rows = rows.replace(b"null", b"")
    # The comma between two rows becomes the one that follows the epoch.
    lines = rows.replace(b"[", b"").replace(b"]", b"\n%d") % tuple(range(1, table.shape[1]))
    return b"epoch,%b\n0,%b\n" % (",".join(history).encode(), lines)


def _three_digits(values: FloatArray) -> FloatArray:
    with np.errstate(all="ignore"):
        scale = 10.0 ** (2 - np.floor(np.log10(values)))
        rounded = np.rint(values * scale) / scale
    return np.where(np.isfinite(rounded), rounded, values)
