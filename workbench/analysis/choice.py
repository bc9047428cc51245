"""The run whose model stands for a study. Test rows play no part in the choice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.analysis.contests import Contest, Entry, contests_of
from workbench.analysis.statistics import typical
from workbench.analysis.study import Study
from workbench.errors import InputError
from workbench.run import names


class Choice(NamedTuple):
    contest: Contest
    entry: Entry
    study: Study
    run_id: str


def chosen_run(study: Study) -> str:
    if study.fitted_run:
        return study.fitted_run
    if choice := choose(contests_of([study])):
        return choice.run_id
    raise InputError(f"Every run of {study.name!r} diverged or failed, so it has no model.")


def choose(contests: Sequence[Contest]) -> Choice | None:
    """From the newest data: the winner on validation, or else the winner that fits best."""
    hopeful = [contest for contest in contests if len(contest.usable(contest.entries[0]))]
    if not hopeful:
        return None
    contest = min((c for c in hopeful if c.data == hopeful[0].data), key=_preference)
    entry = contest.entries[0]
    ((study, _, (run_id,)),) = contest.by_study(np.array([best_run(contest, entry)]))
    return Choice(contest, entry, study, run_id)


def _preference(contest: Contest) -> tuple[bool, float]:
    errors = contest.errors[contest.usable(contest.entries[0])]
    return contest.criterion.part != "val", typical(errors)


def best_run(contest: Contest, entry: Entry) -> int:
    """The best seed on the split of middling difficulty, since the easiest split is only luck."""
    if not len(usable := contest.usable(entry)):
        return int(entry.runs[0])
    seeds = entry.scores.seeds[np.isin(entry.runs, usable)]
    ordered = usable[np.lexsort((seeds, contest.errors[usable]))]
    splits = contest.runs[names.SPLIT_DIGEST].iloc[ordered]
    best_of_each = ordered[~splits.duplicated().to_numpy()]
    return int(best_of_each[(len(best_of_each) - 1) // 2])
