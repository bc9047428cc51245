"""Which estimates are worse than the best one by more than luck."""

from collections.abc import Sequence

import numpy as np

from workbench.analysis.estimate import Contrast, Estimate
from workbench.analysis.statistics import Interval, adjust_for_picking_best


def against_best(estimates: Sequence[Estimate]) -> list[Contrast]:
    """Each estimate over the first and best, with p-values corrected for having picked it."""
    contrasts = [estimate.over(estimates[0]) for estimate in estimates[1:]]
    adjusted = adjust_for_picking_best(np.array([contrast.p_value for contrast in contrasts]))
    rivals = [Contrast(c.ratio, float(p)) for c, p in zip(contrasts, adjusted, strict=True)]
    return [Contrast(Interval(1.0, 1.0, 1.0), 1.0), *rivals]
