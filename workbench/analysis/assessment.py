"""Judges one model: its expected error, its gain on the baselines, and what is wrong with it.

Sweeps, single runs and `fit` all end here. Test rows are read after every choice is made.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from workbench import metrics
from workbench.analysis.baseline import lesson_of, plain_regression
from workbench.analysis.findings import (
    FEWEST_ROWS_TO_JUDGE,
    GUESSING,
    BaselineScore,
    Coverage,
    Evidence,
    Findings,
    Score,
)
from workbench.analysis.gain import AS_GOOD_IN_RMSE, FEWEST_UNITS, LEAST_GAIN, is_gain, level_for
from workbench.analysis.held_out import HeldOut, Predicted
from workbench.analysis.replicates import pure_errors
from workbench.analysis.statistics import ALPHA
from workbench.arrays import FloatArray, IntArray
from workbench.data.columns import abridge, counted
from workbench.data.encoder import Encoder
from workbench.data.splitting.split import PARTS, Split
from workbench.data.table import Dataset, SomeRows
from workbench.model.model import Model
from workbench.notes import Note

# With fewer independent test rows than this, validation rows that had no say count as well.
_ENOUGH_ALONE = 50
_LEAST_GAIN_IN_TIME = 0.1
_FLAT = 0.01  # of the target's standard deviation
_FEWEST_OF_A_CLASS = 7  # with fewer, the default split expects less than one test row of it
_MISSED_COVERAGE = 0.1
_AS_GOOD_IN_ACCURACY = 0.01


def _needs_validation(split: Split, folds: int, picked_among: int) -> bool:
    tested = len(np.unique(split.groups_of(split.test)))
    if not (folds and tested) or split.holds_for == "later dates":
        return bool(folds)  # a drift shows only over a long time
    if picked_among:
        return tested < FEWEST_ROWS_TO_JUDGE and folds > 1
    return tested < _ENOUGH_ALONE


def judging_folds(split: Split, folds: Sequence[Split]) -> list[tuple[IntArray, IntArray]]:
    """The training and the held-out rows behind the estimate of a model that is yet to be made."""
    used = folds if _needs_validation(split, len(folds), 0) else []
    tested = [(split.train, split.test)] if len(split.test) else []
    return [*((fold.train, fold.val) for fold in used), *tested]


def further_baselines(
    dataset: Dataset, encoder: Encoder, folds: Sequence[tuple[IntArray, IntArray]]
) -> dict[str, FloatArray]:
    """By name, scikit-learn's predictions for the second rows of each fold, from its first."""
    from workbench.analysis.learners import further_predictions

    lessons = [lesson_of(dataset, encoder, *fold) for fold in folds]
    with np.errstate(all="ignore"):
        return dict(further_predictions(lessons, classes=bool(encoder.classes)))


@dataclass(frozen=True, eq=False)
class Assessor:
    dataset: Dataset
    model: Model
    split: Split
    # Predictions for validation rows by models of the same make, a piece for each fold.
    validation: Sequence[Predicted] = ()
    # How many runs were compared on those rows; 0 if the rows had no say in this model.
    picked_among: int = 0

    @property
    def _encoder(self) -> Encoder:
        return self.model.members[0].encoder

    @cached_property
    def actual(self) -> FloatArray:
        return self._encoder.actual(self.dataset.table.columns)

    @cached_property
    def parts(self) -> dict[str, Predicted]:
        return {
            part: Predicted(self.split, rows, self.model.values(SomeRows(self.dataset.table, rows)))
            for part in PARTS
            if len(rows := getattr(self.split, part))
        }

    @cached_property
    def _uses_validation(self) -> bool:
        return _needs_validation(self.split, len(self.validation), self.picked_among)

    @cached_property
    def held_out(self) -> HeldOut:
        pieces = [*self.validation] if self._uses_validation else []
        pieces += [self.parts["test"]] if "test" in self.parts else []
        return HeldOut(pieces or [self.parts["train"]], self.actual, self.split)

    @np.errstate(all="ignore")  # a wild network's error is simply infinite
    def findings(
        self, further: Mapping[str, FloatArray] = {}, *, with_regression: bool = True
    ) -> Findings:
        """`further` are the predictions of more baselines for the same held-out rows."""
        errors = {
            part: self.scores(self.actual[p.rows], p.values) for part, p in self.parts.items()
        }
        cautions = [*self._flatness(), *self._classes()]
        if not (self._uses_validation or "test" in self.parts):
            return Findings(estimates=errors["train"], errors=errors, cautions=cautions)
        baselines = self._scored({**self._plain_baselines(with_regression), **further})
        intervals = self._intervals()
        held, tested = self.held_out, len(self.split.test)
        return Findings(
            holds_for=self.split.holds_for,
            estimates=list(self._estimates()),
            baselines=baselines,
            beats_guessing=any(score.beaten for score in baselines if score.name == GUESSING),
            pure_errors=pure_errors(self.dataset),
            cautions=[*cautions, *self._misses(intervals)],
            evidence=Evidence(
                tested,
                len(held.rows) - tested,
                len(self.validation) > 1,
                held.n_units,
                held.rows_ahead,
            ),
            errors=errors,
            intervals=intervals,
        )

    def scores(self, actual: FloatArray, values: FloatArray) -> list[Score]:
        targets = self.dataset.targets
        if self.model.classes:
            kinds = ("accuracy", "balanced_accuracy", metrics.CROSS_ENTROPY)
            return [Score(targets[0], k, float(metrics.measure(k, actual, values))) for k in kinds]
        errors = metrics.measure("rmse", actual, values).tolist()
        return [Score(name, "rmse", error) for name, error in zip(targets, errors, strict=True)]

    def _estimates(self) -> Iterator[Score]:
        held, targets = self.held_out, self.dataset.targets
        if not self.model.classes:
            yield from (Score(name, "rmse", *held.rmse(k)) for k, name in enumerate(targets))
            return
        right = metrics.hits(held.actual, held.values)
        yield Score(targets[0], "accuracy", *held.share(right))
        weights = held.actual @ (1 / np.maximum(held.actual.sum(axis=0), 1))
        if weights.any():
            yield Score(targets[0], "balanced_accuracy", *held.share(right, weights))

    @property
    def _folds(self) -> list[tuple[IntArray, IntArray]]:
        return [(piece.split.train, piece.rows) for piece in self.held_out.pieces]

    def _plain_baselines(self, with_regression: bool) -> dict[str, FloatArray]:
        guesses = [np.tile(self.actual[known].mean(0), (len(new), 1)) for known, new in self._folds]
        predicted = {GUESSING: np.concatenate(guesses)}
        if with_regression:
            name, predict = plain_regression(self.model)
            lessons = (lesson_of(self.dataset, self._encoder, *fold) for fold in self._folds)
            predicted[name] = np.concatenate(list(map(predict, lessons)))
        return predicted

    def further_baselines(self) -> list[BaselineScore]:
        return self._scored(further_baselines(self.dataset, self._encoder, self._folds))

    @np.errstate(all="ignore")
    def _scored(self, predicted: Mapping[str, FloatArray]) -> list[BaselineScore]:
        return [score for name, own in predicted.items() for score in self._against(name, own)]

    def _against(self, name: str, theirs: FloatArray) -> Iterator[BaselineScore]:
        held, classes = self.held_out, self.model.classes
        ours, others = (self.scores(held.actual, values) for values in (held.values, theirs))
        values = held.values
        if classes and name != GUESSING:  # not every learner gives probabilities
            values, theirs = (np.eye(len(classes))[v.argmax(axis=1)] for v in (values, theirs))
        # A gain in the probabilities that changes no answer is not worth the name.
        pairs = list(zip(ours, others, strict=True))[: 2 if classes else None]
        counts = not classes or any(own.value > other.value for own, other in pairs)
        for k, (own, other) in enumerate(pairs):
            outputs = slice(None) if classes else slice(k, k + 1)
            beaten = counts and self._beats(values, theirs, outputs, name == GUESSING)
            near = (
                other.value >= own.value - _AS_GOOD_IN_ACCURACY
                if classes
                else other.value <= own.value * AS_GOOD_IN_RMSE
            )
            wins = self._beats(theirs, values, outputs, False)
            yield BaselineScore(
                name,
                own.target,
                own.metric,
                other.value,
                own.value,
                beaten,
                near and not beaten,
                wins,
            )

    def _beats(self, ours: FloatArray, theirs: FloatArray, outputs: slice, guessed: bool) -> bool:
        """By squared error, which for classes is the Brier score: one row cannot decide that."""
        held = self.held_out
        if len(held.rows) < FEWEST_ROWS_TO_JUDGE or held.n_units < FEWEST_UNITS:
            return False
        actual, values = held.actual[:, outputs], ours[:, outputs]
        level = level_for(self.picked_among * self._uses_validation)
        if len(self.dataset.targets) > 1:
            level /= len(self.dataset.targets)

        def gains_on(rival: FloatArray, least: float, level: float = level) -> bool:
            weights = np.ones(actual.shape[1])
            own, other = (
                metrics.row_losses(metrics.MSE, actual, v, weights) for v in (values, rival)
            )
            return is_gain(own, other, held.units, level, least)

        if not (held.in_time and guessed):
            return gains_on(theirs[:, outputs], LEAST_GAIN)
        # Where the level wanders, a useless model is often nearer to it than the mean is, for a
        # long while. A real one also follows the target from row to row, or beats its last level.
        order = np.argsort(self.split.groups_of(held.rows), kind="stable")
        if _follows(actual[order], values[order], level):
            return gains_on(theirs[:, outputs], _LEAST_GAIN_IN_TIME, level=1)
        recent = np.concatenate([self._recent(piece)[:, outputs] for piece in held.pieces])
        return gains_on(theirs[:, outputs], LEAST_GAIN) and gains_on(recent, 0.5)

    def _recent(self, piece: Predicted) -> FloatArray:
        train = piece.split.train
        train = train[np.argsort(self.split.groups_of(train), kind="stable")]
        last = train[-max(len(train) // 20, 3) :]
        return np.tile(self.actual[last].mean(axis=0), (len(piece.rows), 1))

    def _intervals(self) -> list[Coverage]:
        if not (interval := self.model.interval):
            return []
        inside = np.full(len(self.dataset.targets), np.nan)
        if len(test := self.split.test):
            lower, upper = self.model.bounds(SomeRows(self.dataset.table, test))
            inside = ((lower <= self.actual[test]) & (self.actual[test] <= upper)).mean(axis=0)
        return [
            Coverage(name, interval.coverage, float(width), float(share))
            for name, width, share in zip(
                self.dataset.targets, interval.half_widths, inside, strict=True
            )
        ]

    def _misses(self, intervals: Sequence[Coverage]) -> Iterator[Note]:
        rows = len(self.split.test)
        for each in intervals:
            target, promised, held = each.target, each.promised, each.on_test_rows
            missed = held < promised - _MISSED_COVERAGE
            if missed and special.bdtr(round(held * rows), rows, promised) < ALPHA:
                text = (
                    f"The {promised:.0%} interval for {target} misses: it holds only {held:.0%} of "
                    f"the {rows:,} test rows, so take it as too narrow."
                )
                yield Note("interval_misses", text, (target,))

    def _flatness(self) -> Iterator[Note]:
        train = self.parts["train"]
        if is_flat(self.actual[train.rows], train.values):
            text = "The model is flat: it gives practically the same answer whatever the inputs."
            yield Note("flat", text)

    def _classes(self) -> Iterator[Note]:
        if not self.model.classes or len(self.parts) + bool(self.validation) < 2:
            return
        target, held = self.dataset.targets, self.held_out
        labels = self.dataset.table.columns[target[0]][self.dataset.answered]
        names, sizes = np.unique(labels.astype(str), return_counts=True)
        rare = [
            f"“{name}” ({counted(int(size), 'row')})"
            for name, size in zip(names, sizes, strict=True)
            if size < _FEWEST_OF_A_CLASS
        ]
        if rare:
            text = f"Too rare to be learnt and tested reliably: class {abridge(rare)}."
            yield Note("rare_classes", text, target)
        found = metrics.recalls(held.actual, held.values)
        if missed := [n for n, share in zip(self.model.classes, found, strict=True) if share == 0]:
            text = (
                f"The model never recognised {abridge(missed)} among the held-out rows, whatever "
                "its accuracy. More such rows, or split.balance=true, may help."
            )
            yield Note("missed_classes", text, target)

    def on_same_rows(self, model: Model, validation: Sequence[Predicted]) -> list[Score]:
        """Another model's scores on the rows that the estimates rest on."""
        held = replace(self, model=model, validation=validation).held_out
        return self.scores(held.actual, held.values)


def is_flat(actual: FloatArray, values: FloatArray) -> bool:
    """Whether predictions hardly vary, beside each output's true standard deviation."""
    spread = actual.std(axis=0)
    return bool((np.ptp(values, axis=0) <= _FLAT * spread)[spread > 0].all() and spread.any())


def _follows(actual: FloatArray, values: FloatArray, level: float) -> bool:
    """Whether their changes correlate. No two changes share a row, so that they are independent."""
    lags = [lag for lag in (1, 4) if len(actual) >= lag * FEWEST_ROWS_TO_JUDGE]
    for lag in lags:
        moves, answers = (np.diff(own[::lag], axis=0)[::2] for own in (actual, values))
        products = (moves * answers).sum(axis=1)
        if products.std() > 0:
            score = products.mean() / products.std(ddof=1) * np.sqrt(len(products))
            if special.stdtr(len(products) - 1, -score) < level:
                return True
    return False
