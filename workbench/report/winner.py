"""The verdict's first sentences: which configuration wins, by how much and how surely."""

import math

from workbench.analysis.comparison import Comparison
from workbench.analysis.contests import Entry
from workbench.analysis.scores import FEWEST_REPLICATES
from workbench.report.numbers import counted, format_share
from workbench.report.wording import evidence, goal_text, listed, measure, named, rounded

_MOST_TALLIES = 4


def headline(comparison: Comparison) -> str:
    if math.isinf(comparison.best.estimate.value):
        return "no reliable result."
    if len(comparison.entries) == 1:
        return f"{measure(comparison.contest.criterion)} {rounded(comparison.best.estimate.value)}."
    return "no clear winner." if comparison.tied else f"{named(comparison.best)} wins."


def winner(comparison: Comparison) -> str:
    best, rivals = comparison.best, comparison.entries[1:]
    if not len(comparison.contest.usable(best)):
        return "No run gave a result, so there is nothing to rank."
    if math.isinf(best.estimate.value):
        least = f"; {named(best)} breaks down least often" if rivals else ""
        return f"Too many runs diverge or fail to give a typical error{least}."
    if not rivals:
        return f"{named(best)} ends with {_score(comparison)}."
    lead = f"{named(best)} leads with {_score(comparison)}"
    if not best.estimate.measurable or not any(rival.estimate.measurable for rival in rivals):
        if all(len(entry.scores.replicates) >= FEWEST_REPLICATES for entry in comparison.entries):
            return f"Too few validation rows to tell. {lead}, but that may be luck."
        return (
            f"Too few seeds to tell. {lead}, but that may be luck. It takes at least "
            f"{FEWEST_REPLICATES} seeds of each; try 'seed=range(10)'."
        )
    if comparison.tied:
        return f"No clear winner. {lead}, but {_ties(comparison)}"
    margin = _margin(comparison, rivals[0])
    return (
        f"{named(best)} wins with {_score(comparison)}. The runner-up, {named(rivals[0])}, {margin}"
    )


def _score(comparison: Comparison) -> str:
    best, criterion = comparison.best, comparison.contest.criterion
    value, limits = rounded(best.estimate.value), evidence(best.estimate.interval)
    limits = limits if best.estimate.measurable else ""
    single = len(best.runs) == 1
    if criterion.cost:
        restarts = ", restarts included" if comparison.hits(best) < len(best.runs) else ""
        return f"{value} {measure(criterion)}{'' if single else ' on average'}{restarts}{limits}"
    return f"a {'' if single else 'typical '}{measure(criterion)} of {value}{limits}"


def _margin(comparison: Comparison, rival: Entry) -> str:
    ratio, p_value = comparison.over_best[rival]
    cost = comparison.contest.criterion.cost
    if math.isinf(rival.estimate.value):
        fate = "never got there" if cost else "too often diverges or fails"
        return f"{fate}{evidence(None, p_value)}."
    times = rounded(ratio.value)
    gap = f"needs {times} times the {cost}" if cost else f"has {times} times the error"
    chance = format_share(comparison.chance_best_beats(rival))
    return f"{gap}{evidence(ratio, p_value)}, and loses {chance} of the time, run against run."


def _ties(comparison: Comparison) -> str:
    close, worse = comparison.close, comparison.worse
    text = f"{listed([named(entry) for entry in close])} cannot be told apart from it"
    ratio = comparison.over_best[close[0]].ratio
    if len(close) == 1 and not math.isnan(ratio.low):
        amount = f"the {comparison.contest.criterion.cost or 'error'}"
        text += f", at {rounded(ratio.value)} times {amount}{evidence(ratio)}"
    if likely := len(comparison.tied) - len(close):
        subject = "One more looks" if likely == 1 else f"Another {likely:,} look"
        text += f". {subject} worse, though among so many comparisons that may be luck"
    if len(worse) == 1:
        text += f". {named(worse[0])} is clearly worse"
    elif worse:
        text += f". The other {len(worse):,} are clearly worse"
    if not (doubtful := [entry for entry in comparison.tied if not comparison.is_as_good(entry)]):
        return f"{text}."
    if all(map(comparison.limited_by_rows, doubtful)):
        return f"{text}. More seeds would help little: the doubt is mostly in the validation rows."
    return f"{text}. More seeds would narrow the doubt."


def goal_hits(comparison: Comparison) -> str:
    contest, entries = comparison.contest, comparison.entries
    if not contest.goal or (len(contest.runs) == 1 and contest.criterion.cost):
        return ""
    goal, runs = f"MSE {goal_text(contest.goal)}", len(contest.runs)
    hits = [comparison.hits(entry) for entry in entries]
    if sum(hits) in (0, runs):
        return f"{'Every' if sum(hits) else 'No'} run reached the goal of {goal}."
    if 1 < len(entries) <= _MOST_TALLIES:
        tallies = [
            f"{n} of {len(e.runs)} for {named(e)}" for n, e in zip(hits, entries, strict=True)
        ]
        return f"Runs that reached {goal}: {listed(tallies)}."
    never = f"; {counted(hits.count(0), 'configuration')} never did" if 0 in hits else ""
    return f"{sum(hits):,} of {runs:,} runs reached the goal of {goal}{never}."
