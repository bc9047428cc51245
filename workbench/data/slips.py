"""Finding cells that look mistyped, and telling them from the real tail of a distribution."""

import numpy as np

from workbench.arrays import FloatArray, IntArray
from workbench.data.screening import rough_errors
from workbench.data.table import Dataset, holds_words
from workbench.notes import Note

_FEWEST_ROWS = 15
_MOST_SLIPS = 3  # in one column
_TAIL = 20  # the next largest values, which show how heavy the tail is
_LIGHTEST_TAIL = 0.15  # about that of a normal distribution
_CHANCE, _CHANCE_IF_SHIFTED = 0.002, 0.03
_INPUT_GAP, _ERROR_GAP, _GAP_OF_SEVERAL = 10, 4, 8
_SHIFTS = (-1, *(10.0**power for power in (-3, -2, -1, 1, 2, 3)))


def find_slips(dataset: Dataset, rows: IntArray) -> dict[int, Note]:
    """By table row. Only `rows` are looked at."""
    if len(rows) < _FEWEST_ROWS:
        return {}
    table = dataset.table
    slips: dict[int, Note] = {}

    def add(name: str, row: int, elsewhere: str) -> None:
        number, value = int(table.row_numbers[row]), table.columns[name][row]
        text = f"Row {number} looks mistyped: {name} is {value:.10g}, {elsewhere}."
        slips.setdefault(int(row), Note("mistyped", text, (name,), (number,)))

    numeric = [n for n in dataset.inputs if not (holds_words(table.columns[n]) or n in table.dates)]
    for name in numeric:
        known = rows[np.isfinite(table.columns[name][rows])]
        values = table.columns[name][known]
        if len(known) >= _FEWEST_ROWS:
            sizes = np.abs(values - np.median(values))
            for place in (apart := _apart(sizes, _INPUT_GAP, _CHANCE / len(numeric))):
                rest = np.delete(values, apart)
                add(name, known[place], f"and other rows have {rest.min():.4g} to {rest.max():.4g}")
    rows = np.setdiff1d(rows, list(slips))
    if dataset.task == "regression":
        for name, errors in zip(dataset.targets, rough_errors(dataset, rows).T, strict=True):
            values = table.columns[name][rows]
            for place in _wrong_targets(values, errors):
                add(
                    name,
                    rows[place],
                    f"where other rows suggest {values[place] - errors[place]:.3g}",
                )
    return slips


def _wrong_targets(values: FloatArray, errors: FloatArray) -> IntArray:
    """A value that a moved decimal mark or a lost sign would put right needs less evidence."""
    # An error that is small beside the target's spread harms nothing, however alone it stands.
    sizes = np.maximum(np.abs(errors), 0.02 * np.median(np.abs(values - np.median(values))))
    if len(apart := _apart(sizes, _ERROR_GAP, _CHANCE)):
        return apart
    worst, reach = sizes.argmax(), np.quantile(sizes, 0.97)
    expected = values[worst] - errors[worst]
    shifted = min(abs(values[worst] * shift - expected) for shift in _SHIFTS) < reach
    telling = shifted and abs(expected) > 2 * reach
    return _apart(sizes, _ERROR_GAP / 2, _CHANCE_IF_SHIFTED)[:1] if telling else apart


def _apart(sizes: FloatArray, least_gap: float, chance: float) -> IntArray:
    """The largest sizes, if even a power-law tail like that of the next ones seldom has such a gap.

    In such a tail, the j-th largest value's log ratio to the next, times j, is exponential with
    the same mean for every j (Hill, 1975).
    """
    tail = min(_TAIL, len(sizes) // 3)
    order = np.argpartition(-sizes, _MOST_SLIPS + tail)[: _MOST_SLIPS + tail + 1]
    order = order[np.argsort(-sizes[order])]
    if not sizes[order[-1]] > 0:
        return order[:0]
    gaps = -np.diff(np.log(sizes[order]))
    for count in range(_MOST_SLIPS, 0, -1):
        others = gaps[count : count + tail]
        heaviness = max(float(np.mean(others * np.arange(1, tail + 1))), _LIGHTEST_TAIL)
        gap = gaps[count - 1]
        wide = gap > np.log(least_gap if count == 1 else max(least_gap, _GAP_OF_SEVERAL))
        if wide and (1 + gap / (tail * heaviness)) ** -tail < chance:
            return order[:count]
    return order[:0]
