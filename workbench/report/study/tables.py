"""The ranking, and the tables of pairs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from workbench.analysis.comparison import Comparison
from workbench.analysis.findings import PairResult, Ranking, Standing
from workbench.analysis.study import Study
from workbench.data.splitting.split import PARTS
from workbench.report.blocks import Listing
from workbench.report.wording import capitalised
from workbench.run.labels import goal_text

_MOST_LINKS = 200  # as many rows as the page shows
SMALLEST_P = 1e-4  # far below this, a p-value is only as good as its assumptions about the tails
ABOUT_P = f"p is corrected for many comparisons; {SMALLEST_P} stands for that or less."
_BROKEN = "∞: too many runs diverged or failed."


def ranking_table(ranking: Ranking, studies: Mapping[str, Study]) -> Listing:
    rows = []
    for rank, entry in enumerate(ranking.entries, 1):
        (value, low, high), (ratio, p_value) = entry.estimate, entry.over_best
        rows.append(
            {
                "Configuration": entry.label,
                "Study": ", ".join(entry.studies),
                "Rank": rank,
                capitalised(ranking.measure): value,
                "95% from": low,
                "95% to": high,
                "Ratio to the best": np.nan if rank == 1 else ratio.value,
                "p": np.nan if np.isnan(entry.loses) else max(p_value, SMALLEST_P),
                "Loses, %": round(100 * entry.loses, 1),
                "Standing": entry.standing,
            }
        )
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    frame = frame if len(studies) > 1 else frame.drop(columns="Study")
    frame = frame if len(frame) > 1 else frame.drop(columns=["Rank", "Standing"])
    caption = f"{capitalised(ranking.measure)}, the best first. "
    if "p" in frame:
        caption += (
            f"{ABOUT_P} “Loses” is how often one of its runs loses to one of the best’s, with a "
            "draw as half. "
        )
    if ranking.entries[-1].estimate.value == np.inf:
        caption += "∞: no run reached the goal. " if ranking.cost else f"{_BROKEN} "
    caption += "Names link to runs while workbench ui is running."
    links = tuple(_link(entry, studies) for entry in ranking.entries[:_MOST_LINKS])
    return Listing("ranking", caption, frame, links)


def _link(entry: Standing, studies: Mapping[str, Study]) -> str:
    holders = [studies[name] for name in entry.studies]
    study = next((each for each in holders[:-1] if each.run(entry.run_id) is not None), holders[-1])
    return study.link(entry.run_id)


def results_table(comparison: Comparison) -> Listing:
    loss = comparison.contest.criterion.loss_name
    rows = []
    for entry in comparison.entries:
        errors = {part: comparison.error(entry, part) for part in PARTS}
        logged = np.nan if entry.fitted else comparison.logged_error(entry, "val")
        rows.append(
            {
                "Configuration": entry.label,
                "Weights": entry.weights,
                "Runs": len(entry.runs),
                "Diverged or failed": comparison.n_broken(entry),
                **{capitalised(f"{PARTS[part]} {loss}"): errors[part] for part in PARTS},
                "Validation, uncorrected": logged
                if not np.isclose(logged, errors["val"], atol=0)
                else np.nan,
                "Test / training": errors["test"] / errors["train"],
                "Test R²": comparison.median(entry, "test_r2"),
                "Test accuracy, %": 100 * comparison.median(entry, "test_accuracy"),
                "Epochs": comparison.median(entry, "epochs"),
                "Seconds": comparison.median(entry, "seconds"),
            }
        )
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    caption = "Typical errors over the seeds, and medians of the other results, in rank order."
    if "Validation, uncorrected" in frame:
        caption += " The validation error is corrected for the optimism of picking the best epoch."
    if not frame["Diverged or failed"].any():
        frame = frame.drop(columns="Diverged or failed")
    elif frame.isin([np.inf]).any(axis=None):
        caption += f" {_BROKEN}"
    return Listing("results", caption, frame)


def goal_table(comparison: Comparison) -> Listing:
    rows = [
        (e.label, comparison.hits(e), len(e.runs), *(100 * x for x in comparison.hit_rate(e)))
        for e in comparison.entries
    ]
    columns = ["Configuration", "Reached it", "Runs", "Rate, %", "95% from", "95% to"]
    caption = f"Runs that reached the goal of MSE {goal_text(comparison.contest.goal)}."
    return Listing("goal", caption, pd.DataFrame(rows, columns=columns))


def pairs_table(
    name: str, caption: str, ranking: Ranking, pairs: Sequence[PairResult], sides: tuple[str, str]
) -> Listing:
    rows = []
    for pair in pairs:
        changed, reference = ranking.entries[pair.changed], ranking.entries[pair.reference]
        (ratio, low, high), p_value = pair.contrast
        rows.append(
            {
                sides[0]: changed.label,
                sides[1]: reference.label,
                "Weights": f"{changed.weights:,.0f} against {reference.weights:,.0f}",
                "Ratio": ratio,
                "95% from": low,
                "95% to": high,
                "p": np.nan if pair.effect == "not judged" else max(p_value, SMALLEST_P),
                "Effect": pair.effect,
            }
        )
    return Listing(name, f"{caption} {ABOUT_P}", pd.DataFrame(rows).dropna(axis=1, how="all"))
