"""What a verdict says about a ranking: which configuration wins, by how much and how surely."""

import math

from workbench.analysis.comparison import AS_GOOD
from workbench.analysis.findings import Interval, PairResult, Ranking, SettingEffect, Standing
from workbench.analysis.scores import FEWEST_REPLICATES
from workbench.analysis.statistics import ALPHA
from workbench.report.numbers import counted, format_share
from workbench.report.wording import capitalised, evidence, listed, named, rounded
from workbench.run.labels import goal_text

_MOST_TALLIES = 4
_DEPTH_EFFECTS = {"helps": "helped", "hurts": "did harm", "cannot tell": "made no clear difference"}
_INPUT_EFFECTS = {
    "hurts": "clearly hurts",
    "helps": "clearly helps",
    "cannot tell": "makes no clear difference",
}


def _tied(ranking: Ranking) -> list[Standing]:
    return [entry for entry in ranking.entries[1:] if entry.over_best.p_value >= ALPHA]


def _is_as_good(entry: Standing) -> bool:
    return entry.over_best.ratio.high <= AS_GOOD


def headline(ranking: Ranking) -> str:
    best, *rivals = ranking.entries
    if math.isinf(best.estimate.value):
        return "no reliable result"
    if not rivals:
        return f"{named(best)} ends with {ranking.measure} {rounded(best.estimate.value)}"
    if not best.measurable or not any(rival.measurable for rival in rivals):
        return f"{named(best)} leads, but that may be chance"
    return (
        f"no clear winner, though {named(best)} leads" if _tied(ranking) else f"{named(best)} wins"
    )


def in_full(ranking: Ranking) -> list[str]:
    questions = (winner, _goal_hits, _studies, _smallest, _depth, _inputs, settings, breakdowns)
    return list(filter(None, (question(ranking) for question in questions)))


def winner(ranking: Ranking) -> str:
    best, *rivals = ranking.entries
    if best.standing == "no result":
        return "No run gave a result, so there is nothing to rank."
    if math.isinf(best.estimate.value):
        least = f"; {named(best)} does so least often" if rivals else ""
        return f"Too many runs diverge or fail to give a typical error{least}."
    if not rivals:
        return f"{named(best)} ends with {_score(ranking)}."
    lead = f"{named(best)} leads with {_score(ranking)}"
    if not best.measurable or not any(rival.measurable for rival in rivals):
        doubt = f"{lead}, but that may be chance."
        if ranking.metric:
            more = (  # a split in time is the same for every seed
                'split=rolling "split.fold=range(5)" "seed=range(3)"'
                if ranking.holds_for == "later dates"
                else '"split.seed=range(5)"'
            )
            return f"Too few splits to tell by a plug-in metric. {doubt} Try {more}."
        if any(e.replicates < FEWEST_REPLICATES and e.hidden is not None for e in ranking.entries):
            return (
                f"Too few seeds to tell. {doubt} It takes at least {FEWEST_REPLICATES} seeds of "
                'each; try "seed=range(10)".'
            )
        if not ranking.has_rows:
            return f"No winner can be named without the table, which is not in the store. {doubt}"
        return f"Too few validation rows to tell. {doubt}"
    if _tied(ranking):
        return f"No clear winner. {lead}, but {_ties(ranking)}"
    margin = _margin(ranking, rivals[0])
    return f"{named(best)} wins with {_score(ranking)}. The runner-up, {named(rivals[0])}, {margin}"


def _score(ranking: Ranking) -> str:
    best = ranking.best
    value, limits = rounded(best.estimate.value), evidence(best.estimate) if best.measurable else ""
    single = best.runs == 1
    if ranking.cost:
        restarts = ", restarts included" if best.goal_hits < best.runs else ""
        return f"{value} {ranking.measure}{'' if single else ' on average'}{restarts}{limits}"
    return f"a {'' if single else 'typical '}{ranking.measure} of {value}{limits}"


def _margin(ranking: Ranking, rival: Standing) -> str:
    ratio, p_value = rival.over_best
    if math.isinf(rival.estimate.value):
        fate = "never reached the goal" if ranking.cost else "too often diverges or fails"
        return f"{fate}{evidence(None, p_value)}."
    times = rounded(ratio.value)
    gap = (
        f"needs {times} times the {ranking.cost}"
        if ranking.cost
        else f"has {times} times the error"
    )
    chance = format_share(rival.loses)
    return f"{gap}{evidence(ratio, p_value)}, and loses {chance} of the time, run against run."


def _ties(ranking: Ranking) -> str:
    tied = _tied(ranking)
    close = [entry for entry in tied if entry.close] or tied[:1]
    worse = [entry for entry in ranking.entries[1:] if entry.over_best.p_value < ALPHA]
    text = f"{listed([named(entry) for entry in close])} cannot be told apart from it"
    ratio = close[0].over_best.ratio
    if len(close) == 1 and not math.isnan(ratio.low):
        text += f", at {rounded(ratio.value)} times the {ranking.cost or 'error'}{evidence(ratio)}"
    if likely := len(tied) - len(close):
        subject = "One more looks" if likely == 1 else f"Another {likely:,} look"
        text += f". {subject} worse, though among so many comparisons that may be chance"
    if len(worse) == 1:
        text += f". {named(worse[0])} is clearly worse"
    elif worse:
        text += f". The other {len(worse):,} are clearly worse"
    if not (doubtful := [entry for entry in tied if not _is_as_good(entry)]):
        return f"{text}."
    if all(entry.limited_by_rows for entry in doubtful):
        return f"{text}. More seeds would help little: it takes more validation rows to tell."
    return f"{text}. More seeds would reduce the uncertainty."


def _goal_hits(ranking: Ranking) -> str:
    entries, runs = ranking.entries, ranking.runs
    if not ranking.goal or (runs == 1 and ranking.cost):
        return ""
    goal, hits = f"MSE {goal_text(ranking.goal)}", [entry.goal_hits for entry in entries]
    if sum(hits) in (0, runs):
        return f"{'Every' if sum(hits) else 'No'} run reached the goal of {goal}."
    if 1 < len(entries) <= _MOST_TALLIES:
        tallies = [f"{entry.goal_hits} of {entry.runs} for {named(entry)}" for entry in entries]
        return f"Runs that reached {goal}: {listed(tallies)}."
    never = f"; {counted(hits.count(0), 'configuration')} never did" if 0 in hits else ""
    return f"{sum(hits):,} of {runs:,} runs reached the goal of {goal}{never}."


def _studies(ranking: Ranking) -> str:
    leaders: dict[str, tuple[int, Standing]] = {}
    for rank, entry in enumerate(ranking.entries, 1):
        for study in entry.studies:
            leaders.setdefault(study, (rank, entry))
    if len(leaders) < 2:
        return ""
    bests = [
        f"{named(entry)} in “{study}” (rank {rank}, {rounded(entry.estimate.value)})"
        for study, (rank, entry) in sorted(leaders.items(), key=lambda item: (item[1][0], item[0]))
    ]
    return f"The best of each study: {listed(bests)}."


def _smallest(ranking: Ranking) -> str:
    best = ranking.best
    smaller = [e for e in ranking.entries if e.weights < best.weights and e.hidden != best.hidden]
    judged = [entry for entry in smaller if not math.isnan(entry.over_best.ratio.high)]
    if not judged:
        return ""
    judged.sort(key=lambda entry: entry.weights)
    proven = next(filter(_is_as_good, judged), None)
    possible = next((entry for entry in judged if entry.close), None)
    sentences = []
    if proven:
        sentences.append(
            f"The smallest network that is as good (within {format_share(AS_GOOD - 1)}) is "
            f"{named(proven)}, with {_weights(proven)} against {best.weights:,.0f}."
        )
    if possible and not (proven and proven.weights <= possible.weights):
        sentences.append(
            f"The smallest that may be as good is {named(possible)} ({_weights(possible)} against "
            f"{best.weights:,.0f}), but the data cannot tell: it could be "
            f"{rounded(possible.over_best.ratio.high)} times worse."
        )
    return " ".join(sentences) or "No smaller network is shown to be as good."


def _weights(entry: Standing) -> str:
    return counted(int(entry.weights), "weight")


def _judged(pairs: list[PairResult]) -> list[PairResult]:
    return [pair for pair in pairs if pair.effect != "not judged"]


def _depth(ranking: Ranking) -> str:
    if not {1, 2} <= {len(entry.hidden or ()) for entry in ranking.entries}:
        return ""
    if not ranking.depth:
        return (
            "No one-layer and two-layer networks here have about equal weight counts, so the "
            "effect of depth cannot be told from that of size."
        )
    if not (pairs := _judged(ranking.depth)):
        return ""
    if len(pairs) == 1:
        deep, shallow = ranking.entries[pairs[0].changed], ranking.entries[pairs[0].reference]
        effect = _DEPTH_EFFECTS[pairs[0].effect]
        return (
            f"At about equal weight counts a second hidden layer {effect}: "
            f"{named(deep)} ({_weights(deep)}) against {named(shallow)} ({shallow.weights:,.0f})."
        )
    counts = {
        words: sum(p.effect == effect for p in pairs) for effect, words in _DEPTH_EFFECTS.items()
    }
    effects = [f"{words} in {count:,}" for words, count in counts.items() if count]
    return (
        f"Of {len(pairs):,} pairs with about equal weight counts, a second hidden layer "
        f"{listed(effects)}."
    )


def _inputs(ranking: Ranking) -> str:
    found = [
        f"{words} for {listed(inputs)}"
        for effect, words in _INPUT_EFFECTS.items()
        if (inputs := [pair.subject for pair in ranking.inputs if pair.effect == effect])
    ]
    return f"Leaving out one input {'; it '.join(found)}." if found else ""


def settings(ranking: Ranking) -> str:
    if not ranking.settings:
        return ""
    found = [effect for effect in ranking.settings if effect.matters]
    if not found:
        return "None of the searched settings is shown to matter. More samples would tell more."
    shares = [f"{effect.key} explains {format_share(effect.share)}" for effect in found]
    sentences = [f"Of the variation in rank, {listed(shares, len(shares))}."]
    if others := [effect.key for effect in ranking.settings if not effect.matters]:
        sentences.append(
            f"{listed(others)} {'is' if len(others) == 1 else 'are'} not shown to matter."
        )
    ranges = [f"{e.key} {_range(e)}" for e in found if not math.isnan(e.best_low)]
    if ranges:
        sentences.append(f"The best quarter have {listed(ranges, len(ranges))}.")
    if ends := [f"{e.at_end}er {e.key}" for e in found if e.at_end]:
        sentences.append(f"The best lie at an end of the range: try a {listed(ends)} too.")
    return " ".join(sentences)


def _range(effect: SettingEffect) -> str:
    low, high = rounded(effect.best_low), rounded(effect.best_high)
    return f"at {low}" if low == high else f"from {low} to {high}"


def breakdowns(ranking: Ranking) -> str:
    counts = {"diverged": ranking.diverged, "failed": ranking.failed}
    fates = [f"{count:,} {fate}" for fate, count in counts.items() if count]
    if not fates:
        return ""
    text = f"Of {counted(ranking.runs, 'run')}, {listed(fates)}"
    if sum(counts.values()) < ranking.runs:
        return f"{text}; such runs count as the worst results."
    advice = "The report lists the reasons." if ranking.failed else "Try a lower learning rate."
    return f"{text}. {advice}"


def against_regression(ranking: Ranking) -> str:
    if not (baseline := ranking.baseline):
        return ""
    name, error = f"plain {baseline.name}", rounded(baseline.value)
    if not baseline.over_best:
        fate = "also meets" if baseline.value <= ranking.goal else "misses"
        return f"{capitalised(name)} {fate} the goal, with a training MSE of {error}."
    (ratio, p_value), label = baseline.over_best, named(ranking.best)
    gap = f"{ranking.measure} is {error}, {rounded(ratio.value)} times as much"
    if not ranking.best.measurable:
        side = "lower" if ratio.value < 1 else "higher"
        return f"{capitalised(name)} has a {side} {ranking.measure}: {error}."
    if p_value >= ALPHA:
        picked = " The best of several can lead that far by chance." if ratio.low > 1 else ""
        return f"{label} is not shown to beat {name}, whose {gap}{evidence(ratio)}.{picked}"
    if ratio.value > 1:
        return f"{label} beats {name}, whose {gap}{evidence(ratio, p_value)}."
    inverse = Interval(1 / ratio.value, 1 / ratio.high, 1 / ratio.low)
    return (
        f"{label} loses to {name}: its {ranking.measure} is {rounded(inverse.value)} "
        f"times the regression’s {error}{evidence(inverse, p_value)}."
    )
