"""One ranking of the methods that were tried on several tables.

A method is a configuration without the settings that belong to a table. The table is the unit of
evidence, so a result that holds here is one to expect on further tables like these.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from workbench.analysis.contests import Contest, Entry
from workbench.analysis.findings import AcrossTables, MethodStanding
from workbench.analysis.rank_tests import (
    TOLERANCE,
    critical_difference,
    differences,
    friedman,
    ranks_of,
    signed_rank,
)
from workbench.analysis.ranking import source_name
from workbench.analysis.statistics import ALPHA, log_of
from workbench.arrays import FloatArray
from workbench.run import labels
from workbench.run.describe import usual_output
from workbench.run.settings import INPUTS, Settings, Value

# Winning on all of fewer tables is not rare enough among equal methods.
FEWEST_TABLES = math.floor(math.log2(2 / ALPHA)) + 1
_OUTPUT = "network.output"

Method = tuple[tuple[str, Value], ...]


def across_tables(contests: Sequence[Contest]) -> AcrossTables | None:
    """None unless two methods share two tables. Validation errors never mix with training ones."""
    tables = _by_table(contests)
    found = (_compared(tables, part) for part in ("val", "train"))
    return max(filter(None, found), key=lambda each: len(each.tables), default=None)


def _by_table(contests: Sequence[Contest]) -> dict[str, list[Contest]]:
    """By name. The targets, sizes and versions of one file or built-in table count as one table."""
    tables = defaultdict(list)
    by_content: dict[str, str] = {}
    for contest in contests:
        name = by_content.setdefault(contest.data[0], source_name(contest, contests))
        tables[name].append(contest)
    return dict(sorted(tables.items()))


def _takes_part(contest: Contest, part: str) -> bool:
    swept = len(contest.entries) > 1 and not any(entry.fitted for entry in contest.entries)
    return swept and contest.criterion.part == part


def _method(contest: Contest, entry: Entry, varying: Sequence[str]) -> Method:
    settings = Settings(entry.settings)
    if settings.get(_OUTPUT) == usual_output(contest.runs["data.task"].iat[0]):
        settings[_OUTPUT] = "auto"
    if set(settings.inputs) == set(contest.all_inputs):
        settings.pop(INPUTS, None)
    return tuple((key, settings[key]) for key in varying if key in settings)


def _log_errors(contests: Sequence[Contest], varying: Sequence[str]) -> dict[Method, float]:
    """On one table: each method's mean over the rankings, if it is in all of them."""
    each = [{_method(c, e, varying): e.estimate.value for e in c.entries} for c in contests]
    return {
        method: float(log_of(np.array([errors[method] for errors in each])).mean())
        for method in each[0]
        if all(method in errors for errors in each)
    }


def _largest_block(tried: Mapping[str, frozenset[Method]]) -> tuple[list[str], frozenset[Method]]:
    """The tables and methods with the most results and no gap. The results have no say in it."""
    candidates = dict.fromkeys([frozenset.intersection(*tried.values()), *tried.values()])
    blocks = [([name for name in tried if tried[name] >= own], own) for own in candidates]
    return max(blocks, key=lambda b: (min(map(len, b)) > 1, len(b[0]) * len(b[1])))


def _compared(all_tables: Mapping[str, Sequence[Contest]], part: str) -> AcrossTables | None:
    on_table = {
        name: kept
        for name, own in all_tables.items()
        if (kept := [contest for contest in own if _takes_part(contest, part)])
    }
    if len(on_table) < 2:
        return None
    entries = (entry for own in on_table.values() for contest in own for entry in contest.entries)
    varying = sorted({key for entry in entries for key in entry.own})
    errors = {name: _log_errors(own, varying) for name, own in on_table.items()}
    tables, shared = _largest_block({name: frozenset(own) for name, own in errors.items()})
    if min(len(tables), len(shared)) < 2:
        return None
    methods = sorted(shared, key=repr)
    scores = np.array([[errors[name][method] for method in methods] for name in tables])
    used = [contest for name in tables for contest in on_table[name]]
    tried = {_method(c, entry, varying) for c in used for entry in c.entries}
    return judged(
        scores,
        tables,
        labels.method_labels([Settings(method) for method in methods]),
        measures=sorted({contest.criterion.measure for contest in used}),
        pooled=[name for name in tables if len(on_table[name]) > 1],
        tables_left_out=[name for name in all_tables if name not in tables],
        methods_left_out=len(tried) - len(methods),
    )


def judged(
    scores: FloatArray,
    tables: Sequence[str],
    methods: Sequence[str],
    *,
    measures: Sequence[str] = (),
    pooled: Sequence[str] = (),
    tables_left_out: Sequence[str] = (),
    methods_left_out: int = 0,
) -> AcrossTables:
    """`scores` are the logarithms of the errors, (tables, methods).

    The leader wins if it beats every other method in Wilcoxon's test. Since all of those tests
    must succeed, they need no correction. Among three or more, Friedman's test must find a
    difference too, and short of a win Nemenyi's says which are worse than the leader.
    """
    ranks = np.array([ranks_of(row, TOLERANCE) for row in scores])
    with np.errstate(invalid="ignore", over="ignore"):
        behind = np.nan_to_num(scores - scores.min(axis=1, keepdims=True), posinf=np.inf)
        ratios, typical = np.exp(behind), np.exp(behind.mean(axis=0))
    mean_ranks = ranks.mean(axis=0)
    leader, *rivals = order = np.lexsort((typical, mean_ranks)).tolist()
    gains = [differences(scores[:, leader], own, TOLERANCE) for own in scores.T]
    p_values = [min(2 * signed_rank(own), 1.0) for own in gains]
    many = len(methods) > 2
    statistic, p_value = friedman(ranks) if many else (math.nan, math.nan)
    distance = critical_difference(*scores.shape) if many else math.nan
    wins = (p_value < ALPHA or not many) and all(p_values[rival] < ALPHA for rival in rivals)

    def standing(method: int) -> str:
        if method == leader:
            return "best" if wins else "leads"
        far = p_value < ALPHA and mean_ranks[method] - mean_ranks[leader] > distance
        return "worse" if wins or far else "cannot tell"

    return AcrossTables(
        tables=list(tables),
        measures=list(measures),
        winner=methods[leader] if wins else None,
        methods=[
            MethodStanding(
                label=methods[method],
                mean_rank=float(mean_ranks[method]),
                standing=standing(method),
                wins=int((gains[method] < 0).sum()),
                ties=int((gains[method] == 0).sum()),
                losses=int((gains[method] > 0).sum()),
                p_value=math.nan if method == leader else p_values[method],
                typical_ratio=float(typical[method]),
                ranks=ranks[:, method].tolist(),
                ratios=ratios[:, method].tolist(),
            )
            for method in order
        ],
        friedman_statistic=statistic,
        friedman_p_value=p_value,
        critical_difference=distance,
        pooled=list(pooled),
        tables_left_out=list(tables_left_out),
        methods_left_out=methods_left_out,
    )


def record_against(method: MethodStanding, other: MethodStanding) -> tuple[int, int, int]:
    """The method's wins, ties and losses."""
    gains = differences(np.log(method.ratios), np.log(other.ratios), TOLERANCE)
    return int((gains > 0).sum()), int((gains == 0).sum()), int((gains < 0).sum())


def unseparated(across: AcrossTables) -> list[tuple[int, int]]:
    """The first and last place of each longest run of methods that no test tells apart."""
    ranks = np.array([method.mean_rank for method in across.methods])
    distance = across.critical_difference if across.friedman_p_value < ALPHA else math.inf
    lasts = np.searchsorted(ranks, ranks + distance, "right") - 1
    groups: list[tuple[int, int]] = []
    for first in range(bool(across.winner), len(ranks)):
        if lasts[first] > max(first, groups[-1][1] if groups else 0):
            groups.append((first, int(lasts[first])))
    return groups
