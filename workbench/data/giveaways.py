"""Columns whose values give the answer away: the target under another name, or its parts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from math import lgamma, log

import numpy as np
import pandas as pd

from workbench.arrays import FloatArray
from workbench.data.spec import Task
from workbench.data.table import Column, Dataset, holds_words
from workbench.notes import Note
from workbench.standalone import is_missing

_FEWEST_ROWS, _FEWEST_LEVELS = 8, 3
_CHANCE = 1e-3  # that any column of a table matches the classes by luck
_MOST_CODES = 10
_MOST_SLIPS = 3  # values that occur once, as a misspelt label does
_FEWEST_STEPS = 15  # of rounding across the target's range, or it would excuse real differences
_PROBED = 400
_MOST_TERMS, _MOST_WORK, _MOST_PAIRED = 100, 10**8, 2000
_MOST_WRITTEN = 8

Terms = dict[str, int]  # each column's sign in a sum


def target_copies(
    candidates: Mapping[str, Column], targets: Mapping[str, Column], task: Task
) -> list[str]:
    """The candidates that are a target under other labels, in other units or rounded."""
    found = set()
    with np.errstate(all="ignore"):
        for target in targets.values():
            found |= set(_relabellings(candidates, target, task))
        if task == "regression":
            numbers = {name: c for name, c in candidates.items() if not holds_words(c)}
            for name, target in _correlated(numbers, list(targets.values())):
                if _is_converted(numbers[name], target):
                    found.add(name)
    return [name for name in candidates if name in found]


def identities(dataset: Dataset) -> list[Note]:
    """A note for each target that equals an input, or a sum or difference of inputs."""
    inputs = {name: dataset.table.columns[name] for name in dataset.inputs}
    numbers = {name: column for name, column in inputs.items() if not holds_words(column)}
    notes = []
    for name in dataset.targets:
        target = dataset.table.columns[name]
        with np.errstate(all="ignore"):
            terms = _sum(numbers, _as_numbers(target), _MOST_WORK // len(dataset.targets))
        if terms:
            gaps = any((np.isnan(inputs[term]) & ~is_missing(target)).any() for term in terms)
            notes.append(_identity(name, terms, "complete row" if gaps else "row"))
        elif dataset.task == "classification" and (
            copies := _relabellings(inputs, target, dataset.task)
        ):
            text = f"Each value of {copies[0]} is one class of {name}, so the model only has to"
            text += f" copy. {_advice(name, copies[:1])}"
            notes.append(Note("identity", text, (name, copies[0])))
    return notes


def _identity(target: str, terms: Terms, row: str) -> Note:
    added_first = sorted(terms, key=lambda name: -terms[name])
    written = [f"{'+' if terms[name] > 0 else '−'} {name}" for name in added_first]
    if len(written) > _MOST_WRITTEN:
        written[4:-2] = ["…"]
    work = "copy" if len(terms) == 1 else "add" if min(terms.values()) > 0 else "subtract"
    text = f"{target} = {' '.join(written).removeprefix('+ ')} in every {row}, so the model only"
    text += f" has to {work}. {_advice(target, added_first)}"
    return Note("identity", text, (target, *added_first))


def _advice(target: str, columns: Sequence[str]) -> str:
    subject, pronoun = ("those columns are", "them") if columns[1:] else ("that column is", "it")
    return f"If {subject} not known before {target} is, leave {pronoun} out with data.ignore."


def _relabellings(candidates: Mapping[str, Column], target: Column, task: Task) -> list[str]:
    """The columns of words or codes that map one to one onto the target's values."""
    if task == "regression":
        # Numbers that settle a quantity are its causes, but words may be the names of its codes.
        candidates = {name: c for name, c in candidates.items() if holds_words(c)}
        if not candidates or not _is_coded(target) or pd.Series(target).nunique() > _MOST_CODES:
            return []
    classes, labels = pd.factorize(target)
    return [
        name
        for name, column in candidates.items()
        if _is_coded(column[:_PROBED])
        and len(pd.unique(column[:_PROBED])) <= len(labels) + 1 + _MOST_SLIPS
        and _log_chance_of_match(column, classes) < log(_CHANCE / len(candidates))
    ]


def _is_coded(column: Column) -> bool:
    return holds_words(column) or not (column > np.floor(column)).any()


def _log_chance_of_match(column: Column, classes: Column) -> float:
    """That shuffled rows would pair values and classes one to one; 0 where these rows do not."""
    both = (classes >= 0) & ~is_missing(column)
    codes, values = pd.factorize(column[both])
    once = np.bincount(codes)[codes] == 1
    if holds_words(column) and 0 < once.sum() == len(values) - classes.max() - 1 <= _MOST_SLIPS:
        both[both] = ~once
        codes, values = pd.factorize(column[both])
    counts = np.bincount(classes[both])
    pairs = len(pd.unique(codes * len(counts) + classes[both]))
    if not pairs == len(values) == np.count_nonzero(counts) == classes.max() + 1:
        return 0.0
    return lgamma(pairs + 1) + sum(lgamma(n + 1) for n in counts) - lgamma(len(codes) + 1)


def _probe(columns: Sequence[Column], target: FloatArray) -> FloatArray:
    """(rows, columns) for rows that have a target, spread over the table."""
    known = np.flatnonzero(np.isfinite(target))
    rows = known[np.linspace(0, len(known) - 1, min(len(known), _PROBED)).astype(int)]
    return np.array([column[rows] for column in columns]).T


def _unit_columns(matrix: FloatArray) -> FloatArray:
    """Centred and of length 1, with 0 for gaps and throughout a constant column."""
    held = np.isfinite(matrix)
    scaled = np.where(held, matrix, 0.0)
    scaled /= np.abs(scaled).max(axis=0)
    centred = np.where(held, scaled - scaled.sum(axis=0) / held.sum(axis=0), 0.0)
    return np.asarray(np.nan_to_num(centred / np.linalg.norm(centred, axis=0)))


def _correlated(
    columns: Mapping[str, Column], targets: list[Column]
) -> Iterator[tuple[str, Column]]:
    """The pairs that are worth a look at every row."""
    names = list(columns)
    unit = _unit_columns(_probe([*columns.values(), *targets], targets[0]))
    correlations = unit[:, : len(names)].T @ unit[:, len(names) :]
    for column, target in np.argwhere(np.abs(correlations) > 0.6):
        yield names[column], targets[target]


def _step(column: FloatArray) -> float:
    """The power of ten to which the cells are rounded, or 0."""
    largest = np.abs(column).max()
    for step in 10.0 ** (np.floor(np.log10(largest)) - np.arange(8)):
        parts = (part / step for part in (column[:_PROBED], column))
        if all(np.abs(part - np.round(part)).max() < 1e-6 for part in parts):
            return float(step)
    return 0.0


def _is_rounding(misses: FloatArray, target: FloatArray, steps: Sequence[float]) -> bool:
    """Whether the misses come from rounding the target, and other cells by `steps`."""
    # One wild row must not excuse the misses of all the others.
    span = np.ptp(np.quantile(np.unique(target), [0.05, 0.95], method="nearest"))
    worst, own = np.abs(misses).max(), _step(target)
    # Cells may also be rounded to six significant digits.
    if (np.abs(misses) <= 1e-5 * np.maximum(span, np.abs(target - np.median(target)))).all():
        return True
    if _FEWEST_STEPS * max(own, *steps) > span or worst > 0.7 * (own + sum(steps)):
        return False
    # Whole-numbered settings are exact. Had they been rounded, the misses would be this large:
    expected = np.linalg.norm([own, *steps]) / np.sqrt(12)
    return bool(worst <= 0.7 * own or misses.std() > 0.4 * expected)


def _is_converted(column: FloatArray, target: FloatArray) -> bool:
    both = np.isfinite(column) & np.isfinite(target)
    x, y = column[both], target[both]
    if len(x) < _FEWEST_ROWS or not np.ptp(x) or not np.ptp(y):
        return False
    if np.abs(x - y).max() < np.ptp(y) / 3 and _is_rounded(x, y):
        return True
    dx, dy = (x - x.mean()) / np.ptp(x), y - y.mean()
    slope = dx @ dy / (dx @ dx)
    misses = dy - slope * dx
    if not np.abs(misses).max() < np.ptp(y) / 10 or len(np.unique(y)) < _FEWEST_LEVELS:
        return False
    return _is_rounding(misses, y, [float(abs(slope) / np.ptp(x) * _step(x))])


def _is_rounded(x: FloatArray, y: FloatArray) -> bool:
    """Whether one is the other rounded, to more levels than a factor such as 0/1 has."""
    if min(len(np.unique(x)), len(np.unique(y))) < _FEWEST_LEVELS:
        return False
    step, misses = max(_step(x), _step(y)), x - y
    return bool(np.abs(misses).max() <= 0.5001 * step and misses.std() > 0.2 * step)


def _as_numbers(target: Column) -> FloatArray:
    """A small sum of counts is read as classes."""
    with suppress(ValueError):
        return target.astype(np.float64, copy=False)
    return np.full(len(target), np.nan)


def _sum(inputs: Mapping[str, Column], target: FloatArray, work: int) -> Terms:
    """The inputs that add up to the target in all rows. They are sought in a few."""
    if not inputs or np.isfinite(target).sum() < _FEWEST_ROWS:
        return {}
    probe = _probe([*inputs.values(), target], target)
    held = np.isfinite(probe)
    usable = held.mean(axis=0) > 0.5
    complete = held[:, usable].all(axis=1)
    if complete.sum() >= max(_FEWEST_ROWS, len(probe) / 10):
        probe = probe[complete]
    usable = np.isfinite(probe[:, :-1]).all(axis=0)
    names = list(compress(inputs, np.ravel(usable)))
    if not names or not np.ptp(probe[:, -1]):
        return {}
    probe = probe / np.ptp(probe[:, -1])
    x, y = probe[:, :-1][:, usable], probe[:, -1]
    for signs in _likely_sums(x, y, work):
        places = np.flatnonzero(signs)
        terms = {names[place]: int(signs[place]) for place in places}
        if terms and np.abs(x @ signs - y).max() < 0.2 and _adds_up(inputs, terms, target):
            return terms
    return {}


def _likely_sums(x: FloatArray, y: FloatArray, work: int) -> Iterator[FloatArray]:
    """Signs for the columns of x: of the nearest one, of the nearest difference, and of more."""
    rows, width = x.shape
    yield np.eye(1, width, int(np.abs(x - y[:, None]).max(axis=0).argmin()))[0]
    if width <= _MOST_PAIRED and width**2 <= work / 10:
        # Two large, similar columns say nothing of their difference until both are chosen.
        centred = x - x.mean(axis=0)
        products, along = centred.T @ centred, 2 * (y - y.mean()) @ centred
        squares = products.diagonal()
        errors = (squares - along)[:, None] + (squares + along) - 2 * products
        added, taken = divmod(int(errors.argmin()), width)
        yield (np.eye(1, width, added) - np.eye(1, width, taken))[0]
    # Forward selection: add the column that explains most of what is left, until little is.
    rest, left = _unit_columns(x), _unit_columns(y[:, None])[:, 0]
    chosen: list[int] = []
    for _ in range(min(width, rows - 4, _MOST_TERMS, max(3, work // x.size))):
        lengths = np.einsum("ij,ij->j", rest, rest)
        gains = np.where(lengths > 1e-16, (left @ rest) ** 2 / lengths, 0.0)
        if not gains.max() > 1e-20:
            return
        chosen.append(int(gains.argmax()))
        direction = rest[:, chosen[-1]] / np.sqrt(lengths[chosen[-1]])
        left -= direction * (direction @ left)
        rest -= np.outer(direction, direction @ rest)
        if left @ left < 0.02 and np.isfinite(x[:, chosen]).all():
            signs = np.zeros(width)
            signs[chosen] = np.linalg.lstsq(x[:, chosen], y, rcond=None)[0].round().clip(-1, 1)
            yield signs


def _adds_up(inputs: Mapping[str, Column], terms: Terms, target: FloatArray) -> bool:
    misses = target - sum(sign * inputs[name] for name, sign in terms.items())
    rows = np.isfinite(misses)
    if rows.sum() < max(_FEWEST_ROWS, 2 * len(terms)):
        return False
    return _is_rounding(misses[rows], target[rows], [_step(inputs[name][rows]) for name in terms])
