"""The verdict: a few plain sentences for each contest."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.analysis.choice import Choice
from workbench.analysis.comparison import AS_GOOD, Comparison
from workbench.analysis.contests import STUDY, Entry
from workbench.analysis.criterion import MSE, broken
from workbench.analysis.pairs import Pair, depth_pairs, left_out_inputs
from workbench.analysis.scores import FEWEST_REPLICATES
from workbench.analysis.statistics import ALPHA
from workbench.report.numbers import counted, format_number, format_share
from workbench.report.wording import (
    capitalised,
    contest_titles,
    evidence,
    goal_text,
    listed,
    loss_name,
    measure,
)

_MOST_IN_FULL = 3  # with more contests, each gets only its winner
_MOST_CONTESTS = 12
_OVERFITTING = 2  # test error over training error
_FEW_ROWS = 30


def verdict(comparisons: Sequence[Comparison], choice: Choice | None) -> list[str]:
    titles = contest_titles([comparison.contest for comparison in comparisons])
    questions = (_winner, _goal, _studies, _smallest, _depth, _inputs, _broken)
    sentences = []
    for title, comparison in list(zip(titles, comparisons, strict=True))[:_MOST_CONTESTS]:
        asked = questions if len(comparisons) <= _MOST_IN_FULL else questions[:1]
        answers = [answer for question in asked if (answer := question(comparison))]
        if not title:
            sentences += answers
        elif answers:
            sentences.append(f"{capitalised(title)}: {' '.join(answers)}")
    if (left := len(comparisons) - _MOST_CONTESTS) > 0:
        sentences.append(f"The tables hold {counted(left, 'more comparison')}.")
    for title, comparison in zip(titles, comparisons, strict=True):
        if choice and comparison.contest.runs is choice.contest.runs:
            if title:
                sentences.append(f"The chosen model is a run of {comparison.best.label} ({title}).")
            sentences += filter(None, (_baseline(comparison), _generalisation(comparison)))
    return sentences


def _winner(comparison: Comparison) -> str:
    best, rivals = comparison.best, comparison.entries[1:]
    if math.isinf(best.estimate.value):
        if not len(comparison.contest.usable(best)):
            return "There is no result to rank."
        return f"No configuration trains reliably; {best.label} breaks down least often."
    score = _score(comparison)
    if not rivals:
        return f"{best.label} {score}."
    if not best.estimate.measurable or not any(rival.estimate.measurable for rival in rivals):
        lead = f"{best.label} leads: it {score}"
        if len(best.scores.replicates) >= FEWEST_REPLICATES and not best.estimate.measurable:
            return f"Too few validation rows to tell. {lead}."
        return (
            f"Too few seeds to tell. {lead}, but that may be luck. Judging it takes "
            f"{FEWEST_REPLICATES} seeds or more of each; try 'seed=range(10)'."
        )
    if not comparison.tied:
        return f"{best.label} wins: it {score}. {_margin(comparison, rivals[0], 'The runner-up')}"
    tied = listed([entry.label for entry in comparison.tied])
    text = f"No clear winner. {best.label} leads: it {score}, but {tied} cannot be told apart"
    if len(comparison.tied) == 1:
        text += f" from it. {_margin(comparison, comparison.tied[0], 'That one')}"
    else:
        text += " from it."
    if worse := [entry.label for entry in rivals if entry not in set(comparison.tied)]:
        text += f" {listed(worse)} {'is' if len(worse) == 1 else 'are'} clearly worse."
    return text


def _score(comparison: Comparison) -> str:
    best, criterion = comparison.best, comparison.contest.criterion
    value = format_number(best.estimate.value)
    limits = evidence(best.estimate.interval)
    if len(best.runs) == 1:
        if criterion.cost:
            return f"reached the goal in {value} {criterion.cost}, in a single run"
        return f"has a {measure(criterion)} of {value}, in a single run"
    if criterion.cost:
        restarts = ", restarts included" if comparison.hits(best) < len(best.runs) else ""
        return f"needs {value} {criterion.cost} on average to reach the goal{restarts}{limits}"
    return f"has a typical {measure(criterion)} of {value}{limits}"


def _margin(comparison: Comparison, rival: Entry, subject: str) -> str:
    ratio, p_value = comparison.over_best[rival]
    subject += f", {rival.label}," if not comparison.tied else ""
    cost = comparison.contest.criterion.cost
    if math.isinf(rival.estimate.value):
        fate = "never reached it" if cost else "too often diverges or fails"
        return f"{subject} {fate}{evidence(None, p_value)}."
    times = format_number(ratio.value)
    gap = f"needs {times} times the {cost}" if cost else f"has {times} times the error"
    chance = format_share(comparison.chance_best_beats(rival))
    return (
        f"{subject} {gap}{evidence(ratio, p_value)}, and loses to it in {chance} of "
        "run-against-run matches."
    )


def _goal(comparison: Comparison) -> str:
    if not (goal := comparison.contest.goal):
        return ""
    hitting = [entry for entry in comparison.entries if comparison.hits(entry)]
    if not hitting:
        return f"No run reached the goal of MSE {goal_text(goal)}."
    hits, runs = sum(map(comparison.hits, hitting)), len(comparison.contest.runs)
    if runs == 1 and comparison.contest.criterion.cost:
        return ""
    if hits == runs or len(comparison.entries) == 1 or len(comparison.entries) > 4:
        who = "Every run" if hits == runs else f"{hits:,} of {runs:,} runs"
        never = len(comparison.entries) - len(hitting)
        rest = f"; {counted(never, 'configuration')} never did" if never else ""
        return f"{who} reached the goal of MSE {goal_text(goal)}{rest}."
    tallies = [f"{comparison.hits(e)} of {len(e.runs)} for {e.label}" for e in comparison.entries]
    return f"Runs that reached the goal of MSE {goal_text(goal)}: {listed(tallies)}."


def _studies(comparison: Comparison) -> str:
    homes = comparison.contest.runs[STUDY].to_numpy()
    leaders: dict[str, tuple[int, Entry]] = {}
    for rank, entry in enumerate(comparison.entries, 1):
        for study in set(homes[entry.runs]):
            leaders.setdefault(study, (rank, entry))
    if len(leaders) < 2:
        return ""
    bests = [
        f"{entry.label} in “{study}” (rank {rank}, {format_number(entry.estimate.value)})"
        for study, (rank, entry) in sorted(leaders.items(), key=lambda item: (item[1][0], item[0]))
    ]
    return f"The best of each study: {listed(bests)}."


def _smallest(comparison: Comparison) -> str:
    best = comparison.best
    smaller = sorted(
        (entry for entry in comparison.entries if entry.weights < best.weights),
        key=lambda entry: entry.weights,
    )
    judged = [entry for entry in smaller if not math.isnan(comparison.over_best[entry].ratio.high)]
    if not judged:
        return ""
    margin, tied = format_share(AS_GOOD - 1), set(comparison.tied)
    proven = next(filter(comparison.is_as_good, judged), None)
    possible = next((entry for entry in judged if entry in tied), None)
    sentences = []
    if proven:
        sentences.append(
            f"The smallest network that is as good (within {margin}) is {proven.label}, with "
            f"{_weights(proven)} against {best.weights:,.0f}."
        )
    if possible and not (proven and proven.weights <= possible.weights):
        high = format_number(comparison.over_best[possible].ratio.high)
        sentences.append(
            f"The smallest that may be as good is {possible.label} ({_weights(possible)} against "
            f"{best.weights:,.0f}), but the data cannot tell: it could be {high} times worse."
        )
    return " ".join(sentences) or f"No network smaller than {_weights(best)} is as good."


def _weights(entry: Entry) -> str:
    return counted(int(entry.weights), "weight")


def _depth(comparison: Comparison) -> str:
    if not {1, 2} <= {len(entry.hidden) for entry in comparison.entries}:
        return ""
    pairs = depth_pairs(comparison.contest)
    if not pairs:
        return (
            "No one-layer and two-layer networks here have about equal weight counts, so the "
            "effect of depth cannot be told from that of size."
        )
    if not (pairs := [pair for pair in pairs if _judged(pair)]):
        return ""
    better, worse = sum(pair.better for pair in pairs), sum(pair.worse for pair in pairs)
    if len(pairs) == 1:
        (pair,) = pairs
        effect = "helped" if better else "hurt" if worse else "made no clear difference"
        return (
            f"At about equal weight counts a second hidden layer {effect}: {pair.changed.label} "
            f"({_weights(pair.changed)}) against {pair.reference.label} "
            f"({pair.reference.weights:,.0f})."
        )
    counts = {"helped": better, "hurt": worse, "made no clear difference": 0}
    counts["made no clear difference"] = len(pairs) - better - worse
    effects = [f"{effect} in {count:,}" for effect, count in counts.items() if count]
    return (
        f"Of {len(pairs):,} pairs with about equal weight counts, a second hidden layer "
        f"{listed(effects)}."
    )


def _judged(pair: Pair) -> bool:
    return pair.changed.estimate.measurable and pair.reference.estimate.measurable


def _inputs(comparison: Comparison) -> str:
    pairs = {n: pair for n, pair in left_out_inputs(comparison.contest).items() if _judged(pair)}
    effects = {
        "clearly hurts": [name for name, pair in pairs.items() if pair.worse],
        "clearly helps": [name for name, pair in pairs.items() if pair.better],
        "makes no clear difference": [n for n, pair in pairs.items() if pair.p_value >= ALPHA],
    }
    found = [f"{effect} for {listed(inputs)}" for effect, inputs in effects.items() if inputs]
    return f"Leaving out one input {'; it '.join(found)}." if found else ""


def _broken(comparison: Comparison) -> str:
    runs = comparison.contest.runs
    failed = int((runs["status"] == "FAILED").sum())
    counts = {"diverged": int(broken(runs).sum()) - failed, "failed": failed}
    fates = [f"{count:,} {fate}" for fate, count in counts.items() if count]
    if not fates:
        return ""
    text = f"Of {counted(len(runs), 'run')}, {listed(fates)}"
    if sum(counts.values()) < len(runs):
        return f"{text}, and count as the worst results."
    return f"{text}. {'The report lists the reasons.' if failed else 'Try a lower learning rate.'}"


def _baseline(comparison: Comparison) -> str:
    baseline, contest = comparison.baseline, comparison.contest
    if not baseline or math.isinf(comparison.best.estimate.value):
        return ""
    name, error = f"plain {baseline.name}", format_number(baseline.estimate.value)
    if not (contrast := comparison.baseline_over_best()):
        fate = "also meets" if baseline.estimate.value <= contest.goal else "misses"
        return f"{capitalised(name)} {fate} the goal, with a training MSE of {error}."
    ratio, p_value = contrast
    label = comparison.best.label
    gap = f"{measure(contest.criterion)} is {error}, {format_number(ratio.value)} times as much"
    if not comparison.best.estimate.measurable:
        return f"For {name} the {gap}."
    gap += evidence(ratio, p_value)
    if p_value >= ALPHA:
        return f"{label} is not shown to beat {name}, whose {gap}."
    return f"{label} {'beats' if ratio.value > 1 else 'loses to'} {name}, whose {gap}."


def _generalisation(comparison: Comparison) -> str:
    best, criterion = comparison.best, comparison.contest.criterion
    if math.isinf(best.estimate.value):
        return ""
    errors = {part: comparison.error(best, part) for part in ("train", "val", "test")}
    part = next((part for part in ("test", "val") if np.isfinite(errors[part])), None)
    if part is None:
        return "No rows were held out, so this shows how well it fits, not whether it generalises."
    name = "test" if part == "test" else "validation"
    ratio, rows = errors[part] / errors["train"], int(comparison.median(best, f"{part}_rows"))
    r2, accuracy = (comparison.median(best, f"{part}_{key}") for key in ("r2", "accuracy"))
    several = best.scores.folds.any() and part == "val"
    # A fold's own variance is too small a yardstick when it has only a few rows.
    useless = r2 <= 0 and not several
    if useless:
        finding = "It does not generalise"
    elif ratio > _OVERFITTING:
        finding = "It fits its training rows more closely than new ones"
    else:
        finding = "It generalises"
    text = (
        f"{finding}: its {name} {loss_name(criterion)} is {format_number(errors[part])}, "
        f"{format_number(ratio)} times that on the training rows"
    )
    if useless:
        text += ", and no better than always guessing the mean"
    elif not math.isnan(accuracy):
        text += f", and it classifies {format_share(accuracy)} of the {name} rows rightly"
    elif criterion.loss == MSE and r2 > 0 and not several:
        text += f", and it explains {format_share(r2)} of the variance there"
    if part == "val":
        return f"{text}. There are no test rows, and picking the best flatters validation errors."
    return f"{text}." + (f" With {counted(rows, 'test row')} that is rough." * (rows < _FEW_ROWS))
