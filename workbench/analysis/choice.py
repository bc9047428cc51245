"""The run whose model stands for a set of runs. Test rows play no part in the choice."""

from collections.abc import Collection, Sequence
from typing import get_args

import numpy as np

from workbench.analysis.commands import FORMAT_1
from workbench.analysis.contests import Contest, Entry, contests_of
from workbench.analysis.statistics import typical
from workbench.analysis.study import Study
from workbench.data.splitting.split import HoldsFor
from workbench.run import names


def chosen_run(study: Study) -> str | None:
    """The id of the study's model; None if it has several tables, or if every run broke down."""
    command = study.conclusion
    if command.id == FORMAT_1 and not command.chosen:
        # Nothing was recorded, so deleting a run must not change what is worked out.
        runs = study.ranked.assign(deleted=False)
        return choose(contests_of({study: runs}, command.report.rank_by), command.table)
    return command.chosen.get(command.model_table)


def choose(contests: Sequence[Contest], table: str, own: Collection[str] = ()) -> str | None:
    """The id of the winner on validation, or else of the winner that fits best.

    Where validation meant several things, the identities `own` say which was asked for last.
    The longest horizon comes first, since its model forecasts the shorter ones too.
    """

    def preference(contest: Contest) -> tuple[bool, bool, int, int, float]:
        if contest.criterion.part != "val":
            error = typical(contest.errors[contest.usable(contest.entries[0])])
            return True, True, -contest.horizon, 0, error
        strictness = get_args(HoldsFor).index(contest.holds_for)
        asked = contest.runs[names.IDENTITY].isin(own).any()
        return False, not asked, -contest.horizon, -strictness, 0

    hopeful = [c for c in contests if c.table == table and len(c.usable(c.entries[0]))]
    if not hopeful:
        return None
    contest = min(hopeful, key=preference)
    kept = (entry for entry in contest.entries if len(_kept(contest, entry)))
    return str(contest.runs["run_id"].iat[best_run(contest, next(kept, contest.entries[0]))])


def _kept(contest: Contest, entry: Entry) -> np.ndarray:
    """The entry's runs that have a model and were not deleted."""
    usable = contest.usable(entry)
    return usable[~contest.runs["deleted"].to_numpy(bool)[usable]]


def best_run(contest: Contest, entry: Entry) -> int:
    """The best seed on the split of middling difficulty, since the easiest split is only luck.

    Of folds in time it is the last, which trains on the most rows and on the latest.
    """
    if not len(usable := _kept(contest, entry)):
        return int(entry.runs[0])
    scores = entry.scores[np.flatnonzero(np.isin(entry.runs, usable))]
    if contest.holds_for == "later dates":
        return int(usable[np.lexsort((scores.seeds, contest.errors[usable], -scores.folds))[0]])
    ordered = usable[np.lexsort((scores.seeds, contest.errors[usable]))]
    splits = contest.runs[names.SPLIT_DIGEST].iloc[ordered]
    best_of_each = ordered[~splits.duplicated().to_numpy()]
    return int(best_of_each[(len(best_of_each) - 1) // 2])
