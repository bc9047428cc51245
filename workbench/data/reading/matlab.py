"""MATLAB .mat files, whose matrices may hold variables in rows or in columns."""

import re
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.io
import scipy.sparse
from numpy.typing import NDArray

from workbench.data.columns import abridge, find_columns
from workbench.data.reading.one_hot import class_numbers
from workbench.data.reading.source import Source, check_size
from workbench.data.spec import DataSpec
from workbench.errors import InputError
from workbench.notes import Note

_TARGET_NAME = re.compile(r"[ty](?![a-z])|.*(target|output|label)", re.IGNORECASE)
_INPUT_NAME = re.compile(r"[px](?![a-z])|.*(input|feature)", re.IGNORECASE)

Matrices = dict[str, NDArray[Any]]


def read_mat(path: Path, spec: DataSpec, expected: Collection[str]) -> Source:
    everything, usable = _load(path)
    if spec.sheet is not None:
        chosen = find_columns(list(usable), spec.sheet.split("+"), "data.sheet", noun="matrix")
        usable = {name: usable[name] for name in chosen}
    samples = _sample_count(usable, spec, len(expected))
    axes = {name: _sample_axis(matrix, samples, spec) for name, matrix in usable.items()}
    if spec.variables is None and len(set(axes.values()) - {None}) > 1:
        # A square matrix fits either way, and lies as the others do.
        lying = next(axes[n] for n, m in usable.items() if axes[n] is not None and _oblong(m))
        axes |= {n: lying for n, m in usable.items() if axes[n] is not None and not _oblong(m)}
    tables = {
        name: usable[name].T if axis else usable[name]
        for name, axis in axes.items()
        if axis is not None
    }
    form = "MATLAB " + abridge(
        [
            f"{name} {'×'.join(map(str, usable[name].shape))}"
            + (" with variables in rows" if axes[name] and tables[name].shape[1] > 1 else "")
            for name in tables
        ]
    )
    notes = []
    if unused := [name for name in everything if name not in tables]:
        text = f"Left out the variables {abridge(unused)} (data.sheet=A+B chooses matrices)."
        notes.append(Note("variables_left_out", text))
    target = None if expected else _target(tables)
    numeric = target and tables[target].dtype != object
    if target and numeric and (classes := class_numbers(tables[target])) is not None:
        tables[target] = classes[:, None]
        text = f"{target} marks one class per sample, and is read as that class's number."
        notes.append(Note("one_hot_target", text, (target,)))
    headings = {
        name: [name] if table.shape[1] == 1 else [f"{name}{k + 1}" for k in range(table.shape[1])]
        for name, table in tables.items()
    }
    return Source(
        [heading for name in tables for heading in headings[name]],
        [pa.chunked_array([column]) for table in tables.values() for column in table.T],
        np.arange(1, samples + 1),
        form,
        tuple(notes),
        names_made_up=True,
        targets=tuple(headings[target]) if target else (),
    )


def _load(path: Path) -> tuple[list[str], Matrices]:
    """The names of all the variables, and those that can be part of a table."""
    try:
        listed = scipy.io.whosmat(path, appendmat=False)
        check_size(sum(int(np.prod(shape)) for _, shape, _ in listed), 1)
        variables = scipy.io.loadmat(path, appendmat=False)
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError("it is a MATLAB v7.3 file. Save it again with save(…, '-v7').") from error
    except (scipy.io.matlab.MatReadError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise InputError(f"it cannot be read as a MATLAB file ({error}).") from error
    names = [name for name in variables if not name.startswith("__")]
    usable = {name: m for name in names if (m := _matrix(variables[name])) is not None}
    if not usable:
        raise InputError(
            "it holds no matrix of real numbers. Save plain matrices, or write a MATLAB table "
            "to CSV with writetable."
        )
    return names, usable


def _matrix(value: Any) -> NDArray[Any] | None:
    value = value.toarray() if scipy.sparse.issparse(value) else np.asarray(value)
    if value.ndim != 2 or value.size < 2:
        return None
    if value.dtype.kind in "biuf":
        return value.astype(np.float64)
    if value.dtype == object and all(np.asarray(cell).dtype.kind == "U" for cell in value.flat):
        return np.array([["".join(cell) for cell in row] for row in value], dtype=object)
    return None


def _sample_axis(matrix: NDArray[Any], samples: int, spec: DataSpec) -> int | None:
    axes = {"columns": (0,), "rows": (1,), None: (0, 1)}[spec.variables]
    # A vector lies either way, whatever the matrices do.
    axes = (0, 1) if 1 in matrix.shape and samples > 1 else axes
    return next((axis for axis in axes if matrix.shape[axis] == samples), None)


def _sample_count(matrices: Matrices, spec: DataSpec, inputs: int) -> int:
    """The length that the matrices share; with a choice, that of a vector, and then the longer."""

    def merit(samples: int) -> tuple[bool, bool, bool, int]:
        fitting = [m for m in matrices.values() if _sample_axis(m, samples, spec) is not None]
        widths = [matrix.size // samples for matrix in fitting]
        several = len(widths) > 1 and samples > 1
        return inputs in widths, several, several and 1 in widths, samples if widths else 0

    return max({length for matrix in matrices.values() for length in matrix.shape}, key=merit)


def _oblong(matrix: NDArray[Any]) -> bool:
    return matrix.shape[0] != matrix.shape[1]


def _target(tables: Matrices) -> str | None:
    """The last that is named like a target; but of two, unless both names tell, the narrower."""
    named = [name for name in tables if _TARGET_NAME.match(name)]
    if len(tables) == 2:
        if len(named) == 1 and all(_INPUT_NAME.match(name) for name in tables.keys() - named):
            return named[0]
        return min(reversed(tables), key=lambda name: (tables[name].shape[1], name not in named))
    return named[-1] if named and len(tables) > 2 else None
