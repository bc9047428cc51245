"""Which of a workspace's matrices are the inputs and the targets, going by their names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.data.columns import abridge
from workbench.errors import InputError

Matrices = dict[str, NDArray[Any]]

_INPUTS = "inputs?|features?|in|[pxi]"
_TARGETS = "targets?|labels?|t"
_OUTPUTS = "outputs?|out|[yo]"  # targets, unless others are named as such
_TRAINING = re.compile("train(ing)?|trn?")
_TEST = re.compile("test(ing)?|t(e|st?)?")
_RESULT = re.compile(
    r"(?<![a-z])(e|err(ors?)?|sim(u|ulated)?|pred(ict(ed|ions?)?)?|resid(uals?)?|hat|fit(ted)?)"
    r"(?![a-z])|^[ty](sim|pred|hat|fit)"
)


@dataclass(frozen=True)
class MatrixPair:
    """Two matrices whose names differ only in the word for their role: P_train and T_train."""

    inputs: str
    targets: str
    words: tuple[str, str]  # P, T
    rest: str  # train

    def __str__(self) -> str:
        return f"{self.inputs}+{self.targets}"


def is_result(name: str) -> bool:
    """Whether the name is that of a network's output or error, as T_sim is."""
    return bool(_RESULT.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def training_pair(matrices: Matrices) -> MatrixPair | None:
    pairs = _pairs(matrices)
    named_only = [pair for pair in pairs if not _is_among_variables(pair, pairs, matrices)]

    def merit(pair: MatrixPair) -> tuple[int, bool, bool, bool]:
        if _TRAINING.fullmatch(pair.rest):
            part = 3 if held_out_pair(pair, matrices, pairs) else 1
        else:
            part = 2 if not pair.rest else -1 if _TEST.fullmatch(pair.rest) else 0
        raw = not any(_is_scaled(matrices[name]) for name in (pair.inputs, pair.targets))
        clock = _is_clock(matrices[pair.targets])
        return part, raw, not clock, bool(re.fullmatch(_TARGETS, pair.words[1].lower()))

    merits = {pair: merit(pair) for pair in named_only}
    best = [pair for pair in merits if merits[pair] == max(merits.values())]
    if any(not _same(pair, best[0], matrices) for pair in best[1:]):
        raise InputError(
            f"it holds several sets of inputs and targets: {abridge(best)}. "
            f"Choose one, as with data.sheet={best[0]}."
        )
    return best[0] if best else None


def held_out_pair(
    training: MatrixPair, matrices: Matrices, pairs: list[MatrixPair] | None = None
) -> MatrixPair | None:
    """The matrices that are named as the test rows of `training`."""
    if training.rest and not _TRAINING.fullmatch(training.rest):
        return None
    tests = (pair for pair in pairs or _pairs(matrices) if _TEST.fullmatch(pair.rest))
    return next((pair for pair in tests if pair.words == training.words), None)


def _pairs(matrices: Matrices) -> list[MatrixPair]:
    inputs, targets = _by_rest(matrices, _INPUTS), _by_rest(matrices, f"{_TARGETS}|{_OUTPUTS}")
    pairs = [
        MatrixPair(first, second, (first_word, second_word), rest)
        for rest in inputs
        for (first, first_word), (second, second_word) in product(inputs[rest], targets[rest])
        if first != second and not (is_result(first) or is_result(second))
        if set(matrices[first].shape) & set(matrices[second].shape) - {1}
    ]
    return list(dict.fromkeys(pairs))


def _by_rest(matrices: Matrices, words: str) -> dict[str, list[tuple[str, str]]]:
    found = defaultdict(list)
    for name in matrices:
        for word, rest in _readings(name, words):
            found[rest].append((name, word))
    return found


def _readings(name: str, words: str) -> Iterator[tuple[str, str]]:
    for form in f"(?P<word>{words})(?P<rest>.*)", f"(?P<rest>.+?)(?P<word>{words})":
        if match := re.fullmatch(form, name, re.IGNORECASE):
            yield match["word"], re.sub("[_.]", "", match["rest"]).lower()


def _is_among_variables(pair: MatrixPair, pairs: list[MatrixPair], matrices: Matrices) -> bool:
    """Whether the inputs are one vector among others, as x is in x, u, y or x1 in x1, x2, y1."""
    inputs = matrices[pair.inputs]
    if 1 not in inputs.shape:
        return False
    # Other pairs hold test rows, scaled copies or outputs, but numbers count variables.
    explained = {n for p in pairs if not p.rest.isdecimal() for n in (p.inputs, p.targets)}
    return any(
        inputs.size in matrix.shape and not is_result(name)
        for name, matrix in matrices.items()
        if name not in (*explained, pair.inputs, pair.targets)
    )


def _is_scaled(matrix: NDArray[Any]) -> bool:
    """Whether each variable runs from 0 or −1 to 1, or is standardised, and is not a class."""
    if matrix.dtype == object or np.isin(matrix, (0, 1)).all():
        return False
    for variables in (m for m in (matrix, matrix.T) if m.shape[1] > 1):
        low, high = variables.min(axis=1), variables.max(axis=1)
        spans = np.isclose(high, 1) & (np.isclose(low, 0) | np.isclose(low, -1))
        centred = np.isclose(variables.mean(axis=1), 0) & np.isclose(variables.std(1, ddof=1), 1)
        if (spans | centred | (low == high)).all():
            return True
    return False


def _is_clock(matrix: NDArray[Any]) -> bool:
    """A t that runs in even steps is time, and not a target."""
    if matrix.dtype == object or 1 not in matrix.shape:
        return False
    steps = np.diff(matrix.ravel())
    return bool(np.allclose(steps, steps[0]))


def _same(pair: MatrixPair, other: MatrixPair, matrices: Matrices) -> bool:
    names = (pair.inputs, other.inputs), (pair.targets, other.targets)
    return all(
        np.array_equal(matrices[a], matrices[b]) or np.array_equal(matrices[a], matrices[b].T)
        for a, b in names
    )
