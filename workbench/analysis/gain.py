"""When a model counts as better than a baseline, or a baseline as just as good."""

from workbench.analysis.statistics import ALPHA, chance_of_gain
from workbench.arrays import FloatArray, IntArray

FEWEST_UNITS = 3  # of independent evidence: rows, groups or stretches of time
LEAST_GAIN = 0.02  # in MSE; on many rows even less would be significant, and still useless
AS_GOOD_IN_RMSE = 1.1


def level_for(picked_among: int) -> float:
    """The one-sided level for a model that was the best of so many on these same rows."""
    return ALPHA / 2 / max(picked_among, 1)


def is_gain(
    losses: FloatArray, others: FloatArray, units: IntArray, level: float, least: float = LEAST_GAIN
) -> bool:
    """Whether `losses` are the lower by the share `least`, and by more than luck."""
    lower = losses.mean() < (1 - least) * others.mean()
    return bool(lower and chance_of_gain(losses, others, units) < level)
