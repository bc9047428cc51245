"""The ranking, and the tables of pairs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.analysis.choice import best_run
from workbench.analysis.comparison import Comparison
from workbench.analysis.contests import Entry
from workbench.analysis.pairs import Pair
from workbench.analysis.statistics import ALPHA
from workbench.report.blocks import Listing
from workbench.report.style import PART_NAMES
from workbench.report.wording import capitalised, goal_text, loss_name, measure, rounded

_MOST_LINKS = 200  # as many rows as the page shows
_SMALLEST_P = 1e-4  # far below this, a p-value is only as good as its assumptions about the tails
_ABOUT_P = f"p is corrected for many comparisons; {_SMALLEST_P} stands for that or less."
_BROKEN = "∞: too many runs diverged or failed."


def ranking_table(comparison: Comparison) -> Listing:
    contest, best = comparison.contest, comparison.best
    close = set(comparison.close)
    judging = best.estimate.measurable and best.estimate.value < np.inf
    rows = []
    for rank, entry in enumerate(comparison.entries, 1):
        value, low, high = entry.estimate.interval
        ratio, p_value = comparison.over_best[entry]
        judged = judging and entry is not best and entry.estimate.measurable and not entry.dropped
        chance = comparison.chance_best_beats(entry) if judged else np.nan
        rows.append(
            {
                "Configuration": entry.label,
                "Study": ", ".join(contest.holders(entry)),
                "Rank": rank,
                capitalised(measure(contest.criterion)): value,
                "95% from": low,
                "95% to": high,
                "Ratio to the best": np.nan if entry is best else ratio.value,
                "p": max(p_value, _SMALLEST_P) if judged else np.nan,
                "Loses, %": round(100 * chance, 1),
                "Standing": _standing(comparison, entry, judged=judged, close=entry in close),
            }
        )
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    frame = frame if len(contest.studies) > 1 else frame.drop(columns="Study")
    frame = frame if len(frame) > 1 else frame.drop(columns=["Rank", "Standing"])
    caption = f"{capitalised(measure(contest.criterion))}, the best first. "
    if "p" in frame:
        caption += (
            f"{_ABOUT_P} “Loses” is how often one of its runs loses to one of the best’s, with a "
            "draw as half. "
        )
    if comparison.entries[-1].estimate.value == np.inf:
        caption += "∞: no run reached the goal. " if contest.criterion.cost else f"{_BROKEN} "
    caption += "Names link to runs while workbench ui is running."
    return Listing("ranking", caption, frame, _links(comparison))


def _standing(comparison: Comparison, entry: Entry, *, judged: bool, close: bool) -> str:
    if not len(comparison.contest.usable(entry)):
        return "no result"
    if entry is comparison.best:
        return "leads" if comparison.tied else "best"
    if entry.dropped:
        return "dropped early"
    if not judged:
        return "not judged"
    if comparison.over_best[entry].p_value < ALPHA:
        return "slightly worse" if comparison.is_as_good(entry) else "worse"
    if comparison.is_as_good(entry):
        return "as good"
    return "cannot tell" if close else "looks worse"


def _links(comparison: Comparison) -> tuple[str, ...]:
    contest, links = comparison.contest, []
    for entry in comparison.entries[:_MOST_LINKS]:
        ((study, _, (run_id,)),) = contest.by_study(np.array([best_run(contest, entry)]))
        links.append(study.link(run_id))
    return tuple(links)


def results_table(comparison: Comparison) -> Listing:
    loss = loss_name(comparison.contest.criterion)
    rows = []
    for entry in comparison.entries:
        errors = {part: comparison.error(entry, part) for part in PART_NAMES}
        rows.append(
            {
                "Configuration": entry.label,
                "Weights": entry.weights,
                "Runs": len(entry.runs),
                "Diverged or failed": comparison.n_broken(entry),
                **{capitalised(f"{PART_NAMES[part]} {loss}"): errors[part] for part in PART_NAMES},
                "Test / training": errors["test"] / errors["train"],
                "Test R²": comparison.median(entry, "test_r2"),
                "Test accuracy, %": 100 * comparison.median(entry, "test_accuracy"),
                "Epochs": comparison.median(entry, "epochs"),
                "Seconds": comparison.median(entry, "seconds"),
            }
        )
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    caption = "Typical errors as logged, and medians of the other results, in the ranking’s order."
    if not frame["Diverged or failed"].any():
        frame = frame.drop(columns="Diverged or failed")
    elif frame.isin([np.inf]).any(axis=None):
        caption += f" {_BROKEN}"
    if (baseline := comparison.baseline) and not np.isnan(baseline.test_error):
        caption += f" Plain {baseline.name} has a test {loss} of {rounded(baseline.test_error)}."
    return Listing("results", caption, frame)


def goal_table(comparison: Comparison) -> Listing:
    rows = [
        (e.label, comparison.hits(e), len(e.runs), *(100 * x for x in comparison.hit_rate(e)))
        for e in comparison.entries
    ]
    columns = ["Configuration", "Reached it", "Runs", "Rate, %", "95% from", "95% to"]
    caption = f"Runs that reached the goal of MSE {goal_text(comparison.contest.goal)}."
    return Listing("goal", caption, pd.DataFrame(rows, columns=columns))


def pairs_table(name: str, caption: str, pairs: Sequence[Pair], sides: tuple[str, str]) -> Listing:
    rows = [
        {
            sides[0]: pair.changed.label,
            sides[1]: pair.reference.label,
            "Weights": f"{pair.changed.weights:,.0f} against {pair.reference.weights:,.0f}",
            "Ratio": pair.ratio.value,
            "95% from": pair.ratio.low,
            "95% to": pair.ratio.high,
            "p": max(pair.p_value, _SMALLEST_P),
            "Effect": "helps" if pair.better else "hurts" if pair.worse else "cannot tell",
        }
        for pair in pairs
    ]
    return Listing(name, f"{caption} {_ABOUT_P}", pd.DataFrame(rows).dropna(axis=1, how="all"))
