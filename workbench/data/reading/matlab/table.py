"""The table in a .mat file, whose matrices may hold variables in rows or in columns."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from workbench.data.columns import abridge, find_columns
from workbench.data.reading.frames import source_from_frame
from workbench.data.reading.matlab.pairs import (
    Matrices,
    MatrixPair,
    held_out_pair,
    is_result,
    training_pair,
)
from workbench.data.reading.matlab.workspace import (
    Variables,
    read_workspace,
    single,
    unpacked,
)
from workbench.data.reading.numbers import spell_number
from workbench.data.reading.one_hot import class_numbers
from workbench.data.reading.source import Source
from workbench.data.spec import DataSpec
from workbench.errors import InputError
from workbench.notes import Note

_TARGET_NAME = re.compile(r"(.*\.)?[ty](?![a-z])|.*(target|output|label)", re.IGNORECASE)
_INPUT_NAME = re.compile(r"(.*\.)?[px](?![a-z])|.*(input|feature)", re.IGNORECASE)


def read_mat(path: Path, spec: DataSpec, expected: Collection[str]) -> Source:
    workspace = read_workspace(path)
    values = dict(unpacked(workspace.variables))
    matrices = matrices_among(values)
    frames = {name: v for name, v in values.items() if isinstance(v, pd.DataFrame) and v.size}
    if not (matrices or frames):
        problem = f"it holds no matrix of real numbers and no table. {workspace.remark}"
        raise InputError(problem.strip())
    if spec.sheet is not None:
        usable = [*matrices, *frames]
        names = find_columns(usable, spec.sheet.split("+"), "data.sheet", noun="matrix or table")
        if frames.keys().isdisjoint(names):
            source, used = _joined({name: matrices[name] for name in names}, spec, expected)
        elif len(names) == 1:
            source, used = _from_frame({names[0]: frames[names[0]]}, expected)
        else:
            raise InputError("data.sheet can name several matrices, but a table only by itself.")
    else:
        source, used = _unasked(matrices, frames, spec, expected)
    notes = []
    holders = {re.split("[.{]", name)[0] for name in used}
    if unused := [name for name in workspace.variables if name not in holders]:
        text = f"Left out the variables {abridge(unused)} (data.sheet=A+B chooses matrices)."
        notes.append(Note("variables_left_out", text))
    if workspace.remark:
        notes.append(Note("variables_left_out", workspace.remark))
    return replace(source, notes=(*notes, *source.notes))


def matrices_among(values: Variables) -> Matrices:
    return {name: m for name, value in values.items() if (m := _matrix(value)) is not None}


def column_names(matrix: str, count: int) -> list[str]:
    return [matrix] if count == 1 else [f"{matrix}{k + 1}" for k in range(count)]


def _matrix(value: Any) -> NDArray[Any] | None:
    """Of floats, or of text for a cell array of words and numbers."""
    if isinstance(value, list):
        cells = [[single(cell) for cell in row] for row in value]
        if not any(isinstance(cell, str) for row in cells for cell in row):
            return None
        spelt = [[spell_number(c) if isinstance(c, float) else c for c in row] for row in cells]
        value = np.array(spelt, dtype=object)
    return value if isinstance(value, np.ndarray) and value.size > 1 else None


def _unasked(
    matrices: Matrices, frames: dict[str, pd.DataFrame], spec: DataSpec, expected: Collection[str]
) -> tuple[Source, list[str]]:
    """The table that the workspace is about, and the variables that it comes from."""
    if expected and (held := _holding(matrices, expected)):
        return _joined(held, spec, expected)
    pair = None if expected and frames else training_pair(matrices)
    if frames and not pair:
        return _from_frame(frames, expected)
    if expected and (name := _to_predict(matrices, len(expected), pair)):
        return _joined({name: matrices[name]}, spec, expected)
    if pair and not expected:
        return _paired(matrices, pair, spec)
    # What lies inside a struct is seldom meant, when other matrices are there.
    outer = {name: matrix for name, matrix in matrices.items() if "." not in name} or matrices
    measured = {name: matrix for name, matrix in outer.items() if not is_result(name)}
    return _joined(measured if len(measured) > 1 else outer, spec, expected)


def _from_frame(
    frames: dict[str, pd.DataFrame], expected: Collection[str]
) -> tuple[Source, list[str]]:
    names = [n for n, frame in frames.items() if set(expected) <= set(frame)] or list(frames)
    if len(names) > 1:
        raise InputError(
            f"it holds the tables {abridge(names)}. Choose one, as with data.sheet={names[0]}."
        )
    return replace(source_from_frame(frames[names[0]]), form=f"MATLAB table {names[0]}"), names


def _holding(matrices: Matrices, expected: Collection[str]) -> Matrices:
    """If the model's inputs are named after these matrices: they, and others of their length."""
    holders = {name if name in matrices else _holder(name, matrices) for name in expected}
    if None in holders:
        return {}
    lengths = set.intersection(*(set(matrices[str(name)].shape) for name in holders))
    if len(holders) == 1 and len(expected) in (shape := matrices[str(*holders)].shape):
        lengths = {shape[shape[0] == len(expected)]}
    return {
        name: matrix
        for name, matrix in matrices.items()
        if name in holders or ((lengths - {1}) & set(matrix.shape) and not is_result(name))
    }


def _holder(column: str, matrices: Iterable[str]) -> str | None:
    stems = [n for n in matrices if column.startswith(n) and column[len(n) :].isdecimal()]
    return max(stems, key=len, default=None)


def _to_predict(matrices: Matrices, inputs: int, pair: MatrixPair | None) -> str | None:
    """The matrix that has as many variables as the model has inputs."""
    fitting = [n for n, m in matrices.items() if inputs in m.shape and not is_result(n)]
    if pair and pair.inputs in fitting:
        return pair.inputs
    if len(fitting) > 1 and not all(1 in matrices[name].shape and inputs > 1 for name in fitting):
        raise InputError(
            f"the matrices {abridge(fitting)} could each hold the model's inputs. "
            f"Choose one, as with data.sheet={fitting[0]}."
        )
    return fitting[0] if len(fitting) == 1 else None


def _paired(matrices: Matrices, pair: MatrixPair, spec: DataSpec) -> tuple[Source, list[str]]:
    chosen = {name: m for name, m in matrices.items() if name in (pair.inputs, pair.targets)}
    tables, form = _oriented(chosen, spec, 0)
    test = held_out_pair(pair, matrices)
    if len(tables) < 2 or not test or not (below := _test_rows(matrices, tables, pair, test)):
        return _source(tables, form, pair.targets if len(tables) == 2 else None), list(tables)
    # P and T may hold the whole table, from which the test rows were then taken.
    tested = set(map(tuple, np.hstack([below[name] for name in tables]).tolist()))
    others = [tuple(row) not in tested for row in np.hstack(list(tables.values())).tolist()]
    if not any(others):
        return _source(tables, form, pair.targets), list(tables)
    stacked = {name: np.vstack([table[others], below[name]]) for name, table in tables.items()}
    source, first = _source(stacked, form, pair.targets), sum(others) + 1
    text = (
        f"Rows {first}–{len(source.row_numbers)} are {test.inputs} and {test.targets}, and are "
        f"the test rows (data.sheet={pair} leaves them out)."
    )
    source = replace(source, notes=(*source.notes, Note("test_rows", text)), tests_from=first)
    return source, [*tables, test.inputs, test.targets]


def _test_rows(
    matrices: Matrices, tables: Matrices, pair: MatrixPair, test: MatrixPair
) -> Matrices:
    """The test matrices, turned as the training ones were, if they have the same variables."""
    below = {}
    for name, other in (pair.inputs, test.inputs), (pair.targets, test.targets):
        width, matrix = tables[name].shape[1], matrices[other]
        turned = tables[name] is not matrices[name]
        ways = (matrix.T, matrix) if turned else (matrix, matrix.T)
        below[name] = next((way for way in ways if way.shape[1] == width), matrix[:0])
        if below[name].dtype != tables[name].dtype:
            return {}
    return below if len(below[pair.inputs]) == len(below[pair.targets]) > 0 else {}


def _joined(
    matrices: Matrices, spec: DataSpec, expected: Collection[str]
) -> tuple[Source, list[str]]:
    if expected and spec.variables is None and not any(map(_oblong, matrices.values())):
        raise InputError(
            f"{abridge(list(matrices))} is square, so each sample could be a row or a column. Set "
            "data.variables=rows if each row is a variable, or else data.variables=columns."
        )
    tables, form = _oriented(matrices, spec, len(expected))
    return _source(tables, form, None if expected else _target(tables)), list(tables)


def _oriented(matrices: Matrices, spec: DataSpec, inputs: int) -> tuple[Matrices, str]:
    """The matrices that share one length, each with a row for each sample, and their form."""
    samples = _sample_count(matrices, spec, inputs)
    axes = {name: _sample_axis(matrix, samples, spec) for name, matrix in matrices.items()}
    if spec.variables is None and len(set(axes.values()) - {None}) > 1:
        # A square matrix fits either way, and lies as the others do.
        lying = next(axes[n] for n, m in matrices.items() if axes[n] is not None and _oblong(m))
        axes |= {n: lying for n, m in matrices.items() if axes[n] is not None and not _oblong(m)}
    tables = {
        name: matrices[name].T if axis else matrices[name]
        for name, axis in axes.items()
        if axis is not None
    }
    described = [
        f"{name} {'×'.join(map(str, matrices[name].shape))}"
        + (" with variables in rows" if axes[name] and tables[name].shape[1] > 1 else "")
        for name in tables
    ]
    return tables, f"MATLAB {abridge(described)}"


def _source(tables: Matrices, form: str, target: str | None) -> Source:
    notes = []
    numeric = target and tables[target].dtype != object
    if target and numeric and (classes := class_numbers(tables[target])) is not None:
        tables = tables | {target: classes[:, None]}
        text = f"{target} marks one class per sample, and is read as that class's number."
        notes.append(Note("one_hot_target", text, (target,)))
    headings = {name: column_names(name, table.shape[1]) for name, table in tables.items()}
    columns = [
        pa.chunked_array([column], pa.string() if table.dtype == object else pa.float64())
        for table in tables.values()
        for column in table.T
    ]
    return Source(
        [heading for name in tables for heading in headings[name]],
        columns,
        np.arange(1, len(columns[0]) + 1),
        form,
        tuple(notes),
        names_made_up=True,
        targets=tuple(headings[target]) if target else (),
    )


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
