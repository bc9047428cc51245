"""Builds a report from stored studies, and stores it with them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from workbench.analysis.choice import choose, chosen_run
from workbench.analysis.comparison import Comparison, compare
from workbench.analysis.conclusion import findings_on
from workbench.analysis.contests import contests_of
from workbench.analysis.findings import Findings, to_json
from workbench.analysis.ranking import rankings
from workbench.analysis.study import Study
from workbench.notes import Note
from workbench.report.blocks import Report
from workbench.report.folder import folder_name
from workbench.report.model_sections import model_sections
from workbench.report.study.record import record_sections
from workbench.report.study.sections import comparison_sections
from workbench.report.verdict import verdict
from workbench.report.write import write_files
from workbench.run import names
from workbench.tracking.store import Store


class WrittenReport(NamedTuple):
    verdict: list[str]
    folder: Path
    page: Path


def publish_report(
    store: Store,
    studies: Sequence[Study],
    comparisons: Sequence[Comparison] = (),
    *,
    hold: Sequence[str] = (),
) -> WrittenReport:
    """A comparison of several studies is not stored: it would replace each one's own report."""
    written = write_report(studies, comparisons, hold=hold)
    if len(studies) == 1:
        store.save_report(studies[0].name, "\n".join(written.verdict), written.folder)
    return written


def write_report(
    studies: Sequence[Study],
    comparisons: Sequence[Comparison] = (),
    root: Path = Path("reports"),
    *,
    hold: Sequence[str] = (),
) -> WrittenReport:
    """`comparisons` are those of a study that has just concluded, which saves making them again."""
    if len(studies) == 1:
        comparisons, findings = as_concluded(studies[0], comparisons)
    else:
        comparisons, findings = _side_by_side(studies)
    about_model = []
    if chosen := findings.chosen:
        (study,) = (study for study in studies if study.name == chosen.study or len(studies) == 1)
        about_model = model_sections(study, chosen.run_id, hold or study.conclusion.report.hold)
    predictions = [Note("predictions", s.finding) for s in about_model if s.finding]
    findings = replace(findings, cautions=[*findings.cautions, *predictions])
    questions = dict.fromkeys(study.conclusion.report.question for study in studies)
    report = Report(
        title=" and ".join(study.name for study in studies),
        question=" ".join(filter(None, questions)),
        verdict=verdict(findings),
        sections=[
            *comparison_sections(comparisons, findings.rankings),
            *about_model,
            *record_sections(comparisons, hold),
        ],
    )
    folder = root / folder_name([study.name for study in studies])
    page = write_files(report, folder, {names.FINDINGS_FILE: to_json(findings).decode()})
    return WrittenReport(report.verdict, folder, page)


def as_concluded(
    study: Study, comparisons: Sequence[Comparison]
) -> tuple[Sequence[Comparison], Findings]:
    """The recorded findings, wherever they are about this model and all of these runs."""
    command, table, run_id = study.conclusion, study.commands[-1].table, chosen_run(study)
    if not comparisons:
        contests = contests_of({study: study.ranked}, command.report.rank_by, command.table)
        comparisons = list(map(compare, contests))
    recorded = None if command.kind == "run" else study.findings
    if recorded and (recorded.chosen and recorded.chosen.run_id) == run_id:
        return comparisons, recorded
    return comparisons, findings_on(study, run_id, comparisons, command.cautions.get(table, []))


def _side_by_side(studies: Sequence[Study]) -> tuple[Sequence[Comparison], Findings]:
    """A fit takes part with the models that it ended with, and not with its trials."""
    ranked = {study: _contenders(study) for study in studies}
    wishes = {study.conclusion.report.rank_by for study in studies} - {"auto"}
    contests = contests_of(ranked, wishes.pop() if len(wishes) == 1 else "auto")
    comparisons = list(map(compare, contests))
    table = contests[0].table
    run_id = choose([comparison.contest for comparison in comparisons], table)
    study = next((s for s in studies if run_id and s.run(run_id) is not None), studies[0])
    if study.conclusion.kind == "fit" and study.findings and run_id == chosen_run(study):
        return comparisons, replace(study.findings, rankings=rankings(comparisons), search=None)
    cautions = study.conclusion.cautions.get(table, [])
    return comparisons, findings_on(study, run_id, comparisons, cautions)


def _contenders(study: Study) -> pd.DataFrame:
    runs = study.ranked
    fitted = runs[runs[names.ROLE] != names.TRAINING]
    if fitted.empty:
        return runs
    # The single model of a fit whose chosen model is one network is that same network.
    distinct = study.findings and study.findings.search and study.findings.search.single
    return fitted if distinct else fitted[fitted[names.ROLE] == names.ENSEMBLE]
