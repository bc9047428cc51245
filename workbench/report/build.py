"""Builds a report from stored studies, and stores it with them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from workbench.analysis.across_tables import across_tables
from workbench.analysis.choice import choose, chosen_run
from workbench.analysis.commands import behind, cautions_on, without_cells
from workbench.analysis.comparison import Comparison
from workbench.analysis.conclusion import compared, findings_on, with_all_baselines
from workbench.analysis.findings import Findings, to_json
from workbench.analysis.ranking import rankings
from workbench.analysis.study import Study
from workbench.data.columns import abridge
from workbench.errors import InputError
from workbench.notes import Note
from workbench.report.blocks import Report
from workbench.report.folder import folder_name, install
from workbench.report.leaderboard import refresh_views
from workbench.report.model_sections import model_sections
from workbench.report.study.across import across_sections
from workbench.report.study.record import record_sections
from workbench.report.study.sections import comparison_sections
from workbench.report.verdict import Verdict, verdict
from workbench.report.write import write_files
from workbench.run import names
from workbench.tracking.store import Store

_ROOT = Path("reports")


class WrittenReport(NamedTuple):
    verdict: Verdict
    folder: Path
    page: Path
    kept: Sequence[str] = ()  # a user's files, in place of the report's own of those names

    @property
    def kept_notice(self) -> str:
        return (
            f"These files in {self.folder} are your own or have been edited, so they were not "
            f"brought up to date: {abridge(self.kept)}. Move them away, or replace them with "
            "workbench report --force."
        )


def publish_report(
    store: Store,
    studies: Sequence[Study],
    comparisons: Sequence[Comparison] = (),
    *,
    hold: Sequence[str] = (),
    force: bool = False,
) -> WrittenReport:
    """`comparisons` are those of a study that has just concluded, which saves making them again.

    A comparison of several studies is not stored: it would replace each one's own report.
    """
    first = studies[0]
    if len(studies) > 1:
        comparisons, findings = _side_by_side(studies)
        owner = next(
            (s for s in studies if findings.chosen and s.name == findings.chosen.study), first
        )
        findings = with_all_baselines(owner, findings, comparisons)
        with TemporaryDirectory() as scratch:
            return _installed(_write(studies, comparisons, findings, hold, Path(scratch)), force)
    comparisons, findings = as_concluded(first, comparisons)
    findings = with_all_baselines(first, findings, comparisons)
    with TemporaryDirectory() as scratch:
        stored = _write(studies, comparisons, findings, hold, Path(scratch, "whole"))
        written = _installed(stored, force)
        if not first.stores_table(comparisons[0].contest.data[0]):
            # The chosen model's figures and tables show rows, so the store's copy goes without.
            findings = replace(findings, cautions=without_cells(findings.cautions))
            stored = _write([first.as_stored()], comparisons, findings, hold, Path(scratch, "bare"))
        store.save_report(first.name, "\n".join(stored.verdict.lines), stored.folder)
    refresh_views(store, first, lambda: (comparisons, findings))
    return written


def _installed(draft: WrittenReport, force: bool) -> WrittenReport:
    folder = _ROOT / draft.folder.name
    kept = install(draft.folder, folder, force=force)
    return WrittenReport(draft.verdict, folder, folder / draft.page.name, kept)


def _write(
    studies: Sequence[Study],
    comparisons: Sequence[Comparison],
    findings: Findings,
    hold: Sequence[str],
    root: Path,
) -> WrittenReport:
    report, findings = laid_out(studies, comparisons, findings, hold)
    folder = root / folder_name([study.name for study in studies])
    page = write_files(report, folder, {names.FINDINGS_FILE: to_json(findings).decode()})
    return WrittenReport(report.verdict, folder, page)


def laid_out(
    studies: Sequence[Study],
    comparisons: Sequence[Comparison],
    findings: Findings,
    hold: Sequence[str] = (),
) -> tuple[Report, Findings]:
    """The report, and the findings with any cautions that its sections add."""
    if hold and (findings.forecast or not findings.chosen):
        subject = "a forecast" if findings.forecast else "no single model"
        raise InputError(f"--hold is for response curves, and a report on {subject} has none.")
    about_model = []
    if chosen := findings.chosen:
        (study,) = (study for study in studies if study.name == chosen.study)
        held = hold or study.conclusion.report.hold
        about_model = model_sections(study, chosen.run_id, held, findings)
    predictions = [Note("predictions", s.finding) for s in about_model if s.finding]
    findings = replace(findings, cautions=[*findings.cautions, *predictions])
    questions = dict.fromkeys(study.conclusion.report.question for study in studies)
    ranked = comparison_sections(comparisons, findings.rankings)
    # Whoever fits a forecast came for it, and not for the search.
    body = about_model + ranked if findings.forecast and findings.search else ranked + about_model
    report = Report(
        title=" and ".join(study.name for study in studies),
        question=" ".join(filter(None, questions)),
        verdict=verdict(findings),
        sections=[*across_sections(findings), *body, *record_sections(comparisons, hold)],
    )
    return report, findings


def as_concluded(
    study: Study, comparisons: Sequence[Comparison] = ()
) -> tuple[Sequence[Comparison], Findings]:
    """The recorded findings, wherever they are about this model and all of these runs."""
    command, run_id = study.conclusion, chosen_run(study)
    run = study.run(run_id) if run_id else None
    if run_id and run is None:
        raise InputError(study.no_model(run_id))
    if run_id and command.kind == "run":
        next(study.models([run_id]))  # if it is lost, that says how to get it back
    comparisons = comparisons or compared(
        {study: study.ranked}, command.report.rank_by, command.model_table
    )
    findings = None if command.kind == "run" else study.findings
    if not findings or (findings.chosen and findings.chosen.run_id) != run_id:
        findings = findings_on(study, run_id, comparisons, _cautions(study, command.model_table))
    if run_id and run is not None and run["deleted"]:
        deleted = Note("deleted_model", study.no_model(run_id))
        findings = replace(findings, cautions=[*findings.cautions, deleted])
    return comparisons, findings


def _cautions(study: Study, table: str) -> list[Note]:
    if study.conclusion.kind == "fit":
        return study.conclusion.cautions.get(table or study.conclusion.table, [])
    return cautions_on(table, behind(study.commands, study.conclusion))


def _side_by_side(studies: Sequence[Study]) -> tuple[Sequence[Comparison], Findings]:
    """The chosen model is one for the first study's table, unless the verdict is across tables."""
    ranked = {study: _contenders(study) for study in studies}
    wishes = {study.conclusion.report.rank_by for study in studies} - {"auto"}
    table = studies[0].conclusion.model_table
    comparisons = compared(ranked, wishes.pop() if len(wishes) == 1 else "auto", table)
    contests = [comparison.contest for comparison in comparisons]
    run_id = None if across_tables(contests) else choose(contests, table)
    study = next((s for s in studies if run_id and s.run(run_id) is not None), studies[0])
    if study.conclusion.kind == "fit" and study.findings and run_id == chosen_run(study):
        findings = replace(study.findings, rankings=rankings(comparisons), search=None)
    else:
        every = (note for each in studies for note in _cautions(each, ""))
        cautions = _cautions(study, table) if run_id else list(dict.fromkeys(every))
        findings = findings_on(study, run_id, comparisons, cautions)
    text = "An earlier version fitted {}, so only its trials are ranked. Repeat that fit."
    old_fits = [s.name for s in studies if s.conclusion.kind == "fit" and not s.findings]
    notes = [Note("earlier_fit", text.format(name)) for name in old_fits]
    return comparisons, replace(findings, cautions=[*findings.cautions, *notes])


def _contenders(study: Study) -> pd.DataFrame:
    """A fit takes part with the models that it ended with, and not with its trials."""
    runs = study.ranked
    fitted = runs[runs[names.ROLE] != names.TRAINING]
    if fitted.empty:
        return runs
    # The single model of a fit whose chosen model is one network is that same network.
    distinct = study.findings and study.findings.search and study.findings.search.single
    return fitted if distinct else fitted[fitted[names.ROLE] == names.ENSEMBLE]
