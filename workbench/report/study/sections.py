"""Lays out the sections of each contest."""

from collections.abc import Sequence

import numpy as np

from workbench.analysis.comparison import Comparison
from workbench.analysis.contests import Contest
from workbench.analysis.criterion import result
from workbench.analysis.findings import Ranking
from workbench.analysis.pairs import EQUAL_WEIGHTS, left_out_inputs
from workbench.analysis.scores import FEWEST_REPLICATES
from workbench.report.blocks import Block, Paragraph, Section
from workbench.report.numbers import counted, format_share
from workbench.report.study import ranking_charts, tables
from workbench.report.study.curve_charts import curve_charts
from workbench.report.study.search import effects_table, search_charts
from workbench.report.study.sweep_charts import sweep_charts
from workbench.report.style import report_style
from workbench.run import names
from workbench.run.labels import goal_text

_MOST_ILLUSTRATED = 4  # further contests get their tables only


@report_style()
@np.errstate(all="ignore")  # a ratio of errors that are zero or infinite shows as a gap
def comparison_sections(
    comparisons: Sequence[Comparison], rankings: Sequence[Ranking]
) -> list[Section]:
    sections = []
    for index, (comparison, ranking) in enumerate(zip(comparisons, rankings, strict=True)):
        title, illustrated = ranking.title, index < _MOST_ILLUSTRATED
        for heading, blocks in _blocks(comparison, ranking, illustrated=illustrated).items():
            kept = [block for block in blocks if block]
            sections.append(Section(f"{heading}: {title}" if title else heading, kept))
    return sections


def _blocks(
    comparison: Comparison, found: Ranking, *, illustrated: bool
) -> dict[str, list[Block | None]]:
    contest = comparison.contest
    left_out = left_out_inputs(contest)
    ranking: list[Block | None] = [Paragraph(_method(comparison))]
    swept: list[Block | None] = []
    training: list[Block | None] = []
    if illustrated:
        ranking.append(ranking_charts.ranking_chart(comparison))
        ranking += [ranking_charts.goal_chart(comparison), ranking_charts.gaps_chart(comparison)]
        swept += [*search_charts(comparison, found), *sweep_charts(comparison)]
        swept.append(ranking_charts.inputs_chart(comparison, left_out))
        training += curve_charts(comparison)
        training.append(ranking_charts.restarts_chart(comparison))
    ranking.append(tables.ranking_table(found, contest.studies))
    if any(map(comparison.hits, comparison.entries)):
        ranking.append(tables.goal_table(comparison))
    swept.append(effects_table(found))
    ratio = f"The ratio is of {contest.criterion.measure}; below 1 is better."
    if found.depth:
        caption = f"Two layers against one, within {format_share(EQUAL_WEIGHTS - 1)} in weights."
        sides = ("Two layers", "One layer")
        swept.append(tables.pairs_table("depth", f"{caption} {ratio}", found, found.depth, sides))
    if found.inputs:
        caption = f"Leaving out one input. {ratio}"
        swept.append(
            tables.pairs_table(
                "inputs-left-out", caption, found, found.inputs, ("Inputs", "Against")
            )
        )
    training.append(tables.results_table(comparison))
    return {"Ranking": ranking, "What was swept": swept, "Training and errors": training}


def _about_forecasts(contest: Contest) -> str:
    steps = "one step" if contest.horizon == "1" else f"1 to {contest.horizon} steps"
    text = f"Every error is that of forecasts {steps} ahead, in the target’s units. "
    if contest.runs[names.SPLIT_DIGEST].nunique() > 1:
        text += "An early fold trains long before the test rows, which raises its test error. "
    return text


def _method(comparison: Comparison) -> str:
    contest, criterion = comparison.contest, comparison.contest.criterion
    size = (
        f"{counted(len(contest.runs), 'run')} of {counted(len(contest.entries), 'configuration')}"
    )
    if not len(contest.usable(comparison.best)):
        return f"{size}. Every run diverged or failed."
    if len(contest.studies) == 1 and (contest.runs[names.ORIGIN] == "fit").all():
        size = (
            "The search made its own choice, which this order need not follow: the best of many "
            "trials has an optimistic error, while the ensemble is scored on rows that did not "
            f"help to pick it. The search had {size}"
        )
    if criterion.cost:
        return (
            f"{size}, ranked by the {criterion.cost} that it takes to reach MSE "
            f"{goal_text(contest.goal)}: all that the runs spent, divided by the number that got "
            "there. The intervals cover variation between seeds."
        )
    text = (
        f"{size}, ranked by typical {criterion.measure}: the geometric mean of the middle half "
        "of the seeds. "
    )
    if contest.horizon:
        text += _about_forecasts(contest)
    if criterion.part == "train":
        return f"{text}The intervals cover variation between seeds, on these rows only."
    if (result(contest.runs, "val_optimism") > 0).any() and not criterion.metric:
        text += "It is corrected for the optimism of picking the best epoch. "
    several = any(np.ptp(e.scores.folds) or np.ptp(e.scores.split_seeds) for e in contest.entries)
    if comparison.has_rows:
        rest = "allowing for the splits’ overlap" if several else "but not training rows"
        units = {"new groups": "groups", "later dates": "periods"}.get(contest.holds_for, "rows")
        text += f"The intervals cover variation between seeds and validation {units}, {rest}."
    else:
        text += (
            "The metric is a plug-in" if criterion.metric else "The store does not hold the rows"
        )
        rest = (
            "the intervals cover seeds and splits only" if several else "no configuration is judged"
        )
        text += f", so {rest}."
    if any(len(e.scores.replicates) < FEWEST_REPLICATES and not e.fitted for e in contest.entries):
        text += f" With under {FEWEST_REPLICATES} seeds, intervals ignore their variation."
    return f"{text} Test rows do not affect the ranking."
