"""The verdict: the answer, its figures, the cautions and the next steps. All are from findings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import nan

from workbench import shell
from workbench.analysis.findings import (
    FEWEST_ROWS_TO_JUDGE,
    GUESSING,
    BaselineScore,
    Findings,
    Score,
)
from workbench.report import across_text, forecast_verdict, winner
from workbench.report.explanation import explanation
from workbench.report.score_text import baseline_name, guessed, scores_text, where_it_holds
from workbench.report.wording import capitalised

_MOST_RANKINGS_NAMED = 3
_MOST_TARGETS_NAMED = 2
_MOST_TABLES_NAMED = 6  # the report lists them all


@dataclass(frozen=True)
class Verdict:
    answer: str = ""
    table: list[tuple[str, str]] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    next_steps: list[tuple[str, str]] = field(default_factory=list)  # a purpose and a command
    statistics: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        table, steps = ([": ".join(row) for row in rows] for rows in (self.table, self.next_steps))
        return [self.answer, *table, *self.cautions, *steps, *self.statistics]


def verdict(findings: Findings) -> Verdict:
    on_one_table = not (findings.across_tables or findings.chosen_by_table)
    identities = [n.text for n in findings.cautions if n.kind == "identity" and on_one_table]
    cautions = [note.text for note in findings.cautions if note.text not in identities]
    return Verdict(
        identities[0] if identities else _answer(findings),
        list(_table(findings)),
        [*identities[1:], *cautions],
        list(_next_steps(findings)),
        explanation(findings),
    )


def _is_no_better_than_guessing(findings: Findings) -> bool:
    return findings.evidence.rows >= FEWEST_ROWS_TO_JUDGE and not findings.beats_guessing


def _on_forecast(findings: Findings) -> str:
    claim = forecast_verdict.claim(findings)
    if findings.search:
        return f"{capitalised(claim)}: expect {forecast_verdict.expectation(findings)}."
    if len(findings.rankings) == 1:
        return f"{capitalised(winner.headline(findings.rankings[0]))}; {claim}."
    return f"{capitalised(claim)}."


def _answer(findings: Findings) -> str:
    if findings.forecast:
        return _on_forecast(findings)
    if findings.search:
        return _on_search(findings)
    if findings.across_tables:
        return across_text.answer(findings.across_tables)
    rankings = findings.rankings
    if len(rankings) > _MOST_RANKINGS_NAMED:
        return f"There are {len(rankings):,} separate rankings."
    if len(rankings) > 1:
        return " ".join(f"{capitalised(r.title)}: {winner.headline(r)}." for r in rankings)
    lead = capitalised(winner.headline(rankings[0])) if rankings else "Nothing is ranked"
    if _is_no_better_than_guessing(findings):
        return f"{lead}, and the chosen model is not shown to beat guessing."
    return f"{lead}; {rival}." if (rival := _rival(findings)) else f"{lead}."


def _on_search(findings: Findings) -> str:
    if not findings.baselines or findings.evidence.rows < FEWEST_ROWS_TO_JUDGE:
        return "Too few rows were held out to tell whether the model predicts anything."
    if not findings.beats_guessing:
        return f"Nothing beats {guessed(findings)}: these rows show nothing to learn."
    best = _best_baseline(findings)
    if rival := _rival(findings):
        claim = capitalised(rival)
    elif all(score.beaten for score in best):
        claim = "The networks beat every baseline"
    else:
        claim = "The networks beat guessing"
    scores = [replace(s, low=nan) for s in findings.estimates if s.metric != "balanced_accuracy"]
    if len(scores) > _MOST_TARGETS_NAMED:
        return f"{claim}."
    return f"{claim}: expect {scores_text(scores)} on {findings.holds_for}."


def _best_baseline(findings: Findings) -> list[BaselineScore]:
    by_name = findings.baselines_by_name

    def error(scores: list[BaselineScore]) -> float:
        return sum(
            score.value / (guess.value or 1) if score.metric == "rmse" else -score.value
            for score, guess in zip(scores, by_name[GUESSING], strict=True)
        )

    return min(by_name.values(), key=error)


def _rival(findings: Findings) -> str:
    """A baseline that does better, or else the simplest that does as well."""
    if not findings.beats_guessing:
        return ""
    own = findings.search.regression if findings.search else ""
    best = _best_baseline(findings)
    if all(score.wins for score in best) and best[0].name != own:
        verb = "do" if best[0].name.endswith(("trees", "vectors")) else "does"
        return f"{baseline_name(best[0].name)} {verb} better than the networks"
    level = [
        name
        for name, scores in findings.baselines_by_name.items()
        if all(s.as_good for s in scores)
    ]
    # Beside a chosen quadratic, a line that is merely not shown to be worse is no news.
    if not (name := own or next((name for name in level if name != GUESSING), "")):
        return ""
    verb = "are" if name.endswith(("trees", "vectors")) else "is"
    return f"{baseline_name(name)} {verb} as good as the networks"


def _table(findings: Findings) -> Iterator[tuple[str, str]]:
    if findings.across_tables:
        yield from across_text.rows(findings.across_tables)
    if not (chosen := findings.chosen):
        return
    yield "Model", chosen.description.partition(":")[0] or chosen.label
    if findings.forecast:
        yield from forecast_verdict.table(findings)
        return
    if findings.estimates:
        title = "Training error" if findings.holds_for == "training rows" else "Expected error"
        title = title.replace(
            "error", "error" if findings.estimates[0].metric == "rmse" else "score"
        )
        yield title, f"{scores_text(findings.estimates)} {where_it_holds(findings)}"
    if findings.baselines:
        best = _best_baseline(findings)
        theirs = scores_text([Score(s.target, s.metric, s.value) for s in best])
        ours = scores_text([Score(s.target, s.metric, s.model_value) for s in best])
        yield "Best baseline", f"{best[0].name}, {theirs}; the model has {ours} on the same rows"
    part = next((part for part in ("test", "val") if part in findings.errors), None)
    if part and "train" in findings.errors:
        held, trained = (
            scores_text([s for s in findings.errors[own] if s.metric != "balanced_accuracy"])
            for own in (part, "train")
        )
        rows = "test" if part == "test" else "validation"
        yield "Gap", f"{trained} on the training rows, {held} on the {rows} rows"
    if findings.pure_errors:
        scatter = scores_text(findings.pure_errors)
        yield "Pure error", f"{scatter} among replicates; no model can expect less"


def _next_steps(findings: Findings) -> Iterator[tuple[str, str]]:
    for table, best in list(findings.chosen_by_table.items())[:_MOST_TABLES_NAMED]:
        yield f"Predict with the best model for {table}", f"workbench predict {best.run_id} FILE"
    chosen = findings.chosen
    if not (chosen and chosen.run_id):
        return
    studies = {name for r in findings.rankings for entry in r.entries for name in entry.studies}
    by_name = len(studies) <= 1 and not chosen.study.startswith("-")
    model = shell.quote(chosen.study) if by_name else chosen.run_id
    yield "Predict with the chosen model", f"workbench predict {model} FILE"
    single = findings.search.single if findings.search else None
    if single:
        yield "Predict with the single model", f"workbench predict {single.run_id} FILE"
    if not findings.beats_guessing or findings.forecast:
        return
    if (first := findings.estimates[0]).metric == "rmse" and findings.holds_for != "later dates":
        aim = shell.quote(f"--maximize={first.target}")
        yield "Find the best settings", f"workbench optimize {model} {aim}"
    if findings.search:
        printable = single.run_id if single else model
        yield (
            "Write out the equation",
            f"workbench export {printable} --format equation -o equation.txt",
        )
