"""Lays out the sections of each contest."""

from collections.abc import Sequence

import numpy as np

from workbench.analysis.comparison import Comparison
from workbench.analysis.criterion import result
from workbench.analysis.pairs import EQUAL_WEIGHTS, depth_pairs, left_out_inputs
from workbench.analysis.scores import FEWEST_REPLICATES
from workbench.report.blocks import Block, Paragraph, Section
from workbench.report.numbers import counted, format_share
from workbench.report.study import ranking_charts, tables
from workbench.report.study.curve_charts import curve_charts
from workbench.report.study.sweep_charts import sweep_charts
from workbench.report.style import report_style
from workbench.report.wording import contest_titles, goal_text, measure

_MOST_ILLUSTRATED = 4  # further contests get their tables only


@report_style()
@np.errstate(all="ignore")  # a ratio of errors that are zero or infinite shows as a gap
def comparison_sections(comparisons: Sequence[Comparison]) -> list[Section]:
    titles = contest_titles([comparison.contest for comparison in comparisons])
    sections = []
    for index, (title, comparison) in enumerate(zip(titles, comparisons, strict=True)):
        for heading, blocks in _blocks(comparison, illustrated=index < _MOST_ILLUSTRATED).items():
            kept = [block for block in blocks if block]
            sections.append(Section(f"{heading}: {title}" if title else heading, kept))
    return sections


def _blocks(comparison: Comparison, *, illustrated: bool) -> dict[str, list[Block | None]]:
    contest = comparison.contest
    left_out = left_out_inputs(contest)
    ranking: list[Block | None] = [Paragraph(_method(comparison))]
    swept: list[Block | None] = []
    training: list[Block | None] = []
    if illustrated:
        ranking.append(ranking_charts.ranking_chart(comparison))
        ranking += [ranking_charts.goal_chart(comparison), ranking_charts.gaps_chart(comparison)]
        swept += sweep_charts(comparison)
        swept.append(ranking_charts.inputs_chart(comparison, left_out))
        training += curve_charts(comparison)
        training.append(ranking_charts.restarts_chart(comparison))
    ranking.append(tables.ranking_table(comparison))
    if any(map(comparison.hits, comparison.entries)):
        ranking.append(tables.goal_table(comparison))
    ratio = f"The ratio is of {measure(contest.criterion)}; below 1 is better."
    if pairs := depth_pairs(contest):
        caption = f"Two layers against one, within {format_share(EQUAL_WEIGHTS - 1)} in weights."
        sides = ("Two layers", "One layer")
        swept.append(tables.pairs_table("depth", f"{caption} {ratio}", pairs, sides))
    if pairs := list(left_out.values()):
        caption = f"Leaving out one input. {ratio}"
        swept.append(tables.pairs_table("inputs-left-out", caption, pairs, ("Inputs", "Against")))
    training.append(tables.results_table(comparison))
    return {"Ranking": ranking, "What was swept": swept, "Training and errors": training}


def _method(comparison: Comparison) -> str:
    contest, criterion = comparison.contest, comparison.contest.criterion
    size = (
        f"{counted(len(contest.runs), 'run')} of {counted(len(contest.entries), 'configuration')}"
    )
    if not len(contest.usable(comparison.best)):
        return f"{size}. Every run diverged or failed."
    if any(study.fitted_run for study in contest.studies.values()):
        size = f"The search made its own choice, which this order need not follow. It had {size}"
    if criterion.cost:
        return (
            f"{size}, ranked by the {criterion.cost} that it takes to reach MSE "
            f"{goal_text(contest.goal)}: all that the runs spent, divided by the number that got "
            "there. The intervals cover the luck of the seeds."
        )
    text = (
        f"{size}, ranked by typical {measure(criterion)}: the geometric mean of the middle half "
        "of the seeds. "
    )
    if criterion.part == "train":
        return f"{text}The intervals cover the luck of the seeds, on these rows only."
    if (result(contest.runs, "val_optimism") > 0).any():
        text += "It includes an allowance for picking the best epoch. "
    several = any(np.ptp(e.scores.folds) or np.ptp(e.scores.split_seeds) for e in contest.entries)
    if comparison.has_rows:
        rest = "allowing for the splits’ overlap" if several else "but not of the training rows"
        text += f"The intervals cover the luck of the seeds and of the validation rows, {rest}."
    elif several:
        text += "The store does not hold the rows, so the intervals cover seeds and splits only."
    else:
        text += "The store does not hold the rows, so the intervals cover the seeds only."
    if not all(entry.estimate.measurable for entry in contest.entries):
        text += f" With under {FEWEST_REPLICATES} seeds, any interval leaves their luck out."
    return f"{text} Test rows have no say in the ranking."
