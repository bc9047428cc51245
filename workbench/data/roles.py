"""Settling which columns are inputs and targets, and whether the task is regression."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.arrays import BoolArray
from workbench.data import column_notes, earlier_predictions, non_inputs
from workbench.data.columns import abridge, counted, find_column, find_columns, index_names, look_up
from workbench.data.giveaways import identities, target_copies
from workbench.data.missing_codes import find_codes
from workbench.data.reading.content import Content
from workbench.data.reading.one_hot import OneHot, find_one_hot
from workbench.data.reading.source import rows_left_out
from workbench.data.reading.words import quote
from workbench.data.spec import DataSpec, Task
from workbench.data.table import Column, Dataset, holds_words
from workbench.errors import InputError
from workbench.notes import Note
from workbench.standalone import is_missing

_MOST_NUMBERED_CLASSES = 10
_ROWS_PER_CLASS = 5
_FEW_CLASSES, _MOST_CLASSES = 10, 1000
_TRANSPOSED = "If each row of the file is a variable, set data.variables=rows."

# Columns that the split uses, as typed, each with the key that named it: {"patient": "split.group"}
Reserved = Mapping[str, str]


def settle_roles(
    content: Content, spec: DataSpec, name: str, reserved: Reserved, forecast: bool = False
) -> Dataset:
    """A `forecast` is of numbers, and needs no input."""
    if forecast and spec.task == "classification":
        raise InputError("a forecast needs numbers, so data.task cannot be classification.")
    spec = replace(spec, task="regression") if forecast else spec
    one_hots = find_one_hot(content)
    if one_hot := _one_hot_target(content, spec, reserved, one_hots):
        content, settled = one_hot.added_to(content), replace(spec, target=(one_hot.name,))
    else:
        settled = spec
    inputs, targets, left_out = _stated_roles(content, settled, reserved)
    categorical = find_columns(content.names, spec.categorical, "data.categorical")
    words = {*categorical, *content.categorical} & content.values.keys()

    dates = [n for n, values in content.values.items() if forecast and values.kind == "date"]
    targets = targets or _default_targets(content, {*left_out, *inputs, *dates})
    _raise_faults(content, targets, set(targets) if spec.task == "classification" else words)
    known = ~np.logical_or.reduce([is_missing(content.values[target].column) for target in targets])
    _refuse_codes(content, targets, known, spec)
    task, task_note = _task(content, targets, known, spec.task, words)

    identifiers = non_inputs.identifiers(content)
    for group in one_hots:
        if group is one_hot or set(targets).intersection(group.columns):
            others = [column for column in group.columns if column not in (*targets, *inputs)]
            left_out = dict.fromkeys(others, "one-hot with the target") | left_out
    taken = {*left_out, *targets, *inputs}
    free = [column for column in content.values if column not in taken]
    if inputs:
        left_out |= dict.fromkeys(free, "not in data.inputs")
    else:
        left_out |= {n: "identifiers" for n in free if n in identifiers and n not in categorical}
        earlier = earlier_predictions.find(content, free, targets)
        left_out |= dict.fromkeys(earlier, non_inputs.PREDICTION)
        left_out |= non_inputs.find(content, [n for n in free if n not in left_out], known, words)
        left_out |= _copies(
            content, [n for n in free if n not in left_out], targets, task, one_hots
        )
    inputs = tuple(column for column in inputs or free if column not in left_out)
    if not (inputs or forecast):
        reasons = f" Left out: {column_notes.by_reason(left_out)}." if left_out else ""
        raise InputError(
            f"no column is left as an input for {abridge(targets)}.{reasons} "
            "To forecast it from its own past, set forecast.horizon to the number of steps ahead. "
            "Otherwise check data.inputs, data.ignore and data.separator."
        )
    _raise_faults(content, inputs, words)
    _refuse_codes(content, [column for column in inputs if column not in words], known, spec)

    table = content.table(words | set(targets) if task == "classification" else words)
    unused = tuple(column for column in identifiers if column in left_out)
    dataset = Dataset(
        name, table, inputs, targets, task, reading=content.reading, identifiers=unused
    )
    dataset = replace(dataset, tests_from=content.tests_from)
    if content.form and not spec.target:
        task_note += " data.target chooses another target."
    if one_hot:  # its own note names these columns
        left_out = {n: why for n, why in left_out.items() if n not in one_hot.columns}
    notes = _describe(dataset, content, task_note, known, left_out, forecast)
    return replace(dataset, notes=tuple(notes))


def _stated_roles(
    content: Content, spec: DataSpec, reserved: Reserved
) -> tuple[tuple[str, ...], tuple[str, ...], dict[str, str]]:
    """The inputs and targets that the spec names, and the columns that can be neither, with why."""
    inputs = find_columns(content.names, spec.inputs, "data.inputs")
    targets = find_columns(content.names, spec.target, "data.target")
    ignored = find_columns(content.names, spec.ignore, "data.ignore")
    splitting = {find_column(list(content.values), n, key): key for n, key in reserved.items()}
    left_out = {name: "empty" for name in content.names if name not in content.values}
    for key, columns in ("data.target", targets), ("data.inputs", inputs):
        for column in columns:
            if column in left_out:
                raise InputError(f"{key} names {column}, which is empty.")
            if column in splitting:
                raise InputError(f"{key} and {splitting[column]} both name {column}.")
    for key, columns in ("data.inputs", inputs), ("data.ignore", ignored):
        if both := set(targets).intersection(columns):
            raise InputError(f"data.target and {key} both name {min(both)}.")
    return inputs, targets, left_out | splitting | dict.fromkeys(ignored, "data.ignore")


def _default_targets(content: Content, taken: set[str]) -> tuple[str, ...]:
    if marked := tuple(n for n in content.targets if n in content.values and n not in taken):
        return marked
    if content.repeated:
        raise InputError(
            f"the names {abridge(content.repeated)} repeat, as in tables side by side. Put the "
            "tables one below another, or choose columns with data.inputs and data.target."
        )
    taken = taken | non_inputs.annotations(content).keys()
    free = [name for name in content.values if name not in taken]
    if not free:
        raise InputError("no column is left to be the target. Choose one with data.target.")
    last = earlier_predictions.last_measured(content, free)
    if content.values[last].kind == "date":
        raise InputError(f"the last column, {last}, holds dates. Choose one with data.target.")
    return (last,)


def _one_hot_target(
    content: Content, spec: DataSpec, reserved: Reserved, groups: list[OneHot]
) -> OneHot | None:
    """The one-hot columns to read as classes. A stored run asks for them by their joint name."""
    if not groups or spec.task == "regression":
        return None
    by_name = {group.name: group for group in groups}
    if len(spec.target) == 1 and (name := look_up(index_names(list(by_name)), spec.target[0])):
        return by_name[name]
    inputs, targets, left_out = _stated_roles(content, spec, reserved)
    if targets:
        return next((group for group in groups if set(group.columns) == set(targets)), None)
    taken = {*left_out, *inputs}
    last = _default_targets(content, taken)[-1]
    for group in groups:
        # With no other column, the table is a lone input and its opposite.
        alone = len(group.columns) == len(content.values)
        if last in group.columns and taken.isdisjoint(group.columns) and not alone:
            return group
    return None


def _copies(
    content: Content,
    candidates: Sequence[str],
    targets: Sequence[str],
    task: Task,
    one_hots: list[OneHot],
) -> dict[str, str]:
    columns = {n: content.values[n].column for n in candidates if content.values[n].kind != "date"}
    groups = {group.name: group for group in one_hots if columns.keys() >= set(group.columns)}
    columns |= {name: group.classes for name, group in groups.items()}
    found = target_copies(columns, {name: content.values[name].column for name in targets}, task)
    copies = dict.fromkeys(c for n in found for c in (groups[n].columns if n in groups else [n]))
    # With nothing else to learn from, x → 2x + 1 is an exercise.
    if len(copies) == len(candidates):
        return {}
    return dict.fromkeys(copies, "the target under another name")


def _refuse_codes(content: Content, names: Sequence[str], known: BoolArray, spec: DataSpec) -> None:
    numeric = [name for name in names if content.values[name].kind == "number"]
    rows = slice(None) if known.all() else known
    columns = {name: content.values[name].column[rows] for name in numeric}
    if codes := list(find_codes(columns, spec.not_missing)):
        first = min(codes, key=lambda code: code.place)
        raise InputError(
            f"{first.problem(content.row_numbers[rows][first.place])} Set "
            f"{_listing('data.missing', *spec.missing, first.spelling)} if it is one, or "
            f"{_listing('data.not_missing', *spec.not_missing, first.spelling)} if it is real."
        )


def _listing(key: str, *values: str) -> str:
    return f"'{key}=[{','.join(values)}]'" if len(values) > 1 else f"{key}={values[0]}"


def _describe(
    dataset: Dataset,
    content: Content,
    task_note: str,
    known: BoolArray,
    left_out: dict[str, str],
    forecast: bool,
) -> Iterator[Note]:
    inputs, targets = dataset.inputs, dataset.targets
    yield Note(
        "summary",
        f"{dataset.name}{f' ({content.form})' if content.form else ''}: "
        f"{counted(int(known.sum()), 'row')}, {counted(len(inputs), 'input')} "
        f"({abridge(inputs)}) → {abridge(targets)}.",
    )
    yield Note("task", task_note, targets)
    yield from content.notes
    if not (known.all() or forecast):  # a series tells its gaps from its future
        yield rows_left_out(content.row_numbers[~known], "no target, so only to predict")
    if left_out:
        text = f"Left out columns: {column_notes.by_reason(left_out)}."
        yield Note("columns_left_out", text, tuple(left_out))
    yield from column_notes.on_values({name: content.values[name] for name in (*inputs, *targets)})
    columns = {name: dataset.table.columns[name] for name in inputs}
    yield from column_notes.on_inputs(columns, known, content.row_numbers)
    yield from identities(dataset)
    if content.form and len(content.unnamed) == len(content.names) > len(known):
        yield Note("orientation", _TRANSPOSED)


def _raise_faults(content: Content, names: Sequence[str], words: set[str]) -> None:
    for name in names:
        values = content.values[name]
        if values.fault and not (name in words and values.kind == "word"):
            raise InputError(values.fault)


def _task(
    content: Content, targets: Sequence[str], known: BoolArray, stated: Task | None, words: set[str]
) -> tuple[Task, str]:
    """The task, and a sentence that says why."""
    rows = slice(None) if known.all() else known
    columns = {name: content.values[name].column[rows] for name in targets}
    if known.sum() < 2:
        wide = content.form and len(content.names) > len(known)
        raise InputError(
            f"{abridge(targets)} has a value in {counted(int(known.sum()), 'row')}, which is too "
            f"few to learn from. {_TRANSPOSED if wide else 'Check data.target.'}"
        )
    for name in targets:
        if non_inputs.is_constant_column(content.values[name].column, known):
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
    classes = len(set(column.tolist()) if holds_words(column) else np.unique(column))
    if classes > _MOST_CLASSES or classes > max(_FEW_CLASSES, len(column) / 2):
        raise InputError(
            f"the target {name} has {classes:,} different values in {len(column):,} rows, too many "
            "for classes. Check data.target and data.task."
        )
    note = f"Classification, {classes:,} classes"
    if numbered:
        note += f", since {name} holds a few whole numbers (data.task=regression fits them instead)"
    return "classification", f"{note}."


def _numbers_classes(column: Column) -> bool:
    """Whether the numbers look like class labels: whole, few, close together and repeated."""
    if not non_inputs.is_whole(column) or np.ptp(column) > _MOST_NUMBERED_CLASSES:
        return False
    labels, counts = np.unique(column, return_counts=True)
    if labels.tolist() in ([0, 1], [-1, 1]):
        return True
    few = len(labels) <= _MOST_NUMBERED_CLASSES
    return bool(few and (counts.min() > 1 or counts.mean() >= _ROWS_PER_CLASS))
