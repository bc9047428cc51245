"""From stored runs to findings."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.analysis.across_tables import across_tables
from workbench.analysis.assessment import Assessor
from workbench.analysis.choice import choose
from workbench.analysis.comparison import Comparison, compare
from workbench.analysis.contests import STUDY, Contest, Entry, contests_of
from workbench.analysis.findings import ChosenModel, Findings
from workbench.analysis.forecast_assessment import ForecastAssessor
from workbench.analysis.held_out import Predicted
from workbench.analysis.ranking import data_title, rankings
from workbench.analysis.rows import dataset_of
from workbench.analysis.study import Study
from workbench.data.columns import counted
from workbench.data.forecast.series import series_for
from workbench.data.splitting.split import Split
from workbench.data.table import SomeRows
from workbench.model.backtest import backtests, joined
from workbench.model.model import Model
from workbench.notes import Note
from workbench.run import names


def compared(ranked: Mapping[Study, pd.DataFrame], rank_by: str, table: str) -> list[Comparison]:
    """Those on `table` first. The order of training has no say, so that a repeat gives the same."""
    contests = contests_of(ranked, rank_by)
    contests.sort(key=lambda contest: (contest.table != table, contest.name, contest.table))
    return list(map(compare, contests))


def findings_on(
    study: Study,
    run_id: str | None,
    comparisons: Sequence[Comparison] = (),
    cautions: Sequence[Note] = (),
    asked: Collection[str] = (),
) -> Findings:
    """About the study's run `run_id`, and the comparisons that led to it, if any did.

    With no run, each of several tables has its own model; `asked` is as `choose` takes it.
    """
    contests = [comparison.contest for comparison in comparisons]
    findings = Findings(chosen_by_table={} if run_id else _chosen_by_table(contests, asked))
    if run_id and (run := study.run(run_id)) is not None and pd.notna(run.get(names.TRAIN_MSE)):
        findings = _assessed(study, run, contests)
    deleted = sum(int(comparison.contest.runs["deleted"].sum()) for comparison in comparisons)
    text = f"Deleted in the UI, so never chosen but still counted: {counted(deleted, 'run')}."
    own = [*findings.cautions, *([Note("deleted_runs", text)] if deleted else [])]
    return replace(
        findings,
        rankings=rankings(comparisons),
        across_tables=across_tables(contests),
        cautions=[*cautions, *own],
    )


def _chosen_by_table(contests: Sequence[Contest], asked: Collection[str]) -> dict[str, ChosenModel]:
    models = {}
    for table in dict.fromkeys(contest.table for contest in contests):
        own = [contest for contest in contests if contest.table == table]
        if run_id := choose(own, table, asked):
            run = pd.concat([c.runs[c.runs["run_id"] == run_id] for c in own]).iloc[0]
            contest, entry = next(_entries_with(run, own))
            models[data_title(contest, contests)] = ChosenModel(run_id, entry.label, run[STUDY])
    return models


def _assessed(study: Study, run: pd.Series, contests: Sequence[Contest]) -> Findings:
    _, entry = next(_entries_with(run, contests), (None, None))
    chosen = ChosenModel(run["run_id"], entry.label if entry else run[names.LABEL], study.name)
    cautions = list(_untrained(run))
    if not (assessor := _assessor(study, run, contests)):
        text = "The table is not in the store, so the chosen model cannot be set against guessing."
        return Findings(chosen, run[names.HOLDS_FOR], cautions=[*cautions, Note("no_table", text)])
    if isinstance(assessor, ForecastAssessor):
        findings = assessor.findings()
    else:
        findings = assessor.findings(with_regression=bool(contests))
    return replace(findings, chosen=chosen, cautions=[*cautions, *findings.cautions])


def with_all_baselines(
    study: Study, findings: Findings, comparisons: Sequence[Comparison]
) -> Findings:
    """A fit has them already. A sweep gets them only with its report, as they take a second."""
    run = study.run(findings.chosen.run_id) if findings.chosen else None
    if run is None or not findings.baselines or run[names.ROLE] != names.TRAINING:
        return findings
    assessor = _assessor(study, run, [comparison.contest for comparison in comparisons])
    if not isinstance(assessor, Assessor):
        return findings
    known = {score.name for score in findings.baselines}
    further = [score for score in assessor.further_baselines() if score.name not in known]
    return replace(findings, baselines=[*findings.baselines, *further])


def _assessor(
    study: Study, run: pd.Series, contests: Sequence[Contest]
) -> Assessor | ForecastAssessor | None:
    digest = run[names.DATA_DIGEST]
    table, split = study.table(digest), study.split(digest, run[names.SPLIT_DIGEST])
    if table is None or split is None:
        return None
    contest, entry = next(_entries_with(run, contests), (None, None))
    (model,) = study.models([run["run_id"]])
    folds = [(split, model)] if len(split.val) else []
    if folds and contest and entry:
        folds = list(_typical_replicate(contest, entry)) or folds
    rivals = len(contest.entries) + 1 if contest else 2  # the best epoch is a choice too
    if model.forecast:
        series = series_for(model.forecast, table)
        pieces = [backtests(own, series, fold, ["val"])["val"] for fold, own in folds]
        tested = joined(pieces) if pieces else None
        return ForecastAssessor(series, model, split, tested, len(folds), rivals)
    validation = [Predicted(s, s.val, own.values(SomeRows(table, s.val))) for s, own in folds]
    return Assessor(dataset_of(model, table), model, split, validation, rivals)


def _entries_with(run: pd.Series, contests: Sequence[Contest]) -> Iterator[tuple[Contest, Entry]]:
    for contest in contests:
        for place in np.flatnonzero(contest.runs[names.IDENTITY] == run[names.IDENTITY]):
            yield from ((contest, entry) for entry in contest.entries if place in entry.runs)


def _typical_replicate(contest: Contest, entry: Entry) -> Iterator[tuple[Split, Model]]:
    """Of the middling seed, since the chosen one was picked for its luck on these rows."""
    errors = entry.scores.replicates
    if not (usable := int(np.isfinite(errors).sum())):
        return
    middling = entry.runs[entry.scores.replicate_of_run == np.argsort(errors)[usable // 2]]
    for study, runs, run_ids in contest.by_study(middling):
        digests = contest.runs[names.SPLIT_DIGEST].iloc[runs]
        for digest, model in zip(digests, study.models(run_ids), strict=True):
            if (split := study.split(contest.data[0], digest)) and len(split.val):
                yield split, model


def _untrained(run: pd.Series) -> Iterator[Note]:
    if run.get(names.BEST_EPOCH) == 0:
        given = run["init"] in ("file", "run")
        outcome = "is the one that training started from" if given else "is untrained"
        reason = "no epoch did better than" if run[names.EPOCHS] else "it has only"
        yield Note("untrained", f"The network {outcome}: {reason} its starting weights.")
