"""The verdict: a few plain sentences for each contest."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.analysis.choice import Choice
from workbench.analysis.comparison import AS_GOOD, Comparison
from workbench.analysis.contests import Entry
from workbench.analysis.criterion import MSE, broken
from workbench.analysis.labels import input_names
from workbench.analysis.pairs import Pair, depth_pairs, left_out_inputs
from workbench.analysis.statistics import ALPHA, Interval
from workbench.report.numbers import counted, format_share
from workbench.report.style import PART_NAMES
from workbench.report.winner import goal_hits, headline, winner
from workbench.report.wording import (
    capitalised,
    contest_titles,
    evidence,
    listed,
    loss_name,
    measure,
    named,
    rounded,
)

_MOST_IN_FULL = 3  # with more contests, each gets only its winner
_MOST_CONTESTS = 12
_OVERFITTING = 2  # test error over training error
_FEW_ROWS = 30
_EFFECTS = ("helped", "did harm", "made no clear difference")


def verdict(comparisons: Sequence[Comparison], choice: Choice | None) -> list[str]:
    titles = contest_titles([comparison.contest for comparison in comparisons])
    titled = list(zip(map(capitalised, titles), comparisons, strict=True))
    questions = (winner, goal_hits, _studies, _smallest, _depth, _inputs, _broken, _caveats)
    if len(titled) == 1:
        sentences = [question(comparisons[0]) for question in questions]
    elif len(titled) <= _MOST_IN_FULL:
        sentences = [" ".join(f"{title}: {headline(c)}" for title, c in titled)]
        for title, comparison in titled:
            answers = filter(None, (question(comparison) for question in questions))
            sentences.append(f"{title}: {' '.join(answers)}")
    else:
        sentences = [f"There are {len(titled):,} separate rankings."]
        sentences += [f"{t}: {winner(c)} {_broken(c)}".strip() for t, c in titled[:_MOST_CONTESTS]]
        sentences += ["The report has the others."] if len(titled) > _MOST_CONTESTS else []
    for title, comparison in zip(titles, comparisons, strict=True):
        if choice and comparison.contest.runs is choice.contest.runs:
            if title:
                sentences.append(f"The chosen model is a run of {named(choice.entry)} ({title}).")
            sentences += [_baseline(comparison), _generalisation(comparison)]
    return list(filter(None, sentences))


def _studies(comparison: Comparison) -> str:
    leaders: dict[str, tuple[int, Entry]] = {}
    for rank, entry in enumerate(comparison.entries, 1):
        for study in comparison.contest.holders(entry):
            leaders.setdefault(study, (rank, entry))
    if len(leaders) < 2:
        return ""
    bests = [
        f"{named(entry)} in “{study}” (rank {rank}, {rounded(entry.estimate.value)})"
        for study, (rank, entry) in sorted(leaders.items(), key=lambda item: (item[1][0], item[0]))
    ]
    return f"The best of each study: {listed(bests)}."


def _smallest(comparison: Comparison) -> str:
    best = comparison.best
    smaller = sorted(
        (
            entry
            for entry in comparison.entries
            if entry.weights < best.weights and entry.hidden != best.hidden
        ),
        key=lambda entry: entry.weights,
    )
    judged = [entry for entry in smaller if not math.isnan(comparison.over_best[entry].ratio.high)]
    if not judged:
        return ""
    margin, tied = format_share(AS_GOOD - 1), set(comparison.close)
    proven = next(filter(comparison.is_as_good, judged), None)
    possible = next((entry for entry in judged if entry in tied), None)
    sentences = []
    if proven:
        sentences.append(
            f"The smallest network that is as good (within {margin}) is {named(proven)}, with "
            f"{_weights(proven)} against {best.weights:,.0f}."
        )
    if possible and not (proven and proven.weights <= possible.weights):
        high = rounded(comparison.over_best[possible].ratio.high)
        sentences.append(
            f"The smallest that may be as good is {named(possible)} ({_weights(possible)} against "
            f"{best.weights:,.0f}), but the data cannot tell: it could be {high} times worse."
        )
    return " ".join(sentences) or "No smaller network is shown to be as good."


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
        effect = _EFFECTS[0 if better else 1 if worse else 2]
        return (
            f"At about equal weight counts a second hidden layer {effect}: {named(pair.changed)} "
            f"({_weights(pair.changed)}) against {named(pair.reference)} "
            f"({pair.reference.weights:,.0f})."
        )
    counts = dict(zip(_EFFECTS, (better, worse, len(pairs) - better - worse), strict=True))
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
        return f"{text}; such runs count as the worst results."
    return f"{text}. {'The report lists the reasons.' if failed else 'Try a lower learning rate.'}"


def _caveats(comparison: Comparison) -> str:
    if len(input_names(comparison.contest.data[1])) > 1:
        return "With several targets, the MSE is in units of each one’s training variance."
    if not comparison.rare_classes or len(comparison.parts) < 2:
        return ""
    rare = [f"“{name}” ({counted(n, 'row')})" for name, n in comparison.rare_classes.items()]
    return f"Too rare to be learnt and tested reliably: class {listed(rare)}."


def _baseline(comparison: Comparison) -> str:
    baseline, contest = comparison.baseline, comparison.contest
    if not baseline:
        return ""
    name, error = f"plain {baseline.name}", rounded(baseline.estimate.value)
    if not (contrast := comparison.baseline_over_best()):
        fate = "also meets" if baseline.estimate.value <= contest.goal else "misses"
        return f"{capitalised(name)} {fate} the goal, with a training MSE of {error}."
    ratio, p_value = contrast
    label = named(comparison.best)
    gap = f"{measure(contest.criterion)} is {error}, {rounded(ratio.value)} times as much"
    if not comparison.best.estimate.measurable:
        side = "lower" if ratio.value < 1 else "higher"
        return f"{capitalised(name)} has a {side} {measure(contest.criterion)}: {error}."
    if p_value >= ALPHA:
        picked = " The best of several can lead that far by luck." if ratio.low > 1 else ""
        return f"{label} is not shown to beat {name}, whose {gap}{evidence(ratio)}.{picked}"
    if ratio.value > 1:
        return f"{label} beats {name}, whose {gap}{evidence(ratio, p_value)}."
    inverse = Interval(1 / ratio.value, 1 / ratio.high, 1 / ratio.low)
    return (
        f"{label} loses to {name}: its {measure(contest.criterion)} is {rounded(inverse.value)} "
        f"times the regression’s {error}{evidence(inverse, p_value)}."
    )


def _generalisation(comparison: Comparison) -> str:
    best, criterion = comparison.best, comparison.contest.criterion
    if math.isinf(best.estimate.value):
        return ""
    errors = {part: comparison.error(best, part) for part in PART_NAMES}
    part = next((part for part in ("test", "val") if np.isfinite(errors[part])), None)
    if part is None:
        return "No rows were held out, so this shows how well it fits, not whether it generalises."
    name = PART_NAMES[part]
    ratio, rows = errors[part] / errors["train"], int(comparison.median(best, f"{part}_rows"))
    r2, accuracy = (comparison.median(best, f"{part}_{key}") for key in ("r2", "accuracy"))
    several = best.scores.folds.any() and part == "val"
    # A fold's own variance is too small a yardstick when it has only a few rows.
    useless = r2 <= 0 and not several
    plain = comparison.baseline_over_best()
    if useless:
        finding = "does not generalise"
    elif ratio > _OVERFITTING:
        finding = "fits its training rows more closely than new ones"
    elif plain and plain.ratio.value < 1 and plain.p_value < ALPHA:
        finding = "does about as poorly on its training rows as on new ones"
    else:
        finding = "generalises"
    text = (
        f"The network {finding}: its {name} {loss_name(criterion)} is {rounded(errors[part])}, "
        f"{rounded(ratio)} times that on the training rows"
    )
    if useless:
        text += ", and no better than always guessing the mean"
    elif not math.isnan(accuracy):
        text += f", and it classifies {format_share(accuracy)} of the {name} rows rightly"
    elif criterion.loss == MSE and r2 > 0 and not several:
        text += f", and it explains {format_share(r2)} of the variance there"
    if part == "val":
        return f"{text}. There are no test rows, and picking the best flatters validation errors."
    rough = f" With only {counted(rows, 'test row')}, that is a rough guide."
    return f"{text}.{rough if rows < _FEW_ROWS else ''}"
