"""The verdict: findings in plain sentences. It says nothing that they do not hold."""

import math
from collections.abc import Iterator, Sequence

from workbench.analysis.findings import (
    FEWEST_ROWS_TO_JUDGE,
    GUESSING,
    BaselineScore,
    Findings,
    Ranking,
    Score,
)
from workbench.metrics import CROSS_ENTROPY, METRICS
from workbench.report import winner
from workbench.report.numbers import counted, format_number, format_share
from workbench.report.wording import capitalised, listed

_MOST_IN_FULL = 3  # with more rankings, each gets only its winner
_MOST_RANKINGS = 12
_OVERFITTING = 2  # held-out MSE over training MSE
_ROUNDING = 1e-16  # of the MSE of guessing
_OPENING = ("identity",)


def verdict(findings: Findings) -> list[str]:
    opening = [note.text for note in findings.cautions if note.kind in _OPENING]
    closing = [note.text for note in findings.cautions if note.kind not in _OPENING]
    body = _on_search(findings) if findings.search else _on_sweep(findings)
    return [*opening, *filter(None, body), *closing]


def _on_search(findings: Findings) -> Iterator[str]:
    search, chosen = findings.search, findings.chosen
    assert search and chosen
    yield f"Of {search.candidates} candidates, the chosen model is {chosen.description}."
    yield _expectation(findings)
    yield _against_guessing(findings)
    yield _against_regression(findings) if findings.beats_guessing else ""
    if search.single:
        yield (
            "The smallest single model that is as good as the best single one is "
            f"{search.single.description} ({scores_text(search.single_scores)} on the same rows)."
        )
    yield _intervals(findings)


def _on_sweep(findings: Findings) -> Iterator[str]:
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
            yield winner.against_regression(ranking)
            break
    else:
        yield f"The study’s model is run {chosen.run_id}, “{chosen.label}”."
    if findings.estimates and findings.holds_for == "training rows":
        yield "No rows were held out, so this shows how well it fits, and nothing about new rows."
    elif findings.estimates:
        yield _against_guessing(findings)
        yield _expectation(findings)
        yield _intervals(findings)


def _on_rankings(rankings: Sequence[Ranking]) -> Iterator[str]:
    titled = [(capitalised(ranking.title), ranking) for ranking in rankings]
    if len(rankings) == 1:
        yield from winner.in_full(rankings[0])
    elif len(rankings) <= _MOST_IN_FULL:
        yield " ".join(f"{title}: {winner.headline(ranking)}" for title, ranking in titled)
        yield from (f"{title}: {' '.join(winner.in_full(ranking))}" for title, ranking in titled)
    else:
        yield f"There are {len(rankings):,} separate rankings."
        for title, ranking in titled[:_MOST_RANKINGS]:
            yield f"{title}: {winner.winner(ranking)} {winner.breakdowns(ranking)}".strip()
        yield "The report has the others." if len(rankings) > _MOST_RANKINGS else ""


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


def _side_by_side(scores: Sequence[BaselineScore]) -> str:
    pairs = [(_number(s.metric, s.model_value), _number(s.metric, s.value)) for s in scores]
    return _named(scores, [f"{ours} against {theirs}" for ours, theirs in pairs])


def _expectation(findings: Findings) -> str:
    evidence, test = findings.evidence, findings.errors.get("test")
    ahead = f"On later rows, up to about {evidence.rows_ahead:,} past the table’s end"
    where = ahead if evidence.rows_ahead else f"On {findings.holds_for}"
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
        basis += "; picking the best flatters validation errors"
    text = f"{where}, expect {scores_text(findings.estimates)}. {basis}."
    if test and (evidence.validation_rows or evidence.rows_ahead):
        text += f" The test rows alone give {scores_text(test)}."
    return text


def _against_guessing(findings: Findings) -> str:
    scores = [score for score in findings.baselines if score.name == GUESSING]
    classes = scores[0].metric != "rmse"
    guess = "the commonest class" if classes else "the mean"
    figures = f"{_side_by_side(scores)} for always guessing {guess}"
    rows = findings.evidence.rows
    if rows < FEWEST_ROWS_TO_JUDGE:
        return f"Too few rows were held out ({rows}) to test the model against guessing: {figures}."
    if not findings.beats_guessing:
        claim = f"Nothing beats {guess} by more than luck could"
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
        text += f" For {listed(unbeaten)} the gain may be luck."
    return text


def _against_regression(findings: Findings) -> str:
    scores = [score for score in findings.baselines if score.name != GUESSING]
    if not scores:
        return ""
    beaten = [score.target for score in scores if score.beaten]
    outcome = "beats" if len(beaten) == len(scores) else "is not shown to beat"
    some = f" It does for {listed(beaten)}." if 0 < len(beaten) < len(scores) else ""
    return f"It {outcome} plain {scores[0].name}: {_side_by_side(scores)}.{some}"


def _intervals(findings: Findings) -> str:
    if not (intervals := findings.intervals):
        return ""
    widths = ", ".join(f"±{format_number(each.half_width)} for {each.target}" for each in intervals)
    text = f"Predictions carry a {format_share(intervals[0].promised)} interval of {widths}."
    if rows := findings.evidence.test_rows:
        shares = listed(
            [format_share(each.on_test_rows) for each in intervals], most=len(intervals)
        )
        text += f" It holds {shares} of the {counted(rows, 'test row')}."
    return text
