"""A model as a .mat file with the structure of model.json, and the function that evaluates it.

The file is in MATLAB's level 5 format. SciPy's `savemat` cannot be used: it stores text as UTF-8,
which Octave cuts short, so that a category such as 红 would silently stop matching.
"""

import json
import struct
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from workbench.model.destination import is_untouched, staged
from workbench.model.ensemble import Ensemble, model_to_json

FUNCTION_FILE = "workbench_predict.m"

_HEADER = b"MATLAB 5.0 MAT-file, from bp-workbench".ljust(116) + bytes(8) + b"\x00\x01IM"
_INT8, _INT32, _UINT32, _DOUBLE, _MATRIX, _UTF16, _UTF32 = 1, 5, 6, 9, 14, 17, 18
_CELL_CLASS, _STRUCT_CLASS, _CHAR_CLASS, _DOUBLE_CLASS = 1, 2, 4, 6
_FIELD_BYTES = 32


def mat_file(model: Ensemble) -> bytes:
    document = json.loads(model_to_json(model)) | {"input_names": list(model.input_names)}
    return _HEADER + b"".join(_variable(value, name) for name, value in document.items())


def add_function(folder: Path) -> None:
    """The function is the same for every model. A copy that may have been edited stays."""
    path = folder / FUNCTION_FILE
    if not path.exists() or is_untouched(path):
        source = resources.files("workbench.model.exports").joinpath(FUNCTION_FILE)
        with staged(path) as draft:
            draft.write_bytes(source.read_bytes())


def _element(data_type: int, content: bytes) -> bytes:
    return struct.pack("<II", data_type, len(content)) + content + bytes(-len(content) % 8)


def _variable(value: Any, name: str = "") -> bytes:
    array_class, shape, content = _array(value)
    flags = _element(_UINT32, struct.pack("<II", array_class, 0))
    sizes = _element(_INT32, struct.pack("<ii", *shape))
    return _element(_MATRIX, flags + sizes + _element(_INT8, name.encode()) + content)


def _array(value: Any) -> tuple[int, tuple[int, ...], bytes]:
    """Objects become structs, numbers matrices, other lists cell arrays, and null []."""
    if isinstance(value, dict):
        name_length = struct.pack("<HHi", _INT32, 4, _FIELD_BYTES)
        names = _element(_INT8, b"".join(key.encode().ljust(_FIELD_BYTES, b"\0") for key in value))
        fields = b"".join(map(_variable, value.values()))
        return _STRUCT_CLASS, (1, 1), name_length + names + fields
    if isinstance(value, str):
        # Readers agree on a text's length only if each character is one unit.
        wide = max(value, default="") > "\uffff"
        data_type, codec = (_UTF32, "utf-32-le") if wide else (_UTF16, "utf-16-le")
        return _CHAR_CLASS, (1, len(value)), _element(data_type, value.encode(codec))
    if isinstance(value, list) and (not value or isinstance(value[0], str | dict)):
        return _CELL_CLASS, (1, len(value)), b"".join(map(_variable, value))
    numbers = np.empty((0, 0)) if value is None else np.array(value, dtype="<f8", ndmin=2)
    return _DOUBLE_CLASS, numbers.shape, _element(_DOUBLE, numbers.tobytes(order="F"))
