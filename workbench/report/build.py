"""Builds a report from stored studies, and stores it with them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from workbench.analysis.choice import Choice, choose
from workbench.analysis.comparison import compare
from workbench.analysis.contests import contests_of
from workbench.analysis.study import Study
from workbench.report.blocks import Report, Section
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
    store: Store, study_names: Sequence[str], *, hold: Sequence[str] = ()
) -> WrittenReport:
    """A comparison of several studies is not stored: it would replace each one's own report."""
    studies = [Study(name, store) for name in dict.fromkeys(study_names)]
    written = write_report(studies, hold=hold)
    if len(studies) == 1:
        store.save_report(studies[0].name, "\n".join(written.verdict), written.folder)
    return written


def write_report(
    studies: Sequence[Study], root: Path = Path("reports"), *, hold: Sequence[str] = ()
) -> WrittenReport:
    contests = contests_of(studies)
    comparisons = [compare(contest) for contest in contests]
    first = studies[0]
    if len(studies) == 1 and first.fitted_run:
        sentences = first.notes[names.FIT_VERDICT].splitlines()
        about_model = model_sections(first, first.fitted_run, [], _held(first, hold))
    else:
        choice = choose(contests)
        sentences = verdict(comparisons, choice)
        about_model = _chosen_sections(choice, hold) if choice else []
    sentences += [section.finding for section in about_model if section.finding]
    questions = dict.fromkeys(study.notes.get(names.QUESTION, "") for study in studies)
    report = Report(
        title=" and ".join(study.name for study in studies),
        question=" ".join(filter(None, questions)),
        verdict=sentences,
        sections=[*comparison_sections(comparisons), *about_model, *record_sections(comparisons)],
    )
    folder = root / folder_name([study.name for study in studies])
    return WrittenReport(sentences, folder, write_files(report, folder))


def _chosen_sections(choice: Choice, hold: Sequence[str]) -> list[Section]:
    contest, entry, study, run_id = choice
    siblings = contest.runs["run_id"].iloc[contest.usable(entry)].tolist()
    return model_sections(study, run_id, siblings, _held(study, hold))


def _held(study: Study, hold: Sequence[str]) -> Sequence[str]:
    return hold or json.loads(study.notes.get(names.HOLD, "[]"))
