"""Scores, baselines and the rows that they hold for, in words."""

import math
from collections.abc import Sequence

from workbench.analysis.findings import QUADRATIC, BaselineScore, Findings, Score
from workbench.metrics import CROSS_ENTROPY, METRICS
from workbench.report.numbers import format_number
from workbench.report.wording import listed


def _number(metric: str, value: float) -> str:
    return f"{value:.1%}" if "accuracy" in metric else format_number(value)


def _named(scores: Sequence[Score | BaselineScore], texts: Sequence[str]) -> str:
    """Each text with its metric, and with its target where there are several."""
    several = len({score.target for score in scores}) > 1
    return listed(
        [
            f"{METRICS[score.metric].title} {text}{f' for {score.target}' * several}"
            for score, text in zip(scores, texts, strict=True)
            if score.metric != CROSS_ENTROPY
        ],
        most=len(scores),
    )


def scores_text(scores: Sequence[Score]) -> str:
    def text(score: Score) -> str:
        value, low, high = (_number(score.metric, x) for x in (score.value, score.low, score.high))
        return value if math.isnan(score.low) else f"{value} (95% limits {low} to {high})"

    return _named(scores, list(map(text, scores)))


def side_by_side(scores: Sequence[BaselineScore]) -> str:
    pairs = [(_number(s.metric, s.model_value), _number(s.metric, s.value)) for s in scores]
    return _named(scores, [f"{ours} against {theirs}" for ours, theirs in pairs])


def baseline_name(name: str) -> str:
    return f"a {name}" if name in (QUADRATIC, "Gaussian process") else name


def guessed(findings: Findings) -> str:
    return "the mean" if findings.baselines[0].metric == "rmse" else "the commonest class"


def where_it_holds(findings: Findings) -> str:
    if ahead := findings.evidence.rows_ahead:
        return f"on later rows, up to about {ahead:,} past the table’s end"
    return f"on {findings.holds_for}"
