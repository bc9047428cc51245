"""Lays out the sections of each contest."""

from collections.abc import Sequence

from workbench.analysis.comparison import Comparison
from workbench.report.blocks import Section
from workbench.report.study.tables import ranking_table, results_table


def comparison_sections(comparisons: Sequence[Comparison]) -> list[Section]:
    return [Section("Ranking", [ranking_table(c), results_table(c)]) for c in comparisons]
