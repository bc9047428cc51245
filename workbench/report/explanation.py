"""The statistics behind a verdict, in plain sentences."""

import math
from collections.abc import Iterator, Sequence

from workbench.analysis.findings import (
    FEWEST_ROWS_TO_JUDGE,
    GUESSING,
    Findings,
    Ranking,
    Score,
)
from workbench.report import across_text, forecast_verdict, winner
from workbench.report.numbers import counted, format_number, format_share
from workbench.report.score_text import guessed, scores_text, side_by_side, where_it_holds
from workbench.report.wording import capitalised, listed

_MOST_IN_FULL = 3  # with more rankings, each gets only its winner
_MOST_RANKINGS = 12
_OVERFITTING = 2  # held-out MSE over training MSE
_ROUNDING = 1e-16  # of the MSE of guessing


def explanation(findings: Findings) -> list[str]:
    return list(filter(None, _on_search(findings) if findings.search else _on_sweep(findings)))


def _on_search(findings: Findings) -> Iterator[str]:
    search, chosen = findings.search, findings.chosen
    assert search and chosen
    yield f"Of {search.candidates} candidates, the chosen model is {chosen.description}."
    if findings.forecast:
        yield from forecast_verdict.statistics(findings)
        return
    yield _expectation(findings)
    yield _against_guessing(findings)
    yield _against_baselines(findings)
    if search.single:
        yield (
            "The smallest single model that is as good as the best single one is "
            f"{search.single.description} ({scores_text(search.single_scores)} on the same rows)."
        )
    yield _intervals(findings)


def _on_horizons(chosen: Ranking, rankings: Sequence[Ranking]) -> str:
    horizons = {ranking.horizon for ranking in rankings if ranking.horizon}
    if len(horizons) < 2 or not chosen.horizon:
        return ""
    which = (
        "the longest, whose model forecasts the shorter ones too"
        if chosen.horizon == max(horizons)
        else "the one that was asked for last"
    )
    return f"Errors over different horizons cannot be compared, so the verdict is for {which}."


def _on_sweep(findings: Findings) -> Iterator[str]:
    if findings.across_tables:
        yield from across_text.statistics(findings)
    yield from _on_rankings(findings.rankings)
    if len({score.target for score in findings.estimates}) > 1:
        yield "With several targets, the MSE is in units of each one’s training variance."
    if not (chosen := findings.chosen):
        return
    for ranking in findings.rankings:
        if any(entry.run_id == chosen.run_id for entry in ranking.entries):
            yield f"The chosen model is a run of “{chosen.label}” ({ranking.title})." * bool(
                ranking.title
            )
            yield _on_horizons(ranking, findings.rankings)
            # A forecast is set against the naive ones below, on all of its backtests.
            yield "" if findings.forecast else winner.against_regression(ranking)
            break
    else:
        yield f"The study’s model is run {chosen.run_id}, “{chosen.label}”."
    if findings.forecast:
        yield from forecast_verdict.statistics(findings)
    elif findings.estimates and findings.holds_for == "training rows":
        yield "No rows were held out, so this shows how well it fits, and nothing about new rows."
    elif findings.estimates:
        yield _against_guessing(findings)
        yield _expectation(findings)
        yield _against_baselines(findings)
        yield _intervals(findings)


def _on_rankings(rankings: Sequence[Ranking]) -> Iterator[str]:
    titled = [(capitalised(ranking.title), ranking) for ranking in rankings]
    if len(rankings) == 1:
        yield from winner.in_full(rankings[0])
    elif len(rankings) <= _MOST_IN_FULL:
        yield from (f"{title}: {' '.join(winner.in_full(ranking))}" for title, ranking in titled)
    else:
        for title, ranking in titled[:_MOST_RANKINGS]:
            said = (winner.winner(ranking), winner.settings(ranking), winner.breakdowns(ranking))
            yield f"{title}: {' '.join(filter(None, said))}"
        yield "The report has the others." if len(rankings) > _MOST_RANKINGS else ""


def _expectation(findings: Findings) -> str:
    evidence, test = findings.evidence, findings.errors.get("test")
    where = capitalised(where_it_holds(findings))
    sources = [counted(evidence.test_rows, "test row")] if evidence.test_rows else []
    if rows := evidence.validation_rows:
        kind = "cross-validated" if evidence.cross_validated else "validation"
        sources.insert(0, counted(rows, f"{kind} row"))
    basis = f"That rests on {' and '.join(sources)}"
    if findings.holds_for == "new groups":
        basis += f", in {counted(evidence.units, 'group')}"
    elif evidence.rows_ahead:
        basis += ", all later than the rows that trained, and allows for any drift in their errors"
    if evidence.validation_rows and not findings.search:
        basis += "; the validation errors are optimistic, since they picked the model"
    text = f"{where}, expect {scores_text(findings.estimates)}. {basis}."
    if test and (evidence.validation_rows or evidence.rows_ahead):
        text += f" The test rows alone give {scores_text(test)}."
    return text


def _against_guessing(findings: Findings) -> str:
    scores = [score for score in findings.baselines if score.name == GUESSING]
    classes = scores[0].metric != "rmse"
    guess = guessed(findings)
    figures = f"{side_by_side(scores)} for always guessing {guess}"
    rows = findings.evidence.rows
    if rows < FEWEST_ROWS_TO_JUDGE:
        return f"Too few rows were held out ({rows}) to test the model against guessing: {figures}."
    if not findings.beats_guessing:
        claim = f"Nothing beats {guess} by more than chance could explain"
        claim = claim if findings.search else "The chosen model is not shown to beat guessing"
        return f"{claim}: {figures}. These rows do not show that the inputs predict the target."
    trained = {score.target: score.value for score in findings.errors["train"] if not classes}
    close = any(
        _OVERFITTING * trained.get(s.target, math.inf) ** 2
        < s.model_value**2
        > _ROUNDING * s.value**2
        for s in scores
    )
    claim = "beats guessing, though it fits its training rows more closely than new ones"
    text = f"The chosen model {claim if close else 'generalises'}: {figures}."
    if unbeaten := [score.target for score in scores if not score.beaten]:
        text += f" For {listed(unbeaten)} the gain may be chance."
    return text


def _against_baselines(findings: Findings) -> str:
    texts = []
    for name, scores in findings.baselines_by_name.items():
        figures = scores_text([Score(s.target, s.metric, s.value) for s in scores])
        worse, better = all(s.beaten for s in scores), all(s.wins for s in scores)
        outcome = " (clearly worse)" if worse else " (clearly better)" if better else ""
        texts += [f"{name}, {figures}{outcome}"] if name != GUESSING else []
    return f"The baselines, on the same rows: {'; '.join(texts)}." if texts else ""


def _intervals(findings: Findings) -> str:
    if not (intervals := findings.intervals):
        return ""
    widths = ", ".join(f"±{format_number(each.half_width)} for {each.target}" for each in intervals)
    text = (
        f"Predictions carry a {format_share(intervals[0].promised)} interval, typically {widths}."
    )
    if rows := findings.evidence.test_rows:
        shares = listed(
            [format_share(each.on_test_rows) for each in intervals], most=len(intervals)
        )
        text += f" It covers {shares} of the {counted(rows, 'test row')}."
    return text
