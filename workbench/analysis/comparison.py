"""A contest's full result: every estimate with all its luck, set against the best."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.analysis.contests import Contest, Entry, in_rank_order
from workbench.analysis.criterion import broken, reached_goal, result
from workbench.analysis.estimate import ALLOWANCE, LEVEL, ROWS, Estimate, against_best
from workbench.analysis.findings import Contrast, Interval
from workbench.analysis.rows import StoredRows
from workbench.analysis.scores import with_split_noise
from workbench.analysis.statistics import ALPHA, hit_rate, probability_of_improvement, typical
from workbench.arrays import BoolArray, FloatArray, IntArray

# A network whose error is shown to be at most this multiple of the best one's is as good.
AS_GOOD = 1.1


class Baseline(NamedTuple):
    name: str
    estimate: Estimate  # of its error on the rows that rank the networks


@dataclass(frozen=True, eq=False)
class Comparison:
    contest: Contest
    over_best: dict[Entry, Contrast]  # with corrected p-values
    baseline: Baseline | None
    has_rows: bool  # whether the table is in the store or at hand

    @property
    def entries(self) -> list[Entry]:
        return self.contest.entries

    @property
    def best(self) -> Entry:
        return self.entries[0]

    @cached_property
    def tied(self) -> list[Entry]:
        """The others that are not shown to be worse than the best."""
        return [entry for entry in self.entries[1:] if self.over_best[entry].p_value >= ALPHA]

    @cached_property
    def worse(self) -> list[Entry]:
        return [entry for entry in self.entries[1:] if self.over_best[entry].p_value < ALPHA]

    @cached_property
    def close(self) -> list[Entry]:
        """The tied ones that would be so even without the correction for many comparisons."""
        return [e for e in self.tied if e.estimate.over(self.best.estimate).p_value >= ALPHA]

    def limited_by_rows(self, entry: Entry) -> bool:
        """Whether most of the doubt about this entry against the best comes from the rows."""
        noise = entry.estimate.noise_over(self.best.estimate)
        of_rows = sum(noise[source].variance for source in noise.keys() & {ROWS, ALLOWANCE, LEVEL})
        return 2 * of_rows > sum(source.variance for source in noise.values())

    def is_as_good(self, entry: Entry) -> bool:
        return self.over_best[entry].ratio.high <= AS_GOOD

    def baseline_over_best(self) -> Contrast | None:
        """Any of the tied ones might have come first by luck, so p counts once for each."""
        if not self.baseline or self.contest.criterion.cost:
            return None
        ratio, p_value = self.baseline.estimate.over(self.best.estimate)
        tries = 1 + len(self.tied) if ratio.value > 1 else 1
        return Contrast(ratio, min(1.0, p_value * tries))

    def outcomes(self, entry: Entry) -> FloatArray:
        """What each replicate achieved: its error, or its cost, infinite where it missed."""
        if self.contest.criterion.cost:
            return np.where(self._reached[entry.runs], entry.scores.values, np.inf)
        return entry.scores.replicates

    def chance_best_beats(self, entry: Entry) -> float:
        """For one replicate of each, on the same split where they share any."""
        ours, theirs = self.outcomes(self.best), self.outcomes(entry)
        our_splits, their_splits = self._split_seeds(self.best), self._split_seeds(entry)
        chances = [
            probability_of_improvement(ours[our_splits == split], theirs[their_splits == split])
            for split in set(our_splits.tolist()) & set(their_splits.tolist())
        ]
        return sum(chances) / len(chances) if chances else probability_of_improvement(ours, theirs)

    def _split_seeds(self, entry: Entry) -> IntArray:
        seeds = entry.scores.split_seeds
        return seeds if self.contest.criterion.cost else seeds[entry.scores.first_runs]

    def hits(self, entry: Entry) -> int:
        return int(self._reached[entry.runs].sum())

    def hit_rate(self, entry: Entry) -> Interval:
        return hit_rate(self.hits(entry), len(entry.runs))

    def n_broken(self, entry: Entry) -> int:
        return int(self._broken[entry.runs].sum())

    def error(self, entry: Entry, part: str) -> float:
        """The typical error on a part, as ranked if that part ranks; NaN if it has no rows."""
        if part == "val" == self.contest.criterion.part:
            return entry.estimate.value
        return self.logged_error(entry, part)

    def logged_error(self, entry: Entry, part: str) -> float:
        errors = self._errors[part][entry.runs]
        return typical(entry.scores.pooled(errors)) if part in self.parts else np.nan

    @cached_property
    def parts(self) -> list[str]:
        """Those of train, val and test on which some run has an error."""
        return [part for part, errors in self._errors.items() if np.isfinite(errors).any()]

    def median(self, entry: Entry, name: str) -> float:
        """Of a final result, over the runs that have it."""
        if name not in self._results:
            self._results[name] = result(self.contest.runs, name)
        values = self._results[name][entry.runs]
        known = values[~np.isnan(values)]
        return float(np.median(known)) if len(known) else np.nan

    @cached_property
    def _results(self) -> dict[str, FloatArray]:
        return {}

    @cached_property
    def _errors(self) -> dict[str, FloatArray]:
        runs, criterion = self.contest.runs, self.contest.criterion
        return {part: criterion.errors(runs, part) for part in ("train", "val", "test")}

    @cached_property
    def _reached(self) -> BoolArray:
        return reached_goal(self.contest.runs)

    @cached_property
    def _broken(self) -> BoolArray:
        return broken(self.contest.runs)


@np.errstate(over="ignore", invalid="ignore")  # a wild network's error is simply infinite
def compare(contest: Contest) -> Comparison:
    # Nothing stored is run, so a plug-in metric cannot be measured on other samples of rows.
    stored = None if contest.criterion.metric else StoredRows.of(contest)
    if contest.criterion.part == "val":
        entries = [_with_luck_of_rows(contest, entry, stored) for entry in contest.entries]
        contest = replace(contest, entries=in_rank_order(entries, contest.errors))
    contrasts = against_best([entry.estimate for entry in contest.entries])
    over_best = dict(zip(contest.entries, contrasts, strict=True))
    leader = next((entry for entry in contest.entries if not entry.fitted), None)
    comparable = leader and leader.estimate.value < np.inf
    baseline = Baseline(*stored.baseline(leader)) if stored and leader and comparable else None
    return Comparison(contest, over_best, baseline, stored is not None)


def _with_luck_of_rows(contest: Contest, entry: Entry, stored: StoredRows | None) -> Entry:
    estimate = entry.estimate
    if entry.fitted:
        return replace(entry, estimate=stored.of_fitted(entry)) if stored else entry
    cross_validated = np.ptp(entry.scores.folds) > 0
    if not (
        (estimate.measurable or cross_validated) and np.isfinite(entry.scores.replicates).any()
    ):
        return entry
    if not estimate.measurable:
        estimate = replace(estimate, noise={})
    if stored:
        return replace(entry, estimate=stored.with_luck(estimate, stored.replicates(entry), entry))
    run = contest.usable(entry)[0]
    val, train = (result(contest.runs, f"{part}_rows")[run] for part in ("val", "train"))
    estimate = with_split_noise(estimate, entry.scores, val / train)
    # The seeds' luck alone is the smaller part, and would name false winners.
    return replace(
        entry, estimate=replace(estimate, measurable=estimate.measurable and ROWS in estimate.noise)
    )
