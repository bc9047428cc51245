"""The phrases that the verdict, the captions and the tables share."""

import math
from collections.abc import Sequence

from workbench.analysis.contests import Contest, Entry
from workbench.analysis.criterion import CROSS_ENTROPY, Criterion
from workbench.analysis.labels import input_names
from workbench.analysis.statistics import Interval
from workbench.report.numbers import format_number
from workbench.report.style import PART_NAMES

_MOST_LISTED = 4
_LONG_ITEM = 20  # characters


def loss_name(criterion: Criterion) -> str:
    return "cross-entropy" if criterion.loss == CROSS_ENTROPY else "MSE"


def measure(criterion: Criterion) -> str:
    """What is ranked, such as `validation MSE` or `epochs to the goal`."""
    if criterion.cost:
        return f"{criterion.cost} to the goal"
    return f"{PART_NAMES[criterion.part]} {loss_name(criterion)}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def rounded(value: float) -> str:
    """To three significant digits, however large."""
    return format_number(float(f"{value:.3g}") if abs(value) >= 1000 else value)


def named(entry: Entry) -> str:
    """A label of several words needs quotes to stand in a sentence."""
    return f"“{entry.label}”" if " " in entry.label else entry.label


def listed(items: Sequence[str]) -> str:
    if len(items) > _MOST_LISTED:
        shown = _MOST_LISTED - (2 if len(items[0]) > _LONG_ITEM else 1)
        items = [*items[:shown], f"{len(items) - shown:,} others"]
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def goal_text(goal: float) -> str:
    mantissa, power = f"{goal:.3e}".split("e")
    return f"{goal:.4g}" if goal >= 1e-3 else f"{float(mantissa):g}e{int(power)}"


def evidence(interval: Interval | None, p_value: float | None = None) -> str:
    """A bracket with whichever of the limits and the p-value are known, or nothing."""
    parts = []
    if interval and not math.isnan(interval.low):
        low, high = rounded(interval.low), rounded(interval.high)
        parts += [f"95% interval {low} to {high}"] if low != high else []
    if p_value is not None:
        parts.append("p < 0.001" if p_value < 0.001 else f"p = {format_number(p_value, 2)}")
    return f" ({', '.join(parts)})" if parts else ""


def contest_titles(contests: Sequence[Contest]) -> list[str]:
    """What sets each contest apart from the others; empty for a lone one."""
    titles = []
    for contest in contests:
        same_data = [other for other in contests if other.data == contest.data]
        parts = [_data_title(contest, contests)] if len(same_data) < len(contests) else []
        same_part = [c for c in same_data if c.criterion.part == contest.criterion.part]
        if len(same_part) < len(same_data):
            parts.append(f"{'with' if contest.criterion.part == 'val' else 'no'} validation rows")
        if len(same_part) > 1:
            parts.append(f"goal {goal_text(contest.goal)}" if contest.goal else "no goal")
        titles.append(", ".join(parts))
    return titles


def data_name(contest: Contest) -> str:
    return str(contest.runs["data"].iloc[0])


def target_names(contest: Contest) -> str:
    return listed(input_names(contest.data[1]) or [contest.data[1]])


def _data_title(contest: Contest, contests: Sequence[Contest]) -> str:
    digest, targets, task = contest.data
    namesakes = [other.data for other in contests if data_name(other) == data_name(contest)]
    digests, all_targets, tasks = map(set, zip(*namesakes, strict=True))
    title = f"data {data_name(contest)}"
    if len(digests) > 1:
        sizes = [key for key in ("data.rows", "data.noise", "data.bits") if key in contest.runs]
        details = contest.runs[sizes].iloc[0].dropna()
        words = [f"{key.removeprefix('data.')}={value}" for key, value in details.items()]
        title += f" ({' '.join(words) or f'version {digest[:8]}'})"
    title += f", target {target_names(contest)}" if all_targets != {targets} else ""
    return title + (f", {task}" if len(tasks) > 1 else "")
