"""Questions that are answered by pairs of configurations which differ in one thing."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.analysis.contests import Contest, Entry
from workbench.analysis.findings import Interval
from workbench.analysis.statistics import ALPHA, adjust_for_many
from workbench.run.settings import HIDDEN, INPUTS

# Weight counts that differ by no more than this factor count as equal.
EQUAL_WEIGHTS = 1.25


class Pair(NamedTuple):
    changed: Entry
    reference: Entry
    ratio: Interval  # changed over reference
    p_value: float  # corrected for the number of pairs

    @property
    def better(self) -> bool:
        return self.p_value < ALPHA and self.ratio.value < 1

    @property
    def worse(self) -> bool:
        return self.p_value < ALPHA and self.ratio.value > 1


def depth_pairs(contest: Contest) -> list[Pair]:
    """Each network of two hidden layers, with the one-layer network of the same weight count."""
    shallow = defaultdict(list)
    for entry in contest.entries:
        if len(entry.hidden) == 1 and entry.weights > 0:
            shallow[entry.apart_from(HIDDEN)].append(entry)
    matched = []
    for deep in contest.entries:
        if len(deep.hidden) == 2 and (rivals := shallow.get(deep.apart_from(HIDDEN))):
            distances = [abs(math.log(rival.weights / deep.weights)) for rival in rivals]
            if min(distances) <= math.log(EQUAL_WEIGHTS):
                matched.append((deep, rivals[int(np.argmin(distances))]))
    return _tested(matched)


def left_out_inputs(contest: Contest) -> dict[str, Pair]:
    """By input: the best configuration that has all inputs, with and without that one."""
    everything = set(contest.all_inputs)
    unused = {
        entry: everything - set(entry.settings.inputs)
        for entry in contest.entries
        if INPUTS in entry.own and entry.settings.inputs
    }
    full = next((entry for entry, missing in unused.items() if not missing), None)
    if full is None:
        return {}
    matched = {
        min(missing): (entry, full)
        for entry, missing in reversed(unused.items())
        if len(missing) == 1 and entry.apart_from(INPUTS) == full.apart_from(INPUTS)
    }
    return dict(zip(matched, _tested(list(matched.values())), strict=True))


def _tested(matched: Sequence[tuple[Entry, Entry]]) -> list[Pair]:
    contrasts = [changed.estimate.over(reference.estimate) for changed, reference in matched]
    adjusted = adjust_for_many(np.array([contrast.p_value for contrast in contrasts]))
    return [
        Pair(*entries, contrast.ratio, float(p_value))
        for entries, contrast, p_value in zip(matched, contrasts, adjusted, strict=True)
    ]
