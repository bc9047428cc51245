"""Settling which columns are inputs and targets, and whether the task is regression."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from workbench.arrays import BoolArray
from workbench.data import non_inputs
from workbench.data.columns import abridge, counted, find_columns
from workbench.data.reading.content import Content
from workbench.data.reading.source import rows_left_out
from workbench.data.reading.values import Values, absent
from workbench.data.reading.words import quote
from workbench.data.spec import DataSpec, Task
from workbench.data.table import Column, Dataset, Table, holds_words
from workbench.errors import InputError

_MOST_NUMBERED_CLASSES = 10
_ROWS_PER_CLASS = 5
_FEW_CLASSES, _MOST_CLASSES = 10, 1000
_USUAL_MISSING_CODES = (-999, -9999, -99999)


def settle_roles(content: Content, spec: DataSpec, name: str, reserved: Sequence[str]) -> Dataset:
    def stated(columns: Sequence[str], key: str) -> tuple[str, ...]:
        return find_columns(content.names, columns, f"data.{key}")

    inputs, targets = stated(spec.inputs, "inputs"), stated(spec.target, "target")
    ignored = stated(spec.ignore, "ignore")
    words = {*stated(spec.categorical, "categorical"), *content.categorical} & content.values.keys()
    left_out = {name: "empty" for name in content.names if name not in content.values}
    left_out |= dict.fromkeys(
        find_columns(list(content.values), reserved, "split.column"), "the split"
    )
    for key, columns in ("data.target", targets), ("data.inputs", inputs):
        if unusable := [column for column in columns if column in left_out]:
            raise InputError(f"{key} names {unusable[0]}, which is {left_out[unusable[0]]}.")
    for key, columns in ("data.inputs", inputs), ("data.ignore", ignored):
        if both := set(targets).intersection(columns):
            raise InputError(f"data.target and {key} both name {min(both)}.")
    left_out |= dict.fromkeys(ignored, "data.ignore")

    chosen = not targets
    targets = targets or _default_targets(content, {*left_out, *inputs})
    _raise_faults(content, targets, set(targets) if spec.task == "classification" else words)
    known = ~np.logical_or.reduce([absent(content.values[target].column) for target in targets])
    task, task_note = _task(content, targets, known, spec.task, words)
    if chosen and content.values[targets[0]].kind == "date":
        raise InputError(
            f"the last column, {targets[0]}, holds dates. Choose one with data.target."
        )

    taken = {*left_out, *targets}
    free = [name for name in content.values if name not in taken]
    if listed := set(inputs):
        left_out |= {name: "not in data.inputs" for name in free if name not in listed}
    else:
        left_out |= non_inputs.find(content, free, known, words)
    inputs = tuple(name for name in inputs or free if name not in left_out)
    if not inputs:
        reasons = f" Left out: {_by_reason(left_out)}." if left_out else ""
        raise InputError(
            f"no column is left as an input for {abridge(targets)}.{reasons} "
            "Check data.inputs, data.ignore and data.separator."
        )
    _raise_faults(content, inputs, words)

    table = content.table(words | set(targets) if task == "classification" else words)
    head = f"{name} ({content.form})" if content.form else name
    notes = [
        f"{head}: {counted(int(known.sum()), 'row')}, {counted(len(inputs), 'input')} "
        f"({abridge(inputs)}) → {abridge(targets)}.",
        task_note
        + (" The target is the default one (data.target)." if chosen and content.form else ""),
        *content.notes,
    ]
    if not known.all():
        notes.append(rows_left_out(content.row_numbers[~known], "no target, so only to predict"))
    if left_out:
        notes.append(f"Left out columns: {_by_reason(left_out)}.")
    notes += _column_notes(content, table, inputs, targets, known)
    return Dataset(name, table, inputs, targets, task, tuple(notes))


def _default_targets(content: Content, taken: set[str]) -> tuple[str, ...]:
    if marked := tuple(name for name in content.targets if name not in taken):
        return marked
    taken = taken | non_inputs.annotations(content).keys()
    if free := [name for name in content.values if name not in taken]:
        return (free[-1],)
    raise InputError("no column is left to be the target. Choose one with data.target.")


def _raise_faults(content: Content, names: Sequence[str], words: set[str]) -> None:
    for name in names:
        values = content.values[name]
        if values.fault and not (name in words and values.kind == "word"):
            raise InputError(values.fault)


def _task(
    content: Content, targets: Sequence[str], known: BoolArray, stated: Task | None, words: set[str]
) -> tuple[Task, str]:
    """The task, and a sentence that says why."""
    columns = {name: _known(content.values[name].column, known) for name in targets}
    if known.sum() < 2:
        raise InputError(
            f"{abridge(targets)} has a value in {counted(int(known.sum()), 'row')}, which is too "
            "few to learn from. Check data.target."
        )
    for name, column in columns.items():
        if non_inputs.is_constant_column(column):
            raise InputError(
                f"the target {name} is constant, so there is nothing to learn. Check data.target."
            )
    worded = [name for name in targets if name in words or holds_words(columns[name])]
    if worded and stated == "regression":
        raise InputError(
            f"data.task=regression needs numbers, but the target {worded[0]} holds categories, "
            f"such as {quote(str(columns[worded[0]][0]))}."
        )
    if len(targets) > 1 and (worded or stated == "classification"):
        raise InputError(
            f"classification takes one target, but data.target names {abridge(targets)}."
        )
    name, column = next(iter(columns.items()))
    numbered = not (stated or worded) and len(targets) == 1 and _numbers_classes(column)
    if not (worded or numbered or stated == "classification"):
        return "regression", "Regression."
    classes = len(set(column.tolist()))
    if classes > _MOST_CLASSES or classes > max(_FEW_CLASSES, len(column) / 2):
        raise InputError(
            f"the target {name} has {classes:,} different values in {len(column):,} rows, too many "
            "for classes. Check data.target and data.task."
        )
    note = f"Classification, {classes:,} classes"
    if numbered:
        note += f", since {name} holds a few whole numbers (data.task=regression fits them instead)"
    return "classification", f"{note}."


def _known(column: Column, known: BoolArray) -> Column:
    return column if known.all() else column[known]


def _numbers_classes(column: Column) -> bool:
    """Whether the numbers look like class labels: whole, few, close together and repeated."""
    if not non_inputs.is_whole(column):
        return False
    labels, counts = np.unique(column, return_counts=True)
    if labels.tolist() in ([0, 1], [-1, 1]):
        return True
    close = len(labels) <= _MOST_NUMBERED_CLASSES and np.ptp(labels) <= _MOST_NUMBERED_CLASSES
    return bool(close and (counts.min() > 1 or counts.mean() >= _ROWS_PER_CLASS))


def _by_reason(reasons: Mapping[str, str]) -> str:
    grouped = defaultdict(list)
    for name, reason in reasons.items():
        grouped[reason].append(name)
    return "; ".join(f"{abridge(names)} ({reason})" for reason, names in grouped.items())


def describe_columns(values: Mapping[str, Values]) -> list[str]:
    """Notes on the columns that were not read as plain numbers or words."""
    remarks = {name: one.note for name, one in values.items() if one.note}
    return [f"Read as: {_by_reason(remarks)}."] if remarks else []


def _column_notes(
    content: Content, table: Table, inputs: Sequence[str], targets: Sequence[str], known: BoolArray
) -> list[str]:
    used = {name: table.columns[name] for name in (*inputs, *targets)}
    notes = describe_columns({name: content.values[name] for name in used})
    if worded := [name for name in inputs if holds_words(used[name])]:
        notes.append(f"Categories: {abridge(worded)}.")
    gaps = {name: np.count_nonzero(_known(absent(used[name]), known)) for name in inputs}
    if lacking := [f"{name} ({count:,})" for name, count in gaps.items() if count]:
        complete = known & ~np.logical_or.reduce([absent(used[n]) for n in inputs if gaps[n]])
        notes.append(f"Missing inputs: {abridge(lacking)}; {complete.sum():,} rows are complete.")
    for name, column in used.items():
        if not holds_words(column) and (code := np.fmin.reduce(column)) in _USUAL_MISSING_CODES:
            notes.append(
                f"{name} holds {code:g}. If that stands for no value, set data.missing={code:g}."
            )
            break
    if content.unnamed.issuperset(content.names) and content.form and len(inputs) > len(table):
        notes.append("If each row of the file is a variable, set data.variables=rows.")
    return notes
