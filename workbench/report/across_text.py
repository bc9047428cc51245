"""What a verdict says about the methods that were tried on several tables."""

import math
from collections.abc import Iterator

from workbench.analysis.across_tables import FEWEST_TABLES
from workbench.analysis.findings import AcrossTables, Findings, MethodStanding
from workbench.analysis.rank_tests import TIE
from workbench.analysis.statistics import ALPHA
from workbench.report.numbers import counted, format_share
from workbench.report.wording import evidence, listed, named

_MOST_ROWS = 8


def answer(across: AcrossTables) -> str:
    leader, count = across.methods[0], len(across.tables)
    if across.winner:
        return f"{named(leader)} wins across {count:,} tables, with mean rank {_rank(leader)}."
    level = [named(method) for method in across.methods if method.mean_rank == leader.mean_rank]
    lead = f"{listed(level)} {'leads' if len(level) == 1 else 'share the lead'}"
    return f"No clear winner across {count:,} tables, though {lead} with mean rank {_rank(leader)}."


def _rank(method: MethodStanding) -> str:
    return f"{method.mean_rank:.2f}"


def rows(across: AcrossTables) -> Iterator[tuple[str, str]]:
    """For the verdict's table: the leading methods, each against the first."""
    leader, *rivals = across.methods
    yield "Tables", listed(across.tables, _MOST_ROWS)
    yield "Rank 1", f"{leader.label}: mean rank {_rank(leader)}"
    for place, method in enumerate(rivals[: _MOST_ROWS - 1], 2):
        record = f"won {method.wins}, tied {method.ties} and lost {method.losses}"
        clear = ", clearly worse" * (method.standing == "worse")
        text = f"mean rank {_rank(method)}{clear}; {record} against {named(leader)}"
        yield f"Rank {place}", f"{method.label}: {text}"


def statistics(findings: Findings) -> Iterator[str]:
    across = findings.across_tables
    assert across
    yield (
        f"{counted(len(across.methods), 'method')} are ranked on each table by "
        f"{' or '.join(across.measures)}; results within {format_share(TIE)} are tied."
    )
    yield _any_difference(across)
    yield _leader_against_rivals(across)
    if across.pooled:
        yield (
            f"The rankings on {listed(across.pooled)} are averaged, so that a table counts once "
            "however many targets, sizes, horizons or versions it has."
        )
    left_out = [f"the table {name}" for name in across.tables_left_out]
    left_out += [counted(across.methods_left_out, "method")] * bool(across.methods_left_out)
    if left_out:
        yield f"Each method must have run on each table, which leaves out {listed(left_out)}."
    plain = [
        ranking.title
        for ranking in findings.rankings
        if ranking.part == "val" and ranking.baseline
        if ranking.baseline.value < ranking.best.estimate.value
    ]
    if plain:
        yield f"Plain regression has a lower error than every network on {listed(plain)}."


def _any_difference(across: AcrossTables) -> str:
    if math.isnan(p_value := across.friedman_p_value):
        return ""
    if p_value >= ALPHA:
        return f"By Friedman’s test, chance could explain the mean ranks{evidence(None, p_value)}."
    return (
        f"By Friedman’s test, the methods differ{evidence(None, p_value)}. Mean ranks more than "
        f"{across.critical_difference:.2f} apart differ clearly (Nemenyi’s critical difference)."
    )


def _leader_against_rivals(across: AcrossTables) -> str:
    leader, *rivals = across.methods
    if len(across.tables) < FEWEST_TABLES:
        return (
            f"It takes at least {FEWEST_TABLES} tables to name a winner: on fewer, one of two "
            "equal methods comes first on every table too often."
        )
    closest = max(rivals, key=lambda method: method.p_value)
    test = f"in Wilcoxon’s signed-rank test{evidence(None, closest.p_value)}"
    if closest.p_value >= ALPHA:
        return (
            f"{named(leader)} is not shown to beat {named(closest)} {test}. More tables would "
            "reduce the uncertainty."
        )
    beaten = f"every other method, even {named(closest)}," if len(rivals) > 1 else named(closest)
    doubt = "" if across.winner else ", but a win takes Friedman’s test too"
    return f"{named(leader)} beats {beaten} {test}{doubt}."
