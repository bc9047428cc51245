"""The section that ranks methods across tables."""

import numpy as np
import pandas as pd

from workbench.analysis.across_tables import record_against, unseparated
from workbench.analysis.findings import AcrossTables, Findings
from workbench.analysis.rank_tests import TIE
from workbench.report.blocks import Block, Chart, Listing, Section
from workbench.report.labels import shortened
from workbench.report.numbers import format_share
from workbench.report.study.drawing import MOST_LINES, MOST_ROWS, note_row, row_figure
from workbench.report.style import (
    COLOURS,
    INK,
    MUTED,
    add_legend,
    log_axis,
    new_figure,
    report_style,
    series,
)

_LONGEST = 42
_MOST_PAIRED = 10
_WIDEST_PROFILE = 1000  # times the best error


@report_style()
def across_sections(findings: Findings) -> list[Section]:
    blocks: list[Block] = []
    if across := findings.across_tables:
        blocks += [_critical_difference_chart(across)] if len(across.methods) > 2 else []
        blocks += [_profile_chart(across), methods_table(across), _records_table(across)]
        blocks.append(_ratios_table(across))
    if models := findings.chosen_by_table:
        rows = [(table, model.label, model.run_id) for table, model in models.items()]
        caption = "The best model on each table. workbench predict and export take its run id."
        frame = pd.DataFrame(rows, columns=["Table", "Configuration", "Run"])
        blocks.append(Listing("table-models", caption, frame))
    return [Section("Across the tables", blocks)]


def _only_best(across: AcrossTables, most: int) -> str:
    count = len(across.methods)
    return f" Only the best {most} of {count:,} methods are shown." if count > most else ""


def _critical_difference_chart(across: AcrossTables) -> Chart:
    """A row for each method, which holds long labels better than the classic fan of lines."""
    methods, count = across.methods[:MOST_ROWS], len(across.methods)
    figure, axes = row_figure(list(shortened([m.label for m in methods], _LONGEST).values()))
    ranks, rows = [method.mean_rank for method in methods], np.arange(len(methods))
    reach = ranks[0] + across.critical_difference
    label = f"within the critical difference ({across.critical_difference:.2f}) of the leader"
    axes.axvspan(ranks[0], reach, color=MUTED, alpha=0.12, linewidth=0, label=label)
    colours = [INK if method.standing == "worse" else COLOURS[1] for method in methods]
    axes.scatter(ranks, rows, c=colours, s=28, zorder=4)
    groups = [(first, last) for first, last in unseparated(across) if first < len(methods) - 1]
    for number, (first, last) in enumerate(groups):
        beside = 1.17 + 0.03 * number
        ends = [first - 0.15, min(last + 0.15, len(methods) - 0.5)]
        where = axes.get_yaxis_transform()
        axes.plot([beside] * 2, ends, color=INK, linewidth=2.5, transform=where, clip_on=False)
    for row, rank in enumerate(ranks):
        note_row(axes, row, f"{rank:.2f}")
    # The picture's edges follow its text, so this keeps the last bar inside.
    axes.text(1.2 + 0.03 * len(groups), 0.5, " ", transform=axes.transAxes)
    axes.set(xlim=(1 - count / 30, count * 31 / 30), xlabel="Mean rank; 1 is best")
    axes.locator_params(axis="x", integer=True)
    add_legend(figure)
    caption = (
        f"Critical-difference diagram over {len(across.tables):,} tables. A bar on the right "
        "joins methods that Friedman’s and Nemenyi’s tests do not tell apart."
    )
    if across.winner:
        caption += " The winner stands alone, since it beats each other method in Wilcoxon’s test."
    return Chart("critical-difference", caption + _only_best(across, MOST_ROWS), figure)


def _profile_chart(across: AcrossTables) -> Chart:
    methods = across.methods[:MOST_LINES]
    labels = shortened([method.label for method in methods], _LONGEST)
    ratios = np.sort([method.ratios for method in methods])
    widest = np.clip(ratios[np.isfinite(ratios)].max(), 1.1, _WIDEST_PROFILE)
    end = widest**1.06
    figure, (axes,) = new_figure()
    for index, (method, own) in enumerate(zip(methods, ratios, strict=True)):
        at = np.unique([1, *own[own < end], end])
        shares = 100 * np.searchsorted(own, at, "right") / len(own)
        axes.step(at, shares, where="post", label=labels[method.label], **series(index))
    log_axis(axes, "x")
    axes.set(xlim=(1, end), ylim=(-3, 103), xlabel="Ratio to the best method on the table")
    axes.set(ylabel="Tables within that ratio, %")
    add_legend(figure)
    caption = (
        "Performance profiles. A line starts at the share of tables on which its method is best, "
        "and the sooner it reaches 100%, the less that method ever falls behind."
    )
    return Chart("performance-profiles", caption + _only_best(across, MOST_LINES), figure)


def methods_table(across: AcrossTables) -> Listing:
    rows = [
        (m.label, place, m.mean_rank, m.typical_ratio, m.wins, m.ties, m.losses, m.p_value)
        for place, m in enumerate(across.methods, 1)
    ]
    columns = ["Method", "Rank", "Mean rank", "Ratio to the best", "Wins", "Ties", "Losses", "p"]
    frame = pd.DataFrame(rows, columns=columns)
    frame[["Wins", "Ties", "Losses"]] = frame[["Wins", "Ties", "Losses"]].iloc[1:]
    frame["Standing"] = [method.standing for method in across.methods]
    caption = (
        "The methods, the best first. The ratio is the geometric mean over the tables. Wins, ties "
        "and losses are against the first, as is p, from Wilcoxon’s test with no correction."
    )
    return Listing("across-tables", caption, frame)


def _records_table(across: AcrossTables) -> Listing:
    methods = across.methods[:_MOST_PAIRED]
    columns = {
        f"Against {place}": [
            None if method is other else " / ".join(map(str, record_against(method, other)))
            for method in methods
        ]
        for place, other in enumerate(methods, 1)
    }
    labels = [f"{place}. {method.label}" for place, method in enumerate(methods, 1)]
    caption = (
        "The tables on which a row’s method wins / ties / loses. Results within "
        f"{format_share(TIE)} are tied.{_only_best(across, _MOST_PAIRED)}"
    )
    return Listing("wins-ties-losses", caption, pd.DataFrame({"Method": labels} | columns))


def _ratios_table(across: AcrossTables) -> Listing:
    frame = pd.DataFrame([method.ratios for method in across.methods], columns=across.tables)
    frame.insert(0, "Method", [method.label for method in across.methods], allow_duplicates=True)
    return Listing("ratios-by-table", "Each method’s ratio to the best one, by table.", frame)
