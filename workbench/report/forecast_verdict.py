"""The wording of a forecast's verdict. All of it is from findings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from workbench.analysis.findings import BaselineScore, Findings, ForecastResult
from workbench.analysis.forecast_baselines import NAIVE
from workbench.data.columns import abridge
from workbench.report.numbers import counted, format_number, format_share
from workbench.report.score_text import scores_text
from workbench.report.wording import listed


def ahead(result: ForecastResult, steps: int) -> str:
    """Such as "3 months ahead" or "4 steps of 15 minutes ahead"."""
    if result.step[0].isdigit():
        return f"{counted(steps, 'step')} of {result.step} ahead"
    return f"{counted(steps, result.step)} ahead"


def _named(scores: Sequence[BaselineScore], joint: str) -> str:
    return f" {joint} ".join(f"the {score.name}" for score in scores) + " forecast"


def claim(findings: Findings) -> str:
    """Begins in lower case."""
    result = findings.forecast
    assert result
    if not result.baselines:
        return "no rows were held out, so the forecast is not tested"
    if findings.beats_guessing:
        relied = [n.columns for n in findings.cautions if n.kind == "future_inputs"]
        given = f"given the true future of {abridge(relied[0])}, " if relied else ""
        return f"{given}the model beats {_named(result.baselines, 'and')}"
    if better := [score for score in result.baselines if score.wins]:
        best = min(better, key=lambda score: score.value)
        return f"the model does worse than {_named([best], '')}"
    unbeaten = [score for score in result.baselines if not score.beaten]
    if not result.judged:
        return f"the series is too short to tell whether the model beats {_named(unbeaten, 'or')}"
    lower = all(score.model_value < 0.9 * score.value for score in unbeaten)
    return f"the model {'is not shown to' if lower else 'does not'} beat {_named(unbeaten, 'or')}"


def expectation(findings: Findings) -> str:
    result, estimates = findings.forecast, findings.estimates
    assert result
    ends = {score.step or 1: score for score in (estimates[0], estimates[-1])}
    return " and ".join(
        f"{scores_text([replace(score, low=math.nan)])} at {ahead(result, step)}"
        for step, score in ends.items()
    )


def table(findings: Findings) -> Iterator[tuple[str, str]]:
    result = findings.forecast
    assert result
    title = "Expected error" if result.baselines else "Training error"
    span = ahead(result, findings.estimates[-1].step or 1)
    yield title, f"{scores_text([result.overall])}, {'up to ' * (result.horizon > 1)}{span}"
    for score in result.baselines:
        what = "the last value" if score.name == NAIVE else f"a season of {result.season:,} steps"
        text = f"RMSE {format_number(score.value)}, by repeating {what}"
        yield score.name.capitalize(), text
    if intervals := findings.intervals:
        widths = " and ".join(
            f"±{format_number(each.half_width)} at step {each.step}"
            for each in dict.fromkeys((intervals[0], intervals[-1]))
        )
        yield f"{format_share(intervals[0].promised)} interval", f"typically {widths}"


def statistics(findings: Findings) -> Iterator[str]:
    result, evidence = findings.forecast, findings.evidence
    assert result
    if not result.baselines:
        return
    counts = {"validation": evidence.validation_rows, "test": evidence.test_rows}
    sources = " and ".join(f"{count:,} among the {n} rows" for n, count in counts.items() if count)
    text = f"The errors are those of forecasts from rolling origins: {sources}."
    if findings.search:
        text += (
            " Each was made by models that were trained and chosen on earlier rows alone. The "
            "chosen model was then trained again on all rows."
        )
    elif evidence.validation_rows:
        text += " The validation errors are optimistic, since they picked the model."
    if evidence.validation_rows and (test := findings.errors.get("test")):
        text += f" The test rows alone give {scores_text(test)}."
    yield text
    for score in result.baselines:
        yield _against(score, [own for own in findings.baselines if own.name == score.name])
    yield (
        "Forecasts from neighbouring origins have similar errors, so limits and tests count only "
        f"{counted(evidence.units, 'independent period')}."
    )
    tested = [each for each in findings.intervals if not math.isnan(each.on_test_rows)]
    if tested:
        shares = " and ".join(
            f"{format_share(each.on_test_rows)} at step {each.step}"
            for each in dict.fromkeys((tested[0], tested[-1]))
        )
        yield f"Of the test rows' values, the interval covered {shares}."


def _against(overall: BaselineScore, steps: Sequence[BaselineScore]) -> str:
    ours, theirs = format_number(overall.model_value), format_number(overall.value)
    text = f"Against the {overall.name} forecast: RMSE {ours} to its {theirs}"
    if overall.beaten or overall.wins:
        text += f", so the model is clearly {'better' if overall.beaten else 'worse'}"
    else:
        text += ", a difference that may be chance"
    # One step of many can lead by luck, so they are named only beside a lead overall.
    won = [score.step or 1 for score in steps if score.beaten]
    if overall.beaten and won and len(steps) > 1:
        where = (
            "every step" if len(won) == len(steps) else f"step{'s' * (len(won) > 1)} {_runs(won)}"
        )
        text += f". The gain is clear at {where}"
    return f"{text}."


def _runs(numbers: Sequence[int]) -> str:
    runs = np.split(np.array(numbers), np.flatnonzero(np.diff(numbers) > 1) + 1)
    return listed([f"{own[0]} to {own[-1]}" if len(own) > 1 else str(own[0]) for own in runs])
